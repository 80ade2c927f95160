"""A report on trajectories, which may be of many Benchmarks, Programs and versions."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

import attrs

from evopolicygym._records import ScoreDirection
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.report import _limits
from evopolicygym.report._failures import group_failures
from evopolicygym.report._groups import Outcome, summarize, typical
from evopolicygym.report._model import Episode, Group, Moment, Report, Section
from evopolicygym.report._privacy import Redactor
from evopolicygym.trajectory import (
    BenchmarkIdentity,
    Store,
    ToolContract,
    Trajectory,
    TrajectorySummary,
    import_trajectories,
    is_store,
    version_difference,
)

_SIGNS = {"task": 1, "process": 1, "safety": -1, "cost": -1}


class Selection(NamedTuple):
    environment_version: str | None = None
    policy_version: int | None = None
    episode: str | None = None


class _Setting(NamedTuple):
    environment_version: str
    benchmark_id: str | None = None
    primary_metric: str | None = None
    score_direction: ScoreDirection | None = None


class _Player(NamedTuple):
    policy_version: int
    program_digest: str | None
    split: str | None

    @property
    def label(self) -> str:
        return " · ".join(filter(None, [f"v{self.policy_version}", self.program, self.split]))

    @property
    def program(self) -> str:
        digest = self.program_digest or ""
        return digest[7:19] if digest.startswith("sha256:") else digest


_Settings: TypeAlias = dict[_Setting, dict[_Player, list[Outcome]]]
_Identities: TypeAlias = dict[_Setting, BenchmarkIdentity | None]


def read_trajectory_report(source: Path, selection: Selection) -> Report:
    with _as_store(source) as store:
        settings, identities = _sort(store, selection)
        parameters = {key: known.parameters if known else None for key, known in identities.items()}
        if not settings:
            wanted = " of that version" if len(store) else ""
            raise InputError(f"{source} has no trajectories{wanted}")
        if selection.episode is not None:
            settings = _with_episode_first(settings, selection.episode, source)
        shares = _share_detail([len(players) for players in settings.values()])
        sections = [
            _section(
                store,
                setting,
                players,
                _distinctive(setting, parameters) if share else {},
                share,
                selection.episode,
            )
            for (setting, players), share in zip(settings.items(), shares, strict=True)
        ]
    changes = dict(_changes(identities))
    for index, setting in enumerate(settings):
        if setting in changes:
            earlier, difference = changes[setting]
            sections[index] = attrs.evolve(
                sections[index], compared_with=earlier, difference=difference
            )
    return Report(name=source.absolute().name, sections=sections)


def _changes(identities: _Identities) -> Iterator[tuple[_Setting, tuple[str, str]]]:
    """Each version after a Benchmark's first, with the one before it and what differs."""
    latest: dict[str, _Setting] = {}
    for setting, identity in identities.items():
        if identity:
            if earlier := latest.get(identity.id):
                difference = version_difference(identities[earlier], identity)
                yield setting, (earlier.environment_version, difference)
            latest[identity.id] = setting


def episode_of(trajectory: Trajectory, why: str) -> Episode:
    """The public side of a trajectory: what the Policy saw, did and earned."""
    hidden = _redactor(trajectory)
    moments, seen = [], trajectory.initial_state
    for step, each in enumerate(trajectory.transitions):
        earned = each.reward_components
        parts = {part: sign * getattr(earned, part) for part, sign in _SIGNS.items() if earned}
        reward = each.reward if earned else None
        moments.append(
            Moment(step, hidden.value(seen), True, hidden.value(each.action), reward, parts)
        )
        seen = each.observation
    moments.append(Moment(len(moments), hidden.value(seen)))
    contract = trajectory.tool_contract or ToolContract()
    last = trajectory.transitions[-1] if trajectory.transitions else None
    ending = last and describe_ending(last.termination_reason, last.terminated, last.truncated)
    return Episode(
        name=hidden.text(trajectory.trajectory_id),
        why=why,
        ending=f"failed: {trajectory.failure}" if trajectory.failure else ending or "unfinished",
        moments=moments,
        observation_space=contract.observation_space,
        action_space=contract.action_space,
    )


def describe_ending(reason: str | None, terminated: bool, truncated: bool) -> str:
    kind = "terminated" if terminated else "truncated" if truncated else "unfinished"
    return f"{kind}: {reason}" if reason else kind


@contextmanager
def _as_store(source: Path) -> Iterator[Store]:
    """A file goes through a store of its own: it is read once, and a repeated line counts once."""
    with tempfile.TemporaryDirectory(prefix="evopolicygym-report-") as folder:
        path = source if is_store(source) else Path(folder, "trajectories.sqlite")
        if path != source:
            import_trajectories(source, path)
        with Store(path) as store:
            yield store


def _sort(store: Store, selection: Selection) -> tuple[_Settings, _Identities]:
    piles: dict[tuple[object, ...], list[Outcome]] = {}
    settings: _Settings = defaultdict(dict)
    identities: _Identities = {}
    details: dict[str | None, str | None] = {}  # one traceback often fails them all
    for each in store.summaries():
        if selection.environment_version not in (None, each.environment_version):
            continue
        if selection.policy_version not in (None, each.policy_version):
            continue
        known = each.benchmark
        about = (known.id, known.primary_metric, known.score_direction) if known else None
        key = (
            each.environment_version,
            about,
            each.policy_version,
            each.program_digest,
            each.split,
        )
        if key not in piles:
            setting = _Setting(each.environment_version, *(about or (None, None, None)))
            player = _Player(each.policy_version, each.program_digest, each.split)
            piles[key] = settings[setting][player] = []
            identities[setting] = known
        piles[key].append(
            _outcome(each, details.setdefault(each.failure_detail, each.failure_detail))
        )
    return settings, identities


def _with_episode_first(settings: _Settings, episode: str, source: Path) -> _Settings:
    for setting, players in settings.items():
        if any(each.name == episode for outcomes in players.values() for each in outcomes):
            return {setting: players} | settings
    raise InputError(f"none of the chosen trajectories of {source} has the id {episode!r}")


def _share_detail(sizes: Sequence[int]) -> list[int]:
    """How many of each section's Groups get charts: one each, and then more in turns."""
    shares = [int(index < _limits.SECTIONS) for index in range(len(sizes))]
    for turn in range(1, _limits.DETAILED_GROUPS):
        for index, size in enumerate(sizes[: _limits.SECTIONS]):
            shares[index] += size > turn and sum(shares) < _limits.DETAILED_GROUPS
    return shares


def _outcome(each: TrajectorySummary, detail: str | None) -> Outcome:
    is_rewarded = each.reward_status == "completed"
    if each.failure:
        ending = f"failed: {each.failure}"
    elif is_rewarded:
        ending = describe_ending(each.termination_reason, each.terminated, each.truncated)
    else:
        ending = f"no reward: {each.reward_status}"
    reward = each.total_reward if is_rewarded else None
    return Outcome(
        each.trajectory_id,
        each.task_id,
        each.score,
        reward,
        each.steps,
        ending,
        each.failure,
        detail,
    )


def _section(
    store: Store,
    setting: _Setting,
    players: Mapping[_Player, Sequence[Outcome]],
    parameters: Mapping[str, PolicyValue],
    detailed: int,
    episode: str | None,
) -> Section:
    groups: list[Group] = []
    in_order = sorted(players, key=lambda player: player.policy_version)
    for index, player in enumerate(in_order):
        outcomes = players[player]
        group = summarize(
            outcomes, label=player.label, metric=setting.primary_metric, **player._asdict()
        )
        shown = None
        if episode is not None and any(each.name == episode for each in outcomes):
            shown = attrs.evolve(episode_of(store[episode], "as requested"), is_requested=True)
        elif index >= len(in_order) - detailed:
            outcome, why = typical(outcomes)
            shown = episode_of(store[outcome.name], why)
        groups.append(attrs.evolve(group, is_detailed=shown is not None, episode=shown))
    causes = group_failures({player.label: players[player] for player in in_order})
    return Section(
        **setting._asdict(),
        parameters=parameters,
        groups=groups,
        causes=[_redactor(store[cause.example]).cause(cause) for cause in causes],
    )


def _redactor(trajectory: Trajectory) -> Redactor:
    episode = trajectory.episode
    return Redactor([trajectory.policy_seed, episode.environment_seed if episode else None])


def _distinctive(
    setting: _Setting, parameters: Mapping[_Setting, PolicyValue]
) -> dict[str, PolicyValue]:
    own = parameters[setting]
    siblings = [
        values
        for other, values in parameters.items()
        if other.benchmark_id == setting.benchmark_id and isinstance(values, dict)
    ]
    return {
        name: value
        for name, value in (own.items() if isinstance(own, dict) else ())
        if any(values.get(name) != value for values in siblings)
    }
