"""JSON Lines: our own records, and token rows for TRL and verl."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs
from msgspec import json

from evopolicygym._base.json_values import to_json
from evopolicygym._records.trajectories import Trajectory
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._records import to_record


def write_lines(rows: Iterable[object], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(json.encode(row) + b"\n" for row in rows)


def json_text(value: PolicyValue) -> str:
    return json.encode(to_json(value)).decode()


def write_records(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    write_lines(map(to_record, trajectories), path)


def write_trl(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    rows = (
        {
            **row.identity,
            "prompt_ids": row.prompt,
            "completion_ids": row.response,
            "logprobs": row.logprobs,
            "env_mask": row.mask,
            "reward": row.reward,
        }
        for row in _token_rows(trajectories)
    )
    write_lines(rows, path)


def write_verl(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    rows = (
        {
            **row.identity,
            "prompt_ids": row.prompt,
            "response_ids": row.response,
            "response_mask": row.mask,
            "response_logprobs": row.logprobs,
            "reward_score": row.reward,
            "num_turns": 2 * row.actions,  # verl counts the prompt and each observation too
        }
        for row in _token_rows(trajectories)
    )
    write_lines(rows, path)


@attrs.define
class _TokenRow:
    """One unbroken stream of tokens. The mask is 1 for those that the model sampled."""

    identity: dict[str, object]
    reward: float
    prompt: tuple[int, ...]
    response: list[int] = attrs.Factory(list)
    mask: list[int] = attrs.Factory(list)
    logprobs: list[float] | None = attrs.Factory(list)
    actions: int = 0

    def extend(self, tokens: tuple[int, ...], mask: int, logprobs: Iterable[float] | None) -> None:
        self.response += tokens
        self.mask += [mask] * len(tokens)
        if logprobs is None:
            self.logprobs = None
        elif self.logprobs is not None:
            self.logprobs += logprobs


def _token_rows(trajectories: Iterable[Trajectory]) -> Iterator[_TokenRow]:
    for trajectory in trajectories:
        identity: dict[str, object] = {
            "trajectory_id": trajectory.trajectory_id,
            "task_id": trajectory.task_id,
            "policy_version": trajectory.policy_version,
        }
        reward = sum(trajectory.transitions.rewards or ())
        rows: list[_TokenRow] = []
        for step in trajectory.transitions:
            context = step.context_token_ids or ()
            if step.context_restarts or not rows:
                rows.append(_TokenRow(identity, reward, context))
            else:
                rows[-1].extend(context, 0, [0.0] * len(context))
            rows[-1].extend(step.token_ids or (), 1, step.logprobs)
            rows[-1].actions += 1
        yield from rows
