"""The one way from an Episode to a Trajectory.

An Episode gives the Environment's half of each transition, and a Sample the model's half. `Origin`
joins and seals them, whether the steps came one at a time, to a Transcript, or from a worker, as a
whole record.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, index
from typing import TYPE_CHECKING, Any, Final, SupportsFloat, SupportsIndex

import attrs

from evopolicygym._episode.sinks import Sink
from evopolicygym._episode.tasks import has_tasks, task_identity
from evopolicygym._records import BenchmarkSpec, EpisodeSpec, PolicyFailure, Step
from evopolicygym._records.logprobs import checked_logprobs
from evopolicygym._records.paging import Paged, Pager, spans
from evopolicygym._records.trajectories import (
    Conversation,
    Event,
    ToolContract,
    Trajectory,
    Transition,
)
from evopolicygym._records.transitions import PARTS, Transitions, as_transitions, paged_transitions
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._admission import check_version
from evopolicygym.trajectory._packing import LastResult, Packed, seal_in_place, variants_of
from evopolicygym.trajectory._records import FORMAT_VERSION, several
from evopolicygym.trajectory._refusals import INVALID_ACTION, Turns, in_order
from evopolicygym.trajectory._store import Store, add_packed
from evopolicygym.trajectory._tokens import TokenStream
from evopolicygym.trajectory._versioning import describe

if TYPE_CHECKING:
    from evopolicygym._episode.results import EpisodeResult, Refusal
    from evopolicygym.benchmark import Benchmark


@attrs.frozen
class Sample:
    """A model's action, with its tokens as the inference server gave them."""

    action: object
    """A PolicyValue, or NumPy values that become one as they do for a Policy."""
    token_ids: Iterable[SupportsIndex] | None = attrs.field(default=None, kw_only=True)
    """The tokens that the model wrote for this action."""
    logprobs: Iterable[SupportsFloat] | None = attrs.field(default=None, kw_only=True)
    """The log-probability of each of those tokens."""
    prompt_token_ids: Iterable[SupportsIndex] | None = attrs.field(default=None, kw_only=True)
    """The whole prompt of this turn."""
    events: Sequence[PolicyValue] = attrs.field(default=(), kw_only=True)
    """What the system did on the way to this action, such as a retry."""
    unparsable: str | None = attrs.field(default=None, kw_only=True)
    """Why no action could be read from the model's text, which `action` then is."""


_NO_TOKENS: Final = Sample(None)


class Transcript(Sink):
    """A sink that makes the trajectory of one Episode, and adds it to `store` if one is given.

    Where a model plays, call `note` with its Sample before each step. A turn that is refused is a
    transition too, and one that ends the Episode brings the return to the failure return.
    """

    needs_score = True

    def __init__(
        self,
        benchmark: Benchmark,
        *,
        policy_version: int,
        split: str | None = None,
        store: Store | None = None,
    ) -> None:
        self._origin = Origin(benchmark, policy_version, split=split)
        self._store = store
        self._start: tuple[EpisodeSpec, PolicyValue] | None = None
        self._actions: Pager[PolicyValue] = Pager(lambda action: action)
        self._steps: Pager[Step] = Pager(attrgetter("observation", "metrics"))
        self._refusals: list[Refusal] = []
        self._turns: Pager[Transition] = Pager(
            attrgetter("context_token_ids", "token_ids", "logprobs")
        )
        self._events: list[Event] = []
        self._stream = TokenStream()
        self._sample = _NO_TOKENS
        self._described: dict[str, object] = {}
        self._trajectory: Trajectory | None = None

    @property
    def trajectory(self) -> Trajectory:
        """The sealed trajectory. Raises InputError until the Episode has been finished."""
        if self._trajectory is None:
            raise InputError("a Transcript has no trajectory until its Episode's finish()")
        return self._trajectory

    def note(self, sample: Sample) -> None:
        """Keep the tokens and the events of the action that comes next."""
        self._sample = sample
        for content in several(sample.events, "events"):
            self._event(content)

    def describe(
        self,
        *,
        conversation: Conversation | None = None,
        evaluation_id: str | None = None,
        program_digest: str | None = None,
        program_name: str | None = None,
        policy_seed: int | None = None,
    ) -> None:
        """Set these fields of the trajectory, at any time before the Episode's `finish`."""
        given = {
            "conversation": conversation,
            "evaluation_id": evaluation_id,
            "program_digest": program_digest,
            "program_name": program_name,
            "policy_seed": policy_seed,
        }
        self._described |= {name: value for name, value in given.items() if value is not None}

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        if self._start:
            raise InputError("a Transcript takes one Episode; make a new one for the next")
        self._start = episode, observation

    def step(self, action: PolicyValue, step: Step) -> None:
        sample, self._sample = self._sample, _NO_TOKENS
        self._turns.append(_turn(sample, self._stream))
        self._actions.append(action)
        self._steps.append(step)

    def refusal(self, refusal: Refusal) -> None:
        sample, self._sample = self._sample, _NO_TOKENS
        if refusal.failure == INVALID_ACTION:
            self._turns.append(_turn(sample, self._stream))
            self._refusals.append(refusal)
        else:
            self._event({"refused_action": refusal.action})

    def end(self, result: EpisodeResult) -> None:
        assert self._start
        if result.cut and not self._turns:
            raise InputError("a trajectory needs at least one action")
        if self._refusals and self._refusals[-1].is_final:
            assert result.score is not None
            forfeit = result.score - result.outcome.reward
            self._refusals[-1] = attrs.evolve(self._refusals[-1], reward=forfeit)
        packed = self._origin.pack(
            *self._start,
            self._actions.contents(),
            self._steps.contents(),
            cut=result.cut,
            refusals=self._refusals,
            turns=self._turns.contents(),
            failure=result.outcome.failure,
            detail=result.detail,
            score=result.score,
            events=self._events,
            described=self._described,
        )
        self._trajectory = packed.trajectory
        if self._store is not None:
            add_packed(self._store, [packed])

    def _event(self, content: PolicyValue) -> None:
        self._events.append(Event(len(self._turns), "system", content))


class Origin:
    """What the trajectories of one policy version on one Benchmark have in common."""

    def __init__(self, benchmark: Benchmark, policy_version: int, **fields: str | None) -> None:
        check_version("policy_version", policy_version)
        described = describe(benchmark)
        self.environment_version = described.version.name
        # Without the code, so that a task keeps its id from one environment version to the next.
        self._task_domain = f"{described.setting}/task/v1"
        self._like: Callable[[Mapping[str, object]], Trajectory] | None = None
        self._has_tasks = has_tasks(benchmark)
        self._fields: Mapping[str, Any] = {
            "format_version": FORMAT_VERSION,
            "environment_version": self.environment_version,
            "policy_version": policy_version,
            "verifier_version": described.verifier,
            "tool_contract": _tool_contract(described.spec),
            "benchmark": described.identity,
            **fields,
        }

    def pack(
        self,
        episode: EpisodeSpec,
        initial_state: PolicyValue,
        actions: Sequence[PolicyValue],
        steps: Sequence[Step],
        *,
        failure: PolicyFailure | None,
        detail: str | None,
        score: float | None,
        policy_seed: int | None = None,
        cut: str | None = None,
        refusals: Sequence[Refusal] = (),
        turns: Sequence[Transition] = (),
        events: Sequence[Event] = (),
        described: Mapping[str, object] | None = None,
    ) -> Packed:
        """A sealed trajectory with a new id. `turns` has the model's half of each turn."""
        columns: Mapping[str, Sequence[Any]]
        if type(actions) is Paged or type(steps) is Paged:
            pieces = _pieces(initial_state, actions, steps, refusals, cut)
            columns = paged_transitions(pieces).columns
        else:
            columns = step_columns(in_order(initial_state, actions, steps, refusals), cut)
        is_rewarded = not failure or any(refusal.is_final for refusal in refusals)
        if type(turns) is Paged:
            halves = paged_transitions(as_transitions(turns[span]) for span in spans(turns))
            columns = {**halves.columns, **columns}
        elif turns:
            columns = {**as_transitions(turns).columns, **columns}
        task = task_identity(self._task_domain, episode, is_from_file=self._has_tasks)
        own: dict[str, Any] = {
            "trajectory_id": new_id(),
            "task_id": task.digest().removeprefix("sha256:")[:24],
            "reward_status": "completed" if is_rewarded else "policy_failed",
            "lifecycle_state": "rewarded" if is_rewarded else "failed",
            "episode": episode,
            "policy_seed": policy_seed,
            "initial_state": initial_state,
            "transitions": Transitions(len(steps) + len(refusals), columns),
            "failure": failure,
            "failure_detail": detail and detail.encode(errors="backslashreplace").decode(),
            "score": score,
        }
        if events or described:
            trajectory = Trajectory(events=events, **{**own, **self._fields, **(described or {})})
        elif self._like:  # what is shared has been checked once, and the Episode checked the rest
            trajectory = self._like(own)
        else:
            trajectory = Trajectory(**own, **self._fields)
            self._like = variants_of(trajectory, own)
        return seal_in_place(trajectory)


# A trainer rolls out one Benchmark many times, and its schemas may be large.
@LastResult
def _tool_contract(spec: BenchmarkSpec) -> ToolContract:
    from evopolicygym._dialogue import Dialogue  # what only reads trajectories needs none

    dialogue = Dialogue(spec.action_space)
    tools: Any = dialogue.definitions() if dialogue.format == "tools" else None
    return ToolContract(spec.action_space, spec.observation_space, tools)


def new_id() -> str:
    """The time, which keeps a store's index in order, and 80 random bits."""
    return f"{time.time_ns() // 10**6:012x}{os.urandom(10).hex()}"


def step_columns(played: Turns, cut: str | None) -> dict[str, tuple[Any, ...]]:
    """The columns of the transitions that an Environment's checked Steps make.

    `cut` is the reason for which a driver ended the Episode after the last of them, if it did.
    """
    actions, steps, refusals = played
    columns: dict[str, tuple[Any, ...]] = {
        "action": tuple(actions),
        "observation": tuple([step.observation for step in steps]),
        "task": tuple([step.reward for step in steps]),
        "metrics": tuple([step.metrics for step in steps]),
    }
    for last in steps[-1:]:  # no other Step can have an ending
        running = len(steps) - 1
        if last.terminated:
            columns["terminated"] = (False,) * running + (True,)
        if last.truncated or cut:
            columns["truncated"] = (False,) * running + (True,)
        if reason := cut or last.ending_reason:
            columns["termination_reason"] = (None,) * running + (reason,)
    parts = [step.reward_parts for step in steps]
    if any(parts):
        plain = {part: (0.0,) * len(steps) for part in PARTS} | {"task": columns["task"]}
        for part in PARTS:
            columns[part] = tuple(map(getattr, parts, [part] * len(parts), plain[part]))
    if refusals or any(columns["metrics"]):
        columns["tool_error"] = tuple(map(_tool_error, columns["metrics"]))
    if refusals:
        errors = zip(refusals, columns["tool_error"], strict=True)
        columns["tool_error"] = tuple(each.reason if each else error for each, error in errors)
        columns["refusal"] = tuple(
            each and ("unparsable" if each.is_unparsable else "illegal") for each in refusals
        )
    return columns


def _pieces(
    observation: PolicyValue,
    actions: Sequence[PolicyValue],
    steps: Sequence[Step],
    refusals: Sequence[Refusal],
    cut: str | None,
) -> Iterator[Transitions]:
    """The Environment's half of a long Episode, a chunk at a time."""
    for span in spans(actions, steps):
        is_last = span.stop == len(steps)
        among = [
            attrs.evolve(each, step_index=each.step_index - span.start)
            for each in refusals
            if span.start <= each.step_index < span.stop + is_last
        ]
        played = in_order(observation, actions[span], steps[span], among)
        yield Transitions(len(played.steps), step_columns(played, cut if is_last else None))
        observation = played.steps[-1].observation


def _tool_error(metrics: PolicyValue) -> str | None:
    error = metrics.get("tool_error") if isinstance(metrics, dict) else None
    return error if isinstance(error, str) else None


def _turn(sample: Sample, stream: TokenStream) -> Transition:
    """The model's half of a transition."""
    token_ids = _integers(sample.token_ids, "token_ids")
    context = stream.context_of(_integers(sample.prompt_token_ids, "prompt_token_ids"), token_ids)
    logprobs = None
    if sample.logprobs is not None:
        logprobs = checked_logprobs(sample.logprobs, are_densities=token_ids is None)
    return Transition(
        action=None,
        token_ids=token_ids,
        logprobs=logprobs,
        context_token_ids=context.token_ids,
        context_restarts=context.restarts,
        action_mask=1,
        observation=None,
        reward_components=None,
        terminated=False,
        truncated=False,
    )


def _integers(values: Iterable[SupportsIndex] | None, name: str) -> list[int] | None:
    if values is None:
        return None
    integers: list[int] = []
    try:
        integers.extend(map(index, values))  # which keeps those before a fault
    except TypeError as error:
        raise TypeError(f"{name}/{len(integers)}: {error}") from None
    return integers
