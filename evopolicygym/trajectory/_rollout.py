"""Trajectories from a model that runs in the trainer's own process."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import index
from typing import TYPE_CHECKING, Final, SupportsFloat, SupportsIndex

import attrs

from evopolicygym._records import EpisodeSpec, PolicyFailure, Step
from evopolicygym._records.trajectories import Event, RewardComponents, Trajectory, Transition
from evopolicygym._records.transitions import Transitions, as_transitions
from evopolicygym.errors import EvaluationError, InputError
from evopolicygym.policy import PolicyValue, copy_policy_value
from evopolicygym.trajectory._admission import is_as_sealed
from evopolicygym.trajectory._packing import seal
from evopolicygym.trajectory._recording import Origin, step_columns
from evopolicygym.trajectory._records import AnyTrajectory, several, typed
from evopolicygym.trajectory._tokens import TokenStream

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark

ACTION_EXHAUSTED: Final = "action_exhausted"


@attrs.frozen
class Sample:
    """A model's action, with its tokens as the inference server gave them."""

    action: object
    """A PolicyValue, or NumPy values that become one as they do for a Policy."""
    token_ids: Iterable[SupportsIndex] | None = attrs.field(default=None, kw_only=True)
    logprobs: Iterable[SupportsFloat] | None = attrs.field(default=None, kw_only=True)
    prompt_token_ids: Iterable[SupportsIndex] | None = attrs.field(default=None, kw_only=True)
    """The whole prompt of this turn."""
    events: Sequence[PolicyValue] = attrs.field(default=(), kw_only=True)
    """What the system did on the way to this action, such as a retry."""


def rollout(
    benchmark: Benchmark,
    episode: EpisodeSpec,
    act: Callable[[PolicyValue], Sample | None],
    *,
    policy_version: int,
) -> Trajectory:
    """Play one Episode in this process, unconfined, and give its sealed trajectory.

    `act` gets each observation. When it returns None, as at a token budget, the trajectory is
    truncated with the reason `action_exhausted`. An action that the Environment refuses is a
    Policy failure. What `act` raises is passed on, and a fault of the Benchmark raises
    EvaluationError: neither says anything about the policy.
    """
    from evopolicygym.benchmark import InvalidAction
    from evopolicygym.trajectory._playing import Player

    origin, spec = Origin(benchmark, policy_version), benchmark.spec
    stream = TokenStream()
    turns: list[Transition] = []
    steps: list[Step] = []
    events: list[Event] = []
    failure: PolicyFailure | None = None
    detail = None
    with Player(benchmark).open(episode) as play:
        observation = first = play.reset()
        while not (steps and steps[-1].done):
            if len(steps) == spec.max_episode_steps:
                raise EvaluationError("the Environment was not done after max_episode_steps")
            sample = act(copy_policy_value(observation))
            if sample is None:
                if not steps:
                    raise InputError("a trajectory needs at least one action")
                steps[-1] = exhausted(steps[-1])
                break
            turn = _turn(sample, stream, spec.action_space)
            events += (
                Event(len(steps), "system", content) for content in several(sample.events, "events")
            )
            try:
                steps.append(play.step(turn.action))
            except InvalidAction as refusal:
                failure, detail = "invalid_action", str(refusal) or None
                events.append(Event(len(steps), "system", {"refused_action": turn.action}))
                break
            turns.append(turn)
            observation = steps[-1].observation
    columns = {**as_transitions(turns).columns, **step_columns((t.action for t in turns), steps)}
    return origin.sample(
        episode,
        Transitions(len(steps), columns),
        failure,
        failure_detail=detail,
        initial_state=first,
        events=events,
    ).trajectory


def rollout_actions(
    benchmark: Benchmark,
    episode: EpisodeSpec,
    actions: Iterable[object],
    *,
    policy_version: int,
) -> Trajectory:
    """`rollout` of fixed actions. Those after the Episode's end are no part of the trajectory."""
    samples = map(Sample, several(actions, "actions"))
    return rollout(benchmark, episode, lambda _: next(samples, None), policy_version=policy_version)


def attach_rewards(
    trajectory: AnyTrajectory,
    rewards: Iterable[RewardComponents],
    *,
    verifier_version: str,
    termination_reason: str | None = None,
) -> Trajectory:
    """Give a pending trajectory its verifier's rewards, one for each action, and seal it.

    `termination_reason` terminates one that has no ending, as none that came from ATIF has.
    """
    pending, given = typed(trajectory), list(rewards)
    if pending.reward_status != "pending" or not is_as_sealed(pending):
        raise InputError("only a trajectory that is pending and unedited can be given rewards")
    if len(given) != len(pending.transitions):
        raise InputError(f"{len(pending.transitions)} actions got {len(given)} rewards")
    steps = [
        attrs.evolve(step, reward_components=reward)
        for step, reward in zip(pending.transitions, given, strict=True)
    ]
    if termination_reason and steps and not (steps[-1].terminated or steps[-1].truncated):
        steps[-1] = attrs.evolve(steps[-1], terminated=True, termination_reason=termination_reason)
    rewarded = attrs.evolve(
        pending,
        transitions=steps,
        reward_status="completed",
        lifecycle_state="rewarded",
        verifier_version=verifier_version,
    )
    return seal(rewarded)


def exhausted(step: Step) -> Step:
    """The running Step as the last of a trajectory whose sampler had no more actions."""
    return Step(
        step.observation,
        step.reward,
        terminated=False,
        truncated=True,
        metrics=step.metrics,
        reward_parts=step.reward_parts,
        ending_reason=ACTION_EXHAUSTED,
    )


def _turn(sample: Sample, stream: TokenStream, action_space: PolicyValue) -> Transition:
    """The model's half of a transition, checked before the Environment is touched."""
    from evopolicygym._episode._actions import to_policy_value

    if not isinstance(sample, Sample):
        raise TypeError(f"act must return a Sample or None, not {type(sample).__name__}")
    token_ids = _integers(sample.token_ids)
    context = stream.context_of(_integers(sample.prompt_token_ids), token_ids)
    return Transition(
        action=to_policy_value(sample.action, action_space),
        token_ids=token_ids,
        logprobs=None if sample.logprobs is None else list(map(float, sample.logprobs)),
        context_token_ids=context.token_ids,
        context_restarts=context.restarts,
        action_mask=1,
        observation=None,
        reward_components=None,
        terminated=False,
        truncated=False,
    )


def _integers(values: Iterable[SupportsIndex] | None) -> list[int] | None:
    return None if values is None else list(map(index, values))
