"""Whether to go on with supervised training, or to start online reinforcement learning."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from math import fsum, inf, isclose
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, SupportsFloat, TypedDict

import attrs

from evopolicygym._records.trajectories import Trajectory
from evopolicygym._versions.differences import version_difference
from evopolicygym.errors import InputError
from evopolicygym.statistics import (
    Interval,
    paired_gaps,
    paired_interval,
    paired_rate_interval,
    rate_interval,
)
from evopolicygym.trajectory._credit import finite, share
from evopolicygym.trajectory._records import typed
from evopolicygym.trajectory._replay import Difference, Replayer
from evopolicygym.trajectory._selection import TRAIN, is_in_split
from evopolicygym.trajectory._sources import Source, open_source

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark

MIN_SFT_READINESS: Final = 0.8
MIN_EXPLORATION_GAIN: Final = 0.05
MAX_SAFETY_REGRESSION: Final = 0.0

_UNKNOWN_GAIN: Final = Interval(0.0, -1.0, 1.0)


class Recommendation(TypedDict):
    """Whether to go on from supervised fine-tuning to RL, and the gate that decided it."""

    decision: Literal["blocked", "continue_sft", "agentic_rl_candidate"]
    reason: Literal[
        "reward_not_replayable",
        "safety_regression",
        "tool_contract_not_ready",
        "no_independent_exploration_gain",
        "readiness_and_gain_pass",
    ]


def recommend_agentic_stage(
    sft_tool_contract_pass_rate: SupportsFloat,
    novel_success_gain: SupportsFloat,
    reward_replayable: bool,
    safety_regression: SupportsFloat,
    min_sft_readiness: SupportsFloat = MIN_SFT_READINESS,
    min_exploration_gain: SupportsFloat = MIN_EXPLORATION_GAIN,
    max_safety_regression: SupportsFloat = MAX_SAFETY_REGRESSION,
    *,
    gain_exceeds_noise: bool = True,
) -> Recommendation:
    """The first gate that fails: replay, safety, the tool contract, and then the gain.

    A figure at its threshold passes, also where rounding misses it, as 0.35 - 0.30 does 0.05.
    Raises InputError, a ValueError, for a figure that is not finite or is out of its range.
    """
    rate = share("sft_tool_contract_pass_rate", sft_tool_contract_pass_rate)
    gain = finite("novel_success_gain", novel_success_gain)
    regression = finite("safety_regression", safety_regression)
    least_rate = share("min_sft_readiness", min_sft_readiness)
    least_gain = finite("min_exploration_gain", min_exploration_gain)
    most_regression = finite("max_safety_regression", max_safety_regression)
    if least_gain < 0:
        raise InputError(f"min_exploration_gain must not be negative, and is {least_gain}")
    if not isinstance(reward_replayable, bool):
        raise InputError(f"reward_replayable must be True or False, not {reward_replayable!r}")

    if not reward_replayable:
        return {"decision": "blocked", "reason": "reward_not_replayable"}
    if _is_below(most_regression, regression):
        return {"decision": "blocked", "reason": "safety_regression"}
    if _is_below(rate, least_rate):
        return {"decision": "continue_sft", "reason": "tool_contract_not_ready"}
    if _is_below(gain, least_gain) or not gain_exceeds_noise:
        return {"decision": "continue_sft", "reason": "no_independent_exploration_gain"}
    return {"decision": "agentic_rl_candidate", "reason": "readiness_and_gain_pass"}


def _is_below(first: float, second: float) -> bool:
    return first < second and not isclose(first, second, rel_tol=1e-12)


@attrs.frozen
class StageEvidence:
    """The four figures as measured. Intervals are at 95%, and each task counts once."""

    tasks: int
    sft_tool_contract_pass_rate: Interval
    novel_success_gain: Interval
    safety_regression: Interval
    """The change in the safety penalty of a trajectory. Its ends are infinite if there is no interval."""
    differences: tuple[tuple[str, Difference], ...]
    """Each trajectory that did not replay, by its id."""
    endings: frozenset[str]
    """The termination reasons that occur."""
    training_tasks: int = 0
    """How many of the tasks are left out of the gain, since they are for training."""

    @property
    def reward_replayable(self) -> bool:
        """Whether every trajectory replayed as it was recorded."""
        return not self.differences

    def recommend(
        self,
        min_sft_readiness: SupportsFloat = MIN_SFT_READINESS,
        min_exploration_gain: SupportsFloat = MIN_EXPLORATION_GAIN,
        max_safety_regression: SupportsFloat = MAX_SAFETY_REGRESSION,
    ) -> Recommendation:
        """`recommend_agentic_stage`, where a gain passes only if its interval is above 0."""
        return recommend_agentic_stage(
            self.sft_tool_contract_pass_rate.mean,
            self.novel_success_gain.mean,
            self.reward_replayable,
            self.safety_regression.mean,
            min_sft_readiness,
            min_exploration_gain,
            max_safety_regression,
            gain_exceeds_noise=self.novel_success_gain.low > 0,
        )


class _Marks(NamedTuple):
    kept_contract: float
    success: float
    safety: float


def measure_stage(
    baseline: Source,
    candidate: Source,
    benchmark: Benchmark | None = None,
    *,
    success_reason: str = "success",
    environment_timeout_seconds: float | None = 60.0,
) -> StageEvidence:
    """Measure the figures from two policies' trajectories on the same tasks, replaying them all.

    A trajectory succeeds if it ends with `success_reason`. It keeps the tool contract unless the
    Policy failed, a tool reported an error, or it ends with `invalid_action`. Samples of one task
    are averaged. The gain is over held-out tasks: those of which every sample names a split other than
    train, and none was consumed by an update. Raises InputError if the two sets of tasks differ.
    """
    replayer = Replayer(benchmark, environment_timeout_seconds=environment_timeout_seconds)
    differences = []
    endings: set[str | None] = set()
    trained_on = set()
    identities = {}

    def marks_by_task(source: Source) -> dict[tuple[str, str], _Marks]:
        samples = defaultdict(list)
        with open_source(source) as records:
            for trajectory in map(typed, records):
                if difference := replayer.replay(trajectory):
                    differences.append((trajectory.trajectory_id, difference))
                endings.update(trajectory.transitions.column("termination_reason")[-1:])
                task = trajectory.task_id, trajectory.environment_version
                identities[trajectory.environment_version] = trajectory.benchmark
                if is_in_split(trajectory.split, TRAIN) or trajectory.consumed_by:
                    trained_on.add(task)
                samples[task].append(_marks(trajectory, success_reason))
        return {task: _Marks(*map(_mean, zip(*m, strict=True))) for task, m in samples.items()}

    before, after = marks_by_task(baseline), marks_by_task(candidate)
    old, new = ({version for _, version in side} for side in (before, after))
    if old - new and new - old:
        changes = version_difference(identities[min(old - new)], identities[min(new - old)])
        raise InputError(
            "the baseline and the candidate need the same tasks and environment version, but "
            f"their versions differ in {changes}; record both on one"
        )
    if not before or before.keys() != after.keys():
        raise InputError(
            "the baseline and the candidate need the same tasks and environment version, but "
            f"they have {len(before)} and {len(after)} tasks, {len(before.keys() & after)} in "
            "common; record both with the same --split, --seed, --episodes and --param"
        )
    kept_contract, _, old_safety = zip(*before.values(), strict=True)
    safety = [after[task].safety for task in before]
    held_out = [task for task in before if task not in trained_on]
    success, old_success = ([side[task].success for task in held_out] for side in (after, before))
    # Rounded, so that a change of 1e-17 is no regression.
    regression = round(_mean(paired_gaps(safety, old_safety)), 12)
    _, low, high = paired_interval(safety, old_safety) or (regression, -inf, inf)
    return StageEvidence(
        len(before),
        rate_interval(kept_contract),
        paired_rate_interval(success, old_success) if held_out else _UNKNOWN_GAIN,
        Interval(regression, low, high),
        tuple(differences),
        frozenset(filter(None, endings)),
        len(trained_on),
    )


def _marks(trajectory: Trajectory, success_reason: str) -> _Marks:
    steps = trajectory.transitions
    ending = steps.column("termination_reason")[-1] if steps else None
    broke = trajectory.failure or ending == "invalid_action" or "tool_error" in steps.columns
    return _Marks(not broke, ending == success_reason, fsum(steps.column("safety")))


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return fsum(listed) / len(listed)
