"""Token rows for TRL and verl: exactly one for each sample, since trainers group rows by position."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypedDict, overload

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import evidence_standing
from evopolicygym.trajectory._opening import marked_text, opening
from evopolicygym.trajectory._records import AnyTrajectory, several, typed
from evopolicygym.trajectory._selection import (
    OTHER_SPLIT,
    TRAIN,
    RewardKind,
    check_choices,
    is_in_split,
    training_reward,
)


class _Row(TypedDict):
    trajectory_id: str
    task_id: str
    policy_version: int
    omitted_actions: int
    """How many actions came before the context last restarted, and so are not in the row."""
    prompt_ids: list[int]


class TrlRow(_Row):
    """One sample, under the names that TRL's `rollout_func` returns."""

    completion_ids: list[int]
    logprobs: list[float] | None
    env_mask: list[int]
    reward: float | None


class VerlRow(_Row):
    """One sample, under the names of verl's `AgentLoopOutput` and `RLHFDataset`."""

    prompt: list[dict[str, str]]
    """The messages before the first action, with `<image>` for each of `images`."""
    images: list[dict[str, str]]
    data_source: str
    metrics: dict[str, float]
    """The timings that verl demands a place for. None are recorded."""
    response_ids: list[int]
    response_mask: list[int]
    response_logprobs: list[float] | None
    reward_score: float | None
    num_turns: int


@overload
def training_rows(
    trajectories: Iterable[AnyTrajectory],
    format: Literal["trl"] = ...,
    *,
    reward: RewardKind | None = ...,
    split: str = ...,
) -> list[TrlRow]: ...
@overload
def training_rows(
    trajectories: Iterable[AnyTrajectory],
    format: Literal["verl"],
    *,
    reward: RewardKind | None = ...,
    split: str = ...,
) -> list[VerlRow]: ...
def training_rows(
    trajectories: Iterable[AnyTrajectory],
    format: Literal["trl", "verl"] = "trl",
    *,
    reward: RewardKind | None = None,
    split: str = TRAIN,
) -> list[TrlRow] | list[VerlRow]:
    """One row for each trajectory, in their order. The mask is 1 for the tokens that were sampled.

    After a context restart the row has the last context, since tokens must follow the prompt that
    they were sampled from. Its reward is the whole trajectory's return or score, and None where
    there is no score. By default it is the return or, where a lower score is better, the negated
    score. Leaving a row out would shift every later group, so a trajectory that has no
    tokens, is inadmissible or is of another split raises InputError.
    """
    check_choices(split, reward)
    if format not in ("trl", "verl"):
        raise InputError(f"rows are for 'trl' or 'verl', not {format!r}")
    fit = _all_fit(trajectories, split)
    if format == "trl":
        return [trl_row(each, reward) for each in fit]
    return [verl_row(each, reward) for each in fit]


def objection(trajectory: Trajectory) -> str | None:
    """Why the trajectory gives no row, if it does not."""
    if (reason := evidence_standing(trajectory)) != "ok":
        return reason
    steps = trajectory.transitions
    is_tokenless = any(None in steps.column(name) for name in ("token_ids", "context_token_ids"))
    return "no_token_ids" if is_tokenless else None


def trl_row(trajectory: Trajectory, reward: RewardKind | None) -> TrlRow:
    stream = _last_stream(trajectory)
    return {
        **stream.start,
        "completion_ids": stream.response,
        "logprobs": stream.logprobs,
        "env_mask": stream.mask,
        "reward": training_reward(trajectory, reward),
    }


def verl_row(trajectory: Trajectory, reward: RewardKind | None) -> VerlRow:
    stream = _last_stream(trajectory)
    actions = len(trajectory.transitions) - stream.start["omitted_actions"]
    pictures: list[str] = []
    prompt = [
        {"role": message["role"], "content": marked_text(message["content"], pictures)}
        for message in opening(trajectory)
    ]
    return {
        **stream.start,
        "prompt": prompt,
        "images": [{"image": url} for url in pictures],
        "data_source": trajectory.environment_version,
        "metrics": {},
        "response_ids": stream.response,
        "response_mask": stream.mask,
        "response_logprobs": stream.logprobs,
        "reward_score": training_reward(trajectory, reward),
        "num_turns": 2 * actions,  # verl counts the prompt and each observation too
    }


def _all_fit(trajectories: Iterable[AnyTrajectory], split: str) -> Iterator[Trajectory]:
    for trajectory in map(typed, several(trajectories)):
        reason = objection(trajectory)
        if not (reason or is_in_split(trajectory.split, split)):
            reason = (
                f"{OTHER_SPLIT}: it is of {trajectory.split or TRAIN!r}, and `split` is {split!r}"
            )
        if reason:
            raise InputError(f"the trajectory {trajectory.trajectory_id!r} gives no row ({reason})")
        yield trajectory


class _Stream(NamedTuple):
    start: _Row
    response: list[int]
    mask: list[int]
    logprobs: list[float] | None


def _last_stream(trajectory: Trajectory) -> _Stream:
    steps = trajectory.transitions
    restarts = (index for index, flag in enumerate(steps.column("context_restarts")) if flag)
    first = max(restarts, default=0)
    columns = (
        steps.column(name)[first:] for name in ("context_token_ids", "token_ids", "logprobs")
    )
    prompt: list[int] | None = None
    response: list[int] = []
    mask: list[int] = []
    logprobs: list[float] | None = []
    turns: Iterable[tuple[Any, ...]] = zip(*columns, strict=True)
    for context, tokens, chances in turns:
        if prompt is None:
            prompt, context = list(context), ()
        response += (*context, *tokens)
        mask += [0] * len(context) + [1] * len(tokens)
        if chances is None:
            logprobs = None
        elif logprobs is not None:
            logprobs += [0.0] * len(context) + list(chances)
    start: _Row = {
        "trajectory_id": trajectory.trajectory_id,
        "task_id": trajectory.task_id,
        "policy_version": trajectory.policy_version,
        "omitted_actions": first,
        "prompt_ids": prompt or [],
    }
    return _Stream(start, response, mask, logprobs)
