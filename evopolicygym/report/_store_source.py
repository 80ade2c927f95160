"""Trajectories as a source, which may be of many Benchmarks, Programs and versions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING

from evopolicygym.report._outcomes import (
    Chosen,
    Outcome,
    Pile,
    Setting,
    describe_ending,
    short_digest,
)
from evopolicygym.report._privacy import Redactor, without_any_seed
from evopolicygym.report._recorded import RecordedEpisode, from_trajectory
from evopolicygym.trajectory import Store, TrajectorySummary, installed_benchmark

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark


class StoreSource:
    run = None

    def __init__(self, store: Store, benchmark: Benchmark | None) -> None:
        self._store = store
        self._given = benchmark
        self._installed: dict[str, Benchmark] = {}
        self.settings = _sort(store)

    def has_steps(self, outcome: Outcome) -> bool:
        return True

    def task_of(self, outcome: Outcome) -> Hashable:
        return outcome.task

    def redactor(self, chosen: Chosen) -> Redactor:
        return self.episode(chosen).hidden

    def episode(self, chosen: Chosen, *, insist: bool = False) -> RecordedEpisode:
        trajectory = self._store[chosen.outcome.name]

        def benchmark() -> Benchmark:
            version, identity = trajectory.environment_version, trajectory.benchmark
            if self._given and (identity is None or self._given.spec.id == identity.id):
                return self._given
            if version not in self._installed:
                self._installed[version] = installed_benchmark(identity, version)
            return self._installed[version]

        return from_trajectory(trajectory, chosen.outcome, chosen.pile.label, benchmark)


def _sort(store: Store) -> list[Setting]:
    settings: dict[object, Setting] = {}
    piles: dict[object, Pile] = {}
    details: dict[str | None, str | None] = {}  # one traceback often fails them all
    for number, each in enumerate(store.summaries()):
        known = each.benchmark
        about = known and (known.id, known.primary_metric, known.score_direction)
        where = (each.environment_version, about)
        key = (where, each.policy_version, each.program_digest or each.program_name, each.split)
        if key not in piles:
            piles[key] = Pile(
                program_name=each.program_name,
                program_digest=each.program_digest,
                policy_version=each.policy_version,
                split=each.split,
            )
            setting = Setting(environment_version=each.environment_version, benchmark=known)
            settings.setdefault(where, setting).piles.append(piles[key])
        detail = details.setdefault(each.failure_detail, each.failure_detail)
        piles[key].outcomes.append(_outcome(number, each, detail))
    for setting in settings.values():
        setting.piles.sort(key=lambda pile: pile.policy_version)
        _label(setting.piles)
    return list(settings.values())


def _label(piles: list[Pile]) -> None:
    """By the Program's name, and by its digest too where one name went to several Programs."""
    uses = Counter((pile.program_name, pile.policy_version, pile.split) for pile in piles)
    for pile in piles:
        program, digest = pile.program_name, short_digest(pile.program_digest)
        if not program or uses[program, pile.policy_version, pile.split] > 1:
            program = " ".join(filter(None, [program, digest]))
        pile.label = " · ".join(filter(None, [f"v{pile.policy_version}", program, pile.split]))


def _outcome(number: int, each: TrajectorySummary, detail: str | None) -> Outcome:
    is_rewarded = each.reward_status == "completed"
    if each.failure:
        ending = f"failed: {each.failure}"
    elif is_rewarded:
        reason = each.termination_reason and without_any_seed(each.termination_reason)
        ending = describe_ending(reason, each.terminated, each.truncated)
    else:
        ending = f"no reward: {each.reward_status}"
    reward = each.total_reward if is_rewarded else None
    name, task = each.trajectory_id, each.task_id
    return Outcome(number, name, task, each.score, reward, each.steps, ending, each.failure, detail)
