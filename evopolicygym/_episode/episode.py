"""The Episode: every rule of play, with no loop and no I/O. A driver steps it.

Invariants, whoever the driver is:

1. Calls come in the order of `_LIFECYCLE`. Any other raises LifecycleError and changes nothing.
2. Every value that passes is a PolicyValue, inside its space and within the limits of `values`.
   The driver, the Sinks and the Environment each get a copy of their own, with its keys sorted.
3. What the Policy does wrong is a value: a Refusal, or a failure in the result. What the Benchmark
   does wrong is an EvaluationError that names the `call` and the `rule`, and leaves no result.
4. No Episode outlasts its horizon. A file's Environment is truncated there; a hand-written one
   that is not done by then is at fault.
5. Every call into the Benchmark is under the watchdog, and nothing else is.
6. The Environment is closed exactly once: by `finish`, by `close`, or at the first fault.
7. Only running totals and the last Step are kept, unless a record was asked for or the Benchmark's
   own `feedback` will want one. A large record is kept on the disk.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from math import inf, isfinite
from threading import get_ident
from typing import Final, Self, TypeVar

import attrs

from codegen.runtime import Unchecked, ValidationError, show
from evopolicygym._base.packing import decode
from evopolicygym._base.text import clip
from evopolicygym._base.watchdog import Watchdog
from evopolicygym._episode.actions import to_policy_value
from evopolicygym._episode.drawing import Drawing, as_drawing
from evopolicygym._episode.faults import (
    BENCHMARK_FAULTS,
    LifecycleError,
    SpaceError,
    StepTypeError,
    blame_benchmark,
    broken,
)
from evopolicygym._episode.results import EpisodeResult, Refusal, outcome_of
from evopolicygym._episode.rules import AnyEnvironment, Rules, published
from evopolicygym._episode.sinks import Recording, Sink
from evopolicygym._episode.steps import condensed, plain, restated, total, truncated
from evopolicygym._episode.values import IMMUTABLE, encode
from evopolicygym._records import EpisodeRecord, EpisodeSpec, EpisodeSummary, PolicyFailure, Step
from evopolicygym.benchmark import Benchmark, InvalidAction
from evopolicygym.errors import BenchmarkError, EvaluationError
from evopolicygym.policy import PolicyValue, copy_policy_value

HORIZON_REASON: Final = "timeout"

# Each state is also the end of the sentence that refuses a call made in it.
_NEW: Final = "before reset()"
_RUNNING: Final = "after reset(); an Environment serves one Episode"
_DONE: Final = "after the Episode's end"
_FINISHED: Final = "after finish()"
_CLOSED: Final = "after close() or a fault"

# The calls that each state allows, and the state that follows. Besides, a done Step or a final
# Refusal leads to _DONE, and `close` or a fault leads to _CLOSED from any state but _FINISHED.
_LIFECYCLE: Final = {
    _NEW: {"open": _NEW, "reset": _RUNNING},
    _RUNNING: {"step": _RUNNING, "refuse": _RUNNING, "fail": _DONE, "cut": _DONE, "finish": _DONE}
    | {"draw": _RUNNING, "legal_actions": _RUNNING},
    _DONE: {"finish": _DONE, "draw": _DONE, "legal_actions": _DONE},
    _FINISHED: {"finish": _FINISHED},
    _CLOSED: {},
}

_ABANDONED: Final = "The Episode was abandoned before its end."
_MOST_TERMS: Final = 1024
_LONGEST_REASON: Final = 4000
_T = TypeVar("_T")


class Episode:
    """One Episode of a Benchmark: `reset()`, then `step(action)` until it is `done`, then `finish()`.

    Give it the Benchmark or, to prepare that only once, its Rules. Each of `sinks` is told of every
    step. `policy_seed` is for them and for the record. A `forgiving` Episode goes on after any
    Refusal, free of charge. Use it from any thread, one call at a time. Leaving a `with` block closes it.
    """

    def __init__(
        self,
        benchmark: Benchmark | Rules,
        spec: EpisodeSpec,
        *,
        policy_seed: int = 0,
        sinks: Iterable[Sink] = (),
        keep_record: bool = False,
        forgiving: bool = False,
    ) -> None:
        if type(spec) is not EpisodeSpec:
            raise TypeError(f"expected an EpisodeSpec, not {type(spec).__name__}")
        if type(policy_seed) is not int or not 0 <= policy_seed < 2**64:
            raise ValueError(f"policy_seed must be an unsigned 64-bit integer, not {policy_seed!r}")
        self.rules = rules = benchmark if isinstance(benchmark, Rules) else Rules(benchmark)
        self.spec = spec
        self.policy_seed = policy_seed
        self.environment: Unchecked = None
        """The author's own Environment, once it is open. Calling it bypasses every rule."""
        self.returned_by_reset: object = None
        """The very object that the Environment's `reset` gave."""
        self.steps = 0
        """How many actions have been accepted."""
        self.retries = 0
        """How many refused actions it has gone on after, under the file's `retries`."""
        self.encoded = b""
        """The latest observation, as MessagePack."""
        self.detail: str | None = None
        """Why the Policy failed. A driver that knows more may rewrite it before `finish`."""
        self.feedback_record: EpisodeRecord | None = None
        """After `finish`, what a Benchmark's own `feedback` is to be given."""
        self.drawing_problem: str | None = None
        """Why `draw` failed. It may hold what is private, such as a path."""
        self._state = _NEW
        self._forgiving = forgiving
        self._recording = Recording() if keep_record else None
        self._sinks = (*sinks, self._recording) if self._recording else tuple(sinks)
        # As in 0.3, a Benchmark's own `feedback` finds keys in its Environment's order.
        self._own_recording = Recording() if rules.needs_records else None
        self._watchdog = Watchdog(rules.timeout_seconds or inf, expendable=rules.expendable)
        self._rewards: list[float] = []
        self._last: Step | None = None
        self._failure: PolicyFailure | None = None
        self._refusal: Refusal | None = None
        self._cut: str | None = None
        self._result: EpisodeResult | None = None

    @property
    def done(self) -> bool:
        """Whether no action can follow."""
        return self._state is not _RUNNING and self._state is not _NEW

    @property
    def is_stuck(self) -> bool:
        """For another thread to ask: whether a call is past its time, and could not be stopped."""
        return self._watchdog.is_overdue

    def reset(self) -> PolicyValue:
        """Open the Environment, and give its first observation."""
        return self._copy(self.start())

    def step(self, action: object) -> Step | Refusal:
        """Take an action: a PolicyValue, which may hold NumPy values."""
        if self._state is not _RUNNING:
            self._move("step")
        try:
            if type(action) is not int or not 0 <= action < 2**63:
                action = decode(encode(to_policy_value(action, self.rules.action_guide)))
        except (TypeError, ValueError) as error:
            return self._refused(show(action), str(error), failure="protocol_error")
        step = self.advance(action)
        if isinstance(step, Refusal):
            return step
        metrics = None if step.metrics is None else copy_policy_value(step.metrics)
        return restated(step, self._copy(step.observation), metrics)

    def legal_actions(self) -> list[PolicyValue] | None:
        """The actions that the latest observation's mask allows, or None without an `action_mask`.

        What any other action does is for the Environment to say: it may refuse it, or take it.
        """
        self._move("legal_actions")
        mask = self.rules.action_mask
        return mask.legal(decode(self.encoded)) if mask else None

    def draw(self) -> Drawing | None:
        """The Environment's own picture or text of this moment, or None if it has none.

        A renderer that fails is no fault: it is not called again, and `drawing_problem` says why.
        """
        self._move("draw")
        render = getattr(self.environment, "render", None)
        if render is None or self.drawing_problem:
            return None
        try:
            try:
                self._watchdog.thread, self._watchdog.call = get_ident(), object()
                given = render()
            finally:
                self._watchdog.call = None
            return None if given is None else as_drawing(given)
        except BENCHMARK_FAULTS as error:
            self.drawing_problem = f"{type(error).__name__}: {error}"
            return None

    def refuse(self, evidence: object, reason: str) -> Refusal:
        """Report an action that the driver could not even read, such as a model's broken JSON."""
        self._move("refuse")
        try:
            kept = decode(encode(copy_policy_value(evidence)))
        except (TypeError, ValueError):
            kept = _unicode(evidence) if isinstance(evidence, str) else show(evidence)
        return self._refused(kept, reason, is_unparsable=True)

    def fail(self, failure: PolicyFailure, detail: str | None = None) -> None:
        """End the Episode as the Policy's failure, as when it raised or ran out of time."""
        EpisodeSummary("policy_failed", None, 0, failure, detail)  # its schema has the rules
        self._move("fail")
        self._failure, self.detail = failure, detail

    def cut(self, reason: str) -> None:
        """End the Episode by nobody's fault: its last Step becomes truncated, and it has no score."""
        Step(None, 0.0, False, True, ending_reason=reason)  # its schema has the rules
        self._move("cut")
        self._cut = reason
        if self._last:
            self._last = truncated(self._last, reason)
            for recording in filter(None, (self._recording, self._own_recording)):
                recording.amend(lambda last: truncated(last, reason))

    def finish(self) -> EpisodeResult:
        """Close the Environment and give the verdict. If it was not done, the Policy has failed."""
        if self._result:
            return self._result
        if self._state is _RUNNING:
            self.fail("protocol_error", _ABANDONED)
        self._move("finish")
        self._state = _CLOSED  # unless there is a verdict
        try:
            self._watched("close()", self.environment.close)
            reward = self._total_reward()
            result = self._watched("scoring an Episode", self._judge, reward)
        finally:
            self._watchdog.stop()
        is_unscored = result.score is None and not self._cut
        if is_unscored and any(sink.needs_score for sink in self._sinks):
            # Not every `feedback` can score one Episode, but a Refusal's reward depends on it.
            with nullcontext() if result.refusal else suppress(EvaluationError):
                score = self.rules.feedback([self.feedback_record]).score
                result = attrs.evolve(result, score=score)
        self._state, self._result = _FINISHED, result
        for sink in self._sinks:
            sink.end(result)
        return result

    def score(self) -> float:
        """Finish, and give what the Episode counts for, even if that takes a call of `feedback`."""
        score = self.finish().score
        if self._cut:
            raise LifecycleError("score() cannot be called after cut()")
        return self.rules.feedback([self.feedback_record]).score if score is None else score

    def close(self) -> None:
        """Close the Environment if it is open, with no verdict. This is safe at any time."""
        if self._state not in (_FINISHED, _CLOSED):
            self._state = _CLOSED
            try:
                if self.environment is not None:
                    self._watched("close()", self.environment.close)
            finally:
                self._watchdog.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, frames: object) -> None:
        with suppress(EvaluationError) if error else nullcontext():  # the first fault matters
            self.close()

    # For a driver that only passes `encoded` on, `reset` and `step` without their copies. What
    # these take and give belongs to the Episode.

    def open(self) -> AnyEnvironment:
        """Make the Environment ahead of `reset`."""
        self._move("open")
        if self.environment is None:
            if self.rules.timeout_seconds:
                self._watchdog.start()
            made = self._watched("make_environment()", self.rules.open, self.spec)
            if lack := _lack(made):
                source = "create_environment()" if self.rules.is_typed else "make_environment()"
                error = BenchmarkError(f"{source} gave {lack}")
                message = f"{source} must give an Environment, not {type(made).__name__}"
                raise self._fault(broken("environment_type", "make_environment()", error, message))
            self.environment = made
        environment: AnyEnvironment = self.environment
        return environment

    def start(self) -> PolicyValue:
        """As `reset`."""
        environment = self.open() if self._state is _NEW else self.environment
        self._move("reset")
        self.returned_by_reset = given = self._watched("reset()", environment.reset)
        try:
            if self.rules.is_typed:
                observation = published("observation_space", self.rules.observation_space, given)
            else:
                observation = self._in_space(copy_policy_value(given))
        except SpaceError as error:
            match given:
                case tuple((_, dict())) if self.rules.is_typed:
                    error.cause = ValidationError("", "the observation alone, with no info", given)
            raise self._fault(blame_benchmark("reset()", error)) from error
        except (TypeError, ValueError) as error:
            raise self._fault(broken("policy_value", "reset()", error)) from error
        try:
            self.encoded = encode(observation)
        except ValueError as error:
            raise self._oversized("reset()", error) from error
        if self._own_recording:
            self._own_recording.begin(self.spec, self.policy_seed, observation)
        seen = self._copy(observation) if self._sinks else None
        for sink in self._sinks:
            sink.begin(self.spec, self.policy_seed, seen)
        return observation

    def advance(self, action: PolicyValue) -> Step | Refusal:
        """As `step`, for an action that was just decoded. This is the per-step path."""
        if self._state is not _RUNNING:
            self._move("step")
        rules, watchdog = self.rules, self._watchdog
        try:
            if rules.action_space is None:
                given = action if type(action) in IMMUTABLE else copy_policy_value(action)
            elif rules.is_typed:
                given = rules.action_space.structure(action)
            else:
                rules.action_space.validate(action)
                given = copy_policy_value(action)
        except ValidationError as error:
            return self._refused(action, str(error))
        try:
            try:
                watchdog.thread, watchdog.call = get_ident(), object()
                step: Step = self.environment.step(given)
            finally:
                watchdog.call = None
            if type(step) is not Step:
                raise StepTypeError(
                    f"step() must return a Step, not {type(step).__name__}: "
                    "write `return Step(observation, reward, terminated)`"
                )
            copied = step.observation
            if rules.is_typed:
                step = plain(step, rules.observation_space, rules.step_metrics)
            elif rules.observation_space:
                self._in_space(step.observation)
        except InvalidAction as error:
            return self._refused(action, str(error))
        except BENCHMARK_FAULTS as error:
            fault = self._fault(blame_benchmark("step()", error))
            raise fault from fault.__cause__
        try:
            # Only the Step's own copy is known to have exact types, in its keys too.
            is_copy = step.observation is copied
            self.encoded = rules.encoder.encode(copied) if is_copy else encode(step.observation)
        except ValueError as error:
            raise self._oversized("step()", error) from error

        self.steps += 1
        if step.terminated or step.truncated:
            self._state = _DONE
        elif self.steps >= rules.spec.max_episode_steps:
            step = self._at_horizon(step)
        self._last = step
        self._rewards.append(step.reward)
        if not self.steps % _MOST_TERMS:
            self._rewards = condensed(self._rewards)
        if self._own_recording:
            self._own_recording.step(action, step)
        if self._sinks:
            seen = restated(step, self._copy(step.observation), step.metrics)
            for sink in self._sinks:
                sink.step(action, seen)
        return step

    def _move(self, call: str) -> None:
        if call not in _LIFECYCLE[self._state]:
            raise LifecycleError(f"{call}() cannot be called {self._state}")
        self._state = _LIFECYCLE[self._state][call]

    def _watched(self, call: str, function: Callable[..., _T], *arguments: object) -> _T:
        try:
            try:
                self._watchdog.thread, self._watchdog.call = get_ident(), object()
                return function(*arguments)
            finally:
                self._watchdog.call = None
        except BENCHMARK_FAULTS as error:
            fault = self._fault(blame_benchmark(call, error))
            raise fault from fault.__cause__

    def _fault(self, fault: EvaluationError) -> EvaluationError:
        with suppress(EvaluationError):  # the first fault matters
            self.close()
        return fault

    def _oversized(self, call: str, error: ValueError) -> EvaluationError:
        return self._fault(broken("limit", call, error, f"an observation cannot be sent: {error}"))

    def _copy(self, observation: PolicyValue) -> PolicyValue:
        """The latest observation, as a confined Policy would get it."""
        return observation if type(observation) in IMMUTABLE else decode(self.encoded)

    def _in_space(self, observation: PolicyValue) -> PolicyValue:
        try:
            if self.rules.observation_space:
                self.rules.observation_space.validate(observation)
        except ValidationError as error:
            raise SpaceError("observation_space", error) from None
        return observation

    def _at_horizon(self, step: Step) -> Step:
        if not self.rules.is_typed:
            message = (
                f"the Environment was not done after max_episode_steps ({self.steps}); "
                "it must truncate the Episode itself"
            )
            raise self._fault(broken("horizon", "step()", BenchmarkError(message), message))
        self._state = _DONE
        return truncated(step, HORIZON_REASON)

    def _refused(
        self,
        action: PolicyValue,
        reason: str,
        *,
        failure: PolicyFailure = "invalid_action",
        is_unparsable: bool = False,
    ) -> Refusal:
        """What a refused action costs."""
        has_retry = failure == "invalid_action" and self.retries < self.rules.retry_limit
        is_retry = has_retry and not self._forgiving
        refusal = Refusal(
            action,
            _unicode(clip(reason, _LONGEST_REASON)),
            self.steps,
            failure,
            is_unparsable,
            is_final=not (is_retry or self._forgiving),
            reward=self.rules.retry_reward if is_retry else 0.0,
        )
        if is_retry:
            self.retries += 1
            self._rewards.append(refusal.reward)
            if self._own_recording:
                self._own_recording.refusal(refusal)
        elif refusal.is_final:
            self._state, self._refusal = _DONE, refusal
            self._failure, self.detail = refusal.failure, refusal.detail
        for sink in self._sinks:
            sink.refusal(refusal)
        return refusal

    def _total_reward(self) -> float:
        if not (isfinite(reward := total(self._rewards)) or self._failure):
            message = "the Benchmark's rewards add up to more than a float can hold"
            raise broken("rewards", "step()", OverflowError(message), message)
        return reward

    def _judge(self, reward: float) -> EpisodeResult:
        failure = self._failure
        played = (reward, self.steps, failure, self.retries, self._last, self.spec)
        outcome = outcome_of(*played, self.rules.step_metrics, self.rules.scenarios)
        score = None if self._cut else self.rules.score(outcome)
        record = self._recording.record(failure) if self._recording else None
        self.feedback_record = self._own_recording.record(failure) if self._own_recording else None
        return EpisodeResult(outcome, score, self.detail, self._refusal, self._cut, record)


def _unicode(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _lack(made: object) -> str | None:
    """What keeps `made` from being an Environment."""
    if isinstance(made, type):
        return f"the class {made.__name__}; call it"
    if missing := [name for name in ("reset", "step", "close") if not hasattr(made, name)]:
        what = "None" if made is None else f"a {type(made).__name__}"
        return f"{what}, which has no {missing[0]}()"
    return None
