"""Trajectories from a model that runs in the trainer's own process."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Final

import attrs

from evopolicygym._base.packing import decode
from evopolicygym._records import EpisodeSpec, Step
from evopolicygym._records.trajectories import RewardComponents, Trajectory
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._admission import is_as_sealed
from evopolicygym.trajectory._packing import seal
from evopolicygym.trajectory._records import AnyTrajectory, several, typed
from evopolicygym.trajectory._transcript import Sample, Transcript

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark

ACTION_EXHAUSTED: Final = "action_exhausted"


def rollout(
    benchmark: Benchmark,
    episode: EpisodeSpec,
    act: Callable[[PolicyValue], Sample | None],
    *,
    policy_version: int,
    split: str | None = None,
    environment_timeout_seconds: float | None = 60.0,
    on_refusal: Callable[[str], object] | None = None,
) -> Trajectory:
    """Play one Episode in this process, unconfined, and give its sealed trajectory.

    `act` gets each observation. When it returns None, as at a token budget, the trajectory is
    truncated with the reason `action_exhausted`. A Sample that is refused or `unparsable` ends the
    Episode as `invalid_action`, with the failure return. While the file's `retries` last,
    `on_refusal` gets the reason instead, and `act` the same observation again.

    An action that is no PolicyValue is a Policy failure with no return. What `act` raises is passed
    on, and a fault of the Benchmark raises EvaluationError: neither says anything about the policy.
    A call into the Benchmark that takes longer than `environment_timeout_seconds` is such a fault.
    """
    from evopolicygym._episode.episode import Episode
    from evopolicygym._episode.rules import Rules

    transcript = Transcript(benchmark, policy_version=policy_version, split=split)
    rules = Rules(benchmark, timeout_seconds=environment_timeout_seconds)
    with Episode(rules, episode, sinks=[transcript]) as play:
        observation = play.reset()
        while not play.done:
            match act(observation):
                case Sample() as sample:
                    transcript.note(sample)
                    if sample.unparsable is None:
                        answer = play.step(sample.action)
                    else:
                        answer = play.refuse(sample.action, sample.unparsable)
                    if isinstance(answer, Step):
                        observation = answer.observation
                    elif not answer.is_final:
                        observation = decode(play.encoded)  # `act` may have changed its copy
                        if on_refusal:
                            on_refusal(answer.reason)
                case None:
                    play.cut(ACTION_EXHAUSTED)
                case other:
                    raise TypeError(f"act must return a Sample or None, not {type(other).__name__}")
        play.finish()
    return transcript.trajectory


def rollout_actions(
    benchmark: Benchmark,
    episode: EpisodeSpec,
    actions: Iterable[object],
    *,
    policy_version: int,
    split: str | None = None,
) -> Trajectory:
    """`rollout` of fixed actions. Those after the Episode's end are no part of the trajectory."""
    samples = map(Sample, several(actions, "actions"))
    return rollout(
        benchmark,
        episode,
        lambda _: next(samples, None),
        policy_version=policy_version,
        split=split,
    )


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
