"""Run a trajectory's actions on a fresh Environment, and compare."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Final

import attrs

from codegen.runtime import show
from evopolicygym._base.hashing import Hasher
from evopolicygym._records import EpisodeSpec, Refusal, Step
from evopolicygym._records.trajectories import Trajectory
from evopolicygym._records.transitions import PARTS, Transitions
from evopolicygym._versions.differences import version_difference
from evopolicygym.policy import PolicyValue, TensorValue
from evopolicygym.trajectory._judging import with_judgement
from evopolicygym.trajectory._records import AnyTrajectory, typed
from evopolicygym.trajectory._refusals import Turns, in_order
from evopolicygym.trajectory._rollout import ACTION_EXHAUSTED
from evopolicygym.trajectory._transcript import step_columns
from evopolicygym.trajectory._versioning import installed_benchmark, version_of

if TYPE_CHECKING:
    from evopolicygym._episode.episode import Episode
    from evopolicygym._episode.rules import Rules
    from evopolicygym.benchmark import Benchmark

_COMPARED: Final = ("observation", *PARTS, "terminated", "truncated", "termination_reason")


@attrs.frozen
class Difference:
    """The first place where a replay differs from the record."""

    step_index: int | None
    """None for the state before the first step."""
    field: str
    recorded: PolicyValue
    replayed: PolicyValue

    def __str__(self) -> str:
        place = "at the start" if self.step_index is None else f"at step {self.step_index}"
        recorded, replayed = show(self.recorded), show(self.replayed)
        return f"{place}, {self.field} was recorded as {recorded} but replays as {replayed}"


@attrs.define
class VersionReplay:
    """How the trajectories of one environment version have replayed so far."""

    installed_version: str
    """The version of the Benchmark that they were replayed on."""
    difference: str
    """What the two versions do not share. It is empty if they are the same."""
    replayed: int = 0
    matched: int = 0


def replay(
    trajectory: AnyTrajectory,
    benchmark: Benchmark | None = None,
    *,
    environment_timeout_seconds: float | None = 60.0,
) -> Difference | None:
    """Play a trajectory's actions again, and give the first Difference from its record.

    It is None if a fresh Environment answers each recorded action exactly as recorded.

    Without `benchmark`, the installed one of the trajectory's id is used, whatever its version, or
    BenchmarkLookupError is raised. A record that has no seed is played with seed 0. A fault of the
    Benchmark, such as a call that outlasts `environment_timeout_seconds`, raises EvaluationError.
    """
    replayer = Replayer(benchmark, environment_timeout_seconds=environment_timeout_seconds)
    return replayer.replay(trajectory)


class Replayer:
    """Replays one trajectory after another, building each Benchmark once."""

    def __init__(
        self,
        benchmark: Benchmark | None = None,
        *,
        environment_timeout_seconds: float | None = 60.0,
    ) -> None:
        self._given = benchmark
        self._seconds = environment_timeout_seconds
        self._rules: dict[str, Rules] = {}
        self.versions: dict[str, VersionReplay] = {}
        """By the environment version in the records."""

    def replay(self, trajectory: AnyTrajectory) -> Difference | None:
        """As the function `replay`."""
        from evopolicygym._episode.episode import Episode
        from evopolicygym._episode.rules import Rules

        recorded = typed(trajectory)
        version = recorded.environment_version
        if version not in self._rules:
            benchmark = self._given or installed_benchmark(recorded.benchmark, version)
            self._rules[version] = Rules(benchmark, timeout_seconds=self._seconds)
            installed = version_of(benchmark)
            changes = installed.name != version and version_difference(
                recorded.benchmark, installed
            )
            self.versions[version] = VersionReplay(installed.name, changes or "")
        episode = recorded.episode or EpisodeSpec(0)
        with Episode(self._rules[version], episode) as play:
            difference = _first_difference(recorded, play) or _other_score(recorded, play)
        self.versions[version].replayed += 1
        self.versions[version].matched += difference is None
        return difference


def _other_score(trajectory: Trajectory, play: Episode) -> Difference | None:
    """The same steps may count for something else now."""
    if trajectory.score is None or not (trajectory.episode and (play.done or trajectory.failure)):
        return None
    if trajectory.failure and not play.done:
        play.fail(trajectory.failure, "")
    score = play.finish().score
    if score is None or score == trajectory.score:
        return None
    return Difference(max(len(trajectory.transitions) - 1, 0), "score", trajectory.score, score)


def _first_difference(trajectory: Trajectory, play: Episode) -> Difference | None:
    first = play.reset()
    has_start = trajectory.episode or trajectory.initial_state is not None
    if has_start and not _same(trajectory.initial_state, first):
        return Difference(None, "initial_state", trajectory.initial_state, first)
    recorded = trajectory.transitions
    # Another producer may leave tool errors out; a record with its Episode is one of ours.
    names = (*_COMPARED, "tool_error") if trajectory.episode else _COMPARED
    observation, cut = first, None
    for start, piece in recorded.pieces():
        played, unplayed = _play_turns(play, piece, observation)
        is_last = bool(played.steps) and start + len(played.steps) == len(recorded)
        if is_last and not play.done and _ran_out_of_actions(recorded):
            cut = ACTION_EXHAUSTED
        replayed = Transitions(len(played.steps), step_columns(played, cut))
        if is_last:
            replayed = with_judgement(replayed, trajectory.judgement)
        differences = _differences(piece, replayed, names)
        if found := min(differences, key=lambda d: d.step_index or 0, default=unplayed):
            return attrs.evolve(found, step_index=start + (found.step_index or 0))
        observation = played.steps[-1].observation if played.steps else None
    if trajectory.failure or play.done or cut:
        return None
    return Difference(len(recorded), "action", "missing", "awaited: the Episode has not ended")


def _play_turns(
    play: Episode, recorded: Transitions, first: PolicyValue
) -> tuple[Turns, Difference | None]:
    """The turns, up to the first that is taken but was refused, or the reverse."""
    actions: list[PolicyValue] = []
    steps: list[Step] = []
    refusals: list[Refusal] = []
    difference = None
    turns = zip(*map(recorded.column, ("action", "refusal", "tool_error")), strict=True)
    for index, (action, refusal, reason) in enumerate(turns):
        if play.done:
            difference = Difference(index, "action", action, "refused: the Episode has ended")
            break
        answer = play.refuse(action, "") if refusal == "unparsable" else play.step(action)
        if isinstance(answer, Step) == bool(refusal):
            now = "accepted" if isinstance(answer, Step) else f"refused: {answer.reason}"
            field, before = ("refusal", refusal) if refusal else ("action", action)
            difference = Difference(index, field, before, now)
            break
        if isinstance(answer, Step):
            actions.append(action)
            steps.append(answer)
        else:  # the wording of a reason is no part of the rules
            reward = play.score() - play.finish().outcome.reward if play.done else answer.reward
            refusals.append(
                attrs.evolve(answer, reason=str(reason or ""), reward=reward, step_index=len(steps))
            )
    return in_order(first, actions, steps, refusals), difference


def _ran_out_of_actions(steps: Transitions) -> bool:
    """That ending is the sampler's, and no Environment knows of it."""
    return steps.column("termination_reason")[-1] == ACTION_EXHAUSTED


def _differences(
    recorded: Transitions, replayed: Transitions, names: Iterable[str]
) -> Iterator[Difference]:
    """The first difference in each field."""
    for name in names:
        pairs = zip(recorded.column(name), replayed.column(name), strict=False)
        for index, (old, new) in enumerate(pairs):
            if old != new or (name == "observation" and not _same(old, new)):
                field = f"reward_components/{name}" if name in PARTS else name
                yield Difference(index, field, old, new)
                break


def _same(first: PolicyValue, second: PolicyValue) -> bool:
    """Unlike `==`, this tells 1 from 1.0 and from True."""
    return first == second and (
        type(first) in (str, bytes, TensorValue)
        or repr(first) == repr(second)  # quick, but it depends on the order of keys
        or Hasher("value").value(first).digest() == Hasher("value").value(second).digest()
    )
