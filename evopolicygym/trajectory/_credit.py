"""Discounted returns: G[t] = r[t] + gamma * G[t + 1], for the model's actions alone."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import isfinite
from typing import TYPE_CHECKING, Any, Final, SupportsFloat, TypedDict

import attrs

from evopolicygym._records.trajectories import Trajectory
from evopolicygym._records.transitions import PARTS, combine
from evopolicygym.errors import InputError
from evopolicygym.trajectory._evidence import column, has_action_evidence, unrewarded_failure
from evopolicygym.trajectory._records import AnyTrajectory, several

if TYPE_CHECKING:
    from numpy import float64, int64
    from numpy.typing import NDArray

ActionReturn = TypedDict("ActionReturn", {"step_index": int, "reward": float, "return": float})
"""One action's reward, and its return: the discounted sum of the rewards from there on."""

_DIGITS: Final = 10
_CHUNK: Final = 512  # trajectories that stay in the cache from one pass over them to the next
_BLOCK: Final = 16
_OVERFLOW: Final = "the rewards add up to more than a float can hold"


@attrs.frozen(eq=False)
class BatchReturns:
    """The rewards and returns of many trajectories, end to end. Item `i` is the i-th's returns."""

    rewards: NDArray[float64]
    returns: NDArray[float64]
    offsets: NDArray[int64]
    """Trajectory `i` is `offsets[i]:offsets[i + 1]`."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[float64]:
        index = range(len(self))[index]
        return self.returns[self.offsets[index] : self.offsets[index + 1]]


def compute_action_returns(
    trajectory: AnyTrajectory, gamma: SupportsFloat = 1.0, bootstrap_value: SupportsFloat = 0.0
) -> list[ActionReturn]:
    """The reward and the return of each action, rounded to ten decimals.

    `bootstrap_value` estimates the return after the last step, and counts only if the trajectory
    was truncated and not terminated. Raises InputError, a ValueError, unless gamma is in [0, 1]
    and every action has a mask of 1 and four finite reward components; also if the Policy failed,
    other than by a refused turn that is on record.
    """
    discount, bootstrap = share("gamma", gamma), finite("bootstrap_value", bootstrap_value)
    rewards = _rewards(trajectory)
    running = bootstrap if bootstrap and _was_cut_short(trajectory) else 0.0
    rows: list[ActionReturn] = []
    for index in reversed(range(len(rewards))):
        reward = rewards[index]
        running = reward + discount * running
        rows.append(
            {
                "step_index": index,
                "reward": round(reward, _DIGITS),
                "return": round(running, _DIGITS),
            }
        )
    if not isfinite(running):
        raise InputError(_OVERFLOW)
    return rows[::-1]


def compute_batch_returns(
    trajectories: Iterable[AnyTrajectory],
    gamma: SupportsFloat = 1.0,
    bootstrap_values: Iterable[SupportsFloat] | None = None,
) -> BatchReturns:
    """`compute_action_returns` for many trajectories at once, as arrays and without rounding."""
    import numpy

    discount = share("gamma", gamma)
    batch = trajectories if isinstance(trajectories, list) else list(several(trajectories))
    sizes, chunks = [0], []
    for start in range(0, len(batch), _CHUNK):
        packed = _packed_rewards(batch[start : start + _CHUNK], start)
        sizes += map(len, packed)
        chunks.append(b"".join(packed))
    offsets = numpy.fromiter(sizes, numpy.int64, len(sizes)).cumsum() // 8
    rewards = terms = numpy.frombuffer(b"".join(chunks), numpy.float64)
    ends = offsets[1:] - 1
    with numpy.errstate(all="ignore"):
        if bootstrap_values is not None:
            values = [finite("a bootstrap value", value) for value in bootstrap_values]
            if len(values) != len(batch):
                raise InputError(f"{len(batch)} trajectories got {len(values)} bootstrap values")
            terms = rewards.copy()
            terms[ends] += discount * numpy.array(values) * list(map(_was_cut_short, batch))
        goes_on = numpy.ones(len(rewards), numpy.bool_)
        goes_on[ends] = False
        returns = _scan(terms, goes_on, discount)
    if not numpy.isfinite(returns).all():
        raise InputError(_OVERFLOW)
    return BatchReturns(rewards, returns, offsets)


def _scan(terms: NDArray[float64], goes_on: NDArray[Any], gamma: float) -> NDArray[float64]:
    """Solve G[t] = terms[t] + gamma * goes_on[t] * G[t + 1], dividing by no power of gamma.

    The steps are cut into short blocks that are all solved at once, as if nothing followed them.
    What does follow each block is the same problem again, one step a block.
    """
    import numpy

    if not len(terms):
        return numpy.zeros(0)
    returns, reach = _blocks(terms), _blocks(goes_on)
    for row in reversed(range(_BLOCK - 1)):
        returns[row] += gamma * returns[row + 1] * reach[row]
        reach[row] &= reach[row + 1]
    if returns.shape[1] > 1:
        following = _scan(returns[0], reach[0], gamma**_BLOCK)[1:]
        for row in range(_BLOCK):
            returns[row, :-1] += gamma ** (_BLOCK - row) * following * reach[row, :-1]
    return returns.T.reshape(-1)[: len(terms)]


def _blocks(values: NDArray[Any]) -> NDArray[Any]:
    """Column `j` of the result is the j-th block of `values`, padded with zeros."""
    import numpy

    whole, rest = divmod(len(values), _BLOCK)
    blocks = numpy.zeros((_BLOCK, whole + bool(rest)), values.dtype)
    blocks[:, :whole] = values[: whole * _BLOCK].reshape(whole, _BLOCK).T
    blocks[:rest, -1] = values[whole * _BLOCK :]
    return blocks


def _packed_rewards(batch: list[Any], start: int) -> list[bytes]:
    with suppress(AttributeError):  # a plain record among them
        packed = [
            each.transitions.credit
            for each in batch
            if not (each.failure and unrewarded_failure(each))
        ]
        if len(packed) == len(batch) and all(packed):
            return packed
    packed = []
    for index, trajectory in enumerate(batch, start):
        try:
            packed.append(array("d", _rewards(trajectory)).tobytes())
        except InputError as error:
            raise InputError(f"trajectory {index} of the batch: {error}") from None
    return packed


def _rewards(trajectory: AnyTrajectory) -> Sequence[float]:
    if failure := unrewarded_failure(trajectory):
        raise InputError(f"the Policy failed ({failure}), and a failure has no return")
    if not column(trajectory, "action_mask"):
        raise InputError("the trajectory has no transitions")
    if not has_action_evidence(trajectory):
        raise InputError(
            f"every action needs an action_mask of 1 and the reward components {', '.join(PARTS)}"
        )
    if isinstance(trajectory, Trajectory):
        return trajectory.transitions.rewards or ()
    return [
        combine(*(finite(f"/transitions/{index}/reward_components/{p}", parts[p]) for p in PARTS))
        for index, parts in enumerate(column(trajectory, "reward_components"))
    ]


def _was_cut_short(trajectory: AnyTrajectory) -> bool:
    return bool(column(trajectory, "truncated")[-1] and not column(trajectory, "terminated")[-1])


def share(name: str, value: SupportsFloat) -> float:
    if not 0.0 <= (number := finite(name, value)) <= 1.0:
        raise InputError(f"{name} must be from 0 to 1, not {number}")
    return number


def finite(name: str, value: Any) -> float:
    try:
        if isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a finite number, not {value!r:.60}")
