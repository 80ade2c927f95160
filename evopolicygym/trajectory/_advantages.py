"""Group-relative advantages, as TRL's GRPOTrainer computes them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import fsum, hypot, isfinite, sqrt
from typing import Final, Literal, NamedTuple, TypeAlias

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import evidence_standing
from evopolicygym.trajectory._records import AnyTrajectory, several, typed
from evopolicygym.trajectory._selection import (
    OTHER_SPLIT,
    TRAIN,
    RewardKind,
    check_choices,
    group_key,
    is_in_split,
    training_reward,
)
from evopolicygym.trajectory._sources import Source, read_trajectories

Scale: TypeAlias = Literal["group", "batch", "none"]

_EPSILON: Final = 1e-4  # TRL's


class Advantage(NamedTuple):
    """How much better one sample did than its group."""

    trajectory_id: str
    task_id: str
    policy_version: int
    reward: float | None
    advantage: float


class Advantages(NamedTuple):
    """The advantages of the samples that can be trained on, and a count of the others."""

    samples: list[Advantage]
    skipped: Mapping[str, int]
    """How many of the source's trajectories no trainer would take, by reason."""


def compute_advantages(
    trajectories: Iterable[AnyTrajectory],
    *,
    group_size: int | None = None,
    reward: RewardKind | None = None,
    scale: Scale = "group",
) -> list[float]:
    """Each trajectory's reward less its group's mean, over the standard deviation plus 0.0001.

    A group is all the samples of one task and policy version or, with `group_size`, that many
    adjacent ones, which must be such samples. `scale` is TRL's `scale_rewards`: the deviation is
    the group's, the whole batch's, or not used. A sample with no score is left out of both, and gets
    0. `reward` is by default the return or, where a lower score is better, the negated score. Raises
    InputError for a trajectory that admission would refuse under any version.
    """
    check_choices(reward=reward)
    samples = []
    for trajectory in map(typed, several(trajectories)):
        if (reason := evidence_standing(trajectory)) != "ok":
            name = trajectory.trajectory_id
            raise InputError(f"the trajectory {name!r} has no advantage ({reason})")
        samples.append(_sample(trajectory, reward))
    return _advantages(samples, group_size, scale)


def read_advantages(
    source: Source,
    *,
    split: str = TRAIN,
    group_size: int | None = None,
    reward: RewardKind | None = None,
    scale: Scale = "group",
) -> Advantages:
    """`compute_advantages` for a source's admissible trajectories of one split, consumed or not."""
    check_choices(split, reward)
    samples = []
    skipped: Counter[str] = Counter()
    for trajectory in read_trajectories(source):
        if (reason := evidence_standing(trajectory)) != "ok":
            skipped[reason] += 1
        elif not is_in_split(trajectory.split, split):
            skipped[OTHER_SPLIT] += 1
        else:
            samples.append(_sample(trajectory, reward))
    found = zip(samples, _advantages(samples, group_size, scale), strict=True)
    rows = [Advantage(s.name, s.key[2], s.key[1], s.reward, value) for s, value in found]
    return Advantages(rows, dict(skipped))


class _Sample(NamedTuple):
    name: str
    key: tuple[str, int, str]
    reward: float | None


def _sample(trajectory: Trajectory, kind: RewardKind | None) -> _Sample:
    return _Sample(
        trajectory.trajectory_id, group_key(trajectory), training_reward(trajectory, kind)
    )


def _advantages(samples: Sequence[_Sample], size: int | None, scale: Scale) -> list[float]:
    if scale not in ("group", "batch", "none"):
        raise InputError(f"the scale must be 'group', 'batch' or 'none', not {scale!r}")
    known = {index: each.reward for index, each in enumerate(samples) if each.reward is not None}
    if samples and not known:
        raise InputError("none of the trajectories has a score; take the return as the reward")
    advantages = [0.0] * len(samples)
    try:
        overall = _deviation(list(known.values())) if scale == "batch" else 0.0
        for group in _groups(samples, size):
            rewards = {index: known[index] for index in group if index in known}
            if len(set(values := list(rewards.values()))) > 1:
                mean = fsum(values) / len(values)
                deviation = _deviation(values) if scale == "group" else overall
                for index, value in rewards.items():
                    divisor = 1.0 if scale == "none" else deviation + _EPSILON
                    advantages[index] = (value - mean) / divisor
        if all(map(isfinite, advantages)):
            return advantages
    except OverflowError:
        pass
    raise InputError("the rewards add up to more than a float can hold")


def _groups(samples: Sequence[_Sample], size: int | None) -> Iterable[Sequence[int]]:
    if size is None:
        by_key: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index, sample in enumerate(samples):
            by_key[sample.key].append(index)
        return by_key.values()
    if type(size) is not int or size < 1:
        raise InputError(f"the group size must be a positive integer, not {size!r}")
    if len(samples) % size:
        raise InputError(f"{len(samples)} trajectories are not whole groups of {size}")
    for index, sample in enumerate(samples):
        if sample.key != (first := samples[index - index % size]).key:
            raise InputError(
                f"{first.name!r} and {sample.name!r} would be in one group, but differ in their "
                "task or a version; claim them with a group size"
            )
    return [range(start, start + size) for start in range(0, len(samples), size)]


def _deviation(values: Sequence[float]) -> float:
    """With Bessel's correction."""
    if len(values) < 2:
        return 0.0
    mean = fsum(values) / len(values)
    return hypot(*(value - mean for value in values)) / sqrt(len(values) - 1)
