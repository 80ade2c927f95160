"""The public side of one Episode: what its Policy saw, did and earned."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple, overload

import attrs

from evopolicygym._base.json_values import from_json
from evopolicygym._records import EpisodeSpec
from evopolicygym.policy import PolicyValue
from evopolicygym.report._outcomes import Outcome
from evopolicygym.report._privacy import Redactor
from evopolicygym.trajectory import ToolContract, Trajectory

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark

_SIGNS: Final = {"task": 1, "process": 1, "safety": -1, "cost": -1}


class Moment(NamedTuple):
    """An observation, with the action that led to it. That of step 0 is the start, and has none."""

    step: int
    observation: PolicyValue
    action: PolicyValue = None
    reward: float | None = None
    parts: Mapping[str, float] = {}
    """The reward's parts that are not zero, with the sign by which each enters it."""
    error: str | None = None
    """What the tool reported, or why the action was refused."""
    refusal: str | None = None
    """`illegal` or `unparsable`, if the action was not taken."""


class Stage(NamedTuple):
    """Where an Episode can be played again. It is private, and never on a page."""

    benchmark: Benchmark
    spec: EpisodeSpec


@attrs.frozen(kw_only=True)
class RecordedEpisode:
    """One Episode of a store or a Run."""

    outcome: Outcome
    label: str
    """Who played it, and on which split."""
    moments: Sequence[Moment] = attrs.field(repr=False)
    """Empty where no steps were kept. A Run's trace may leave out the middle of a long Episode."""
    note: str | None = None
    """What a reader should know of where the moments are from, or why there are none."""
    contract: ToolContract = attrs.field(factory=ToolContract, repr=False)
    trajectory: Trajectory | None = attrs.field(default=None, repr=False)
    hidden: Redactor = attrs.field(repr=False)
    """It hides this Episode's seeds. The moments and the outcome have not been through it."""
    stage: Callable[[], Stage] = attrs.field(repr=False)

    @property
    def is_whole(self) -> bool:
        """Whether `moments` has the start and every step."""
        return len(self.moments) > self.outcome.steps


def from_trajectory(
    trajectory: Trajectory, outcome: Outcome, label: str, benchmark: Callable[[], Benchmark]
) -> RecordedEpisode:
    spec = trajectory.episode or EpisodeSpec(0)
    return RecordedEpisode(
        outcome=outcome,
        label=label,
        moments=_Moments(trajectory),
        contract=trajectory.tool_contract or ToolContract(),
        trajectory=trajectory,
        hidden=Redactor([trajectory.policy_seed, spec.environment_seed]),
        stage=lambda: Stage(benchmark(), spec),
    )


class _Moments(Sequence[Moment]):
    """Made as they are asked for, since the transitions may be on the disk."""

    def __init__(self, trajectory: Trajectory) -> None:
        self._start = Moment(0, trajectory.initial_state)
        self._steps = steps = trajectory.transitions
        self._seen, self._actions = steps.column("observation"), steps.column("action")
        self._errors, self._refusals = steps.column("tool_error"), steps.column("refusal")
        self._tasks = steps.column("task")
        self._parts = [
            (p, sign, steps.column(p)) for p, sign in _SIGNS.items() if p in steps.columns
        ]
        self._rewards = steps.rewards

    def __len__(self) -> int:
        return len(self._steps) + 1

    @overload
    def __getitem__(self, index: int) -> Moment: ...
    @overload
    def __getitem__(self, index: slice) -> list[Moment]: ...
    def __getitem__(self, index: int | slice) -> Moment | list[Moment]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if not (step := range(len(self))[index]):
            return self._start
        at = step - 1
        parts = {
            name: sign * float(value)
            for name, sign, column in self._parts
            if (value := column[at]) and isinstance(value, int | float)
        }
        if self._rewards is not None:
            reward: float | None = self._rewards[at]
        else:
            reward = None if self._tasks[at] is None else sum(parts.values())
        refusal = str(self._refusals[at] or "") or None
        return Moment(
            step, self._seen[at], self._actions[at], reward, parts, self._errors[at], refusal
        )


def read_trace(content: bytes) -> dict[int, list[Moment]]:
    """The Episodes of a default trace, by position. Empty for a Benchmark's own form of trace."""
    lines: dict[int, list[Mapping[str, object]]] = {}
    try:
        for line in map(json.loads, content.splitlines()):
            if line["type"] != "episode":
                lines.setdefault(line["episode_index"], []).append(line)
        return {position: list(_traced(each)) for position, each in lines.items()}
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}


def _traced(lines: Sequence[Mapping[str, object]]) -> Iterator[Moment]:
    """A line has an observation and the action that followed; a Moment has the one before."""
    before: Mapping[str, object] = {}
    for line in lines:
        step, seen = int(str(line["step_index"])), from_json(line["observation"])
        if step == 0:
            yield Moment(0, seen)
        elif before.get("step_index") == step - 1:
            refused = before.get("refused")
            tries = refused if isinstance(refused, list) else ()
            error = "\n".join(f"Refused first: {each}" for each in tries) or None
            reward = float(str(before["reward"]))
            yield Moment(step, seen, from_json(before["action"]), reward, error=error)
        before = line
