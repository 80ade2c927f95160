"""The one place where an exception of trusted code becomes an EvaluationError."""

from __future__ import annotations

import pickle
import traceback
from typing import Literal, NamedTuple, TypeAlias

from codegen.runtime import ValidationError
from evopolicygym._base.watchdog import Stuck
from evopolicygym.errors import BenchmarkError, EvaluationError

BENCHMARK_FAULTS = (Exception, SystemExit, Stuck)

Part: TypeAlias = Literal["observation_space", "step_metrics", "scenario", "feedback"]
Rule: TypeAlias = Literal[
    Part,
    "exception",
    "hang",
    "environment_type",
    "step_type",
    "policy_value",
    "limit",
    "horizon",
    "rewards",
]


class LifecycleError(BenchmarkError, RuntimeError):
    """An Episode's or an Environment's methods were called out of order."""


class SpaceError(BenchmarkError, ValueError):
    """A Benchmark gave a value outside its own schema. That is never the Policy's fault."""

    def __init__(self, part: Part, cause: ValidationError) -> None:
        super().__init__(part, cause)
        self.part = part
        """The key of the benchmark file whose schema was broken."""
        self.cause = cause

    def __str__(self) -> str:
        return f"a value is outside `{self.part}`: {self.cause}"


class FailureRewarded(BenchmarkError):
    """An Episode scored worse than a failure, under `enforce_failure_return`."""

    def __init__(self, score: float, failure: float) -> None:
        super().__init__(score, failure)
        self.score, self.failure = score, failure

    def __str__(self) -> str:
        return (
            f"an Episode scored {self.score:g} and a failure scores {self.failure:g}, so a Policy "
            "gains by crashing; set failure_return to the worst score that play can give"
        )


class StepTypeError(BenchmarkError, TypeError):
    """An Environment's `step` returned something that is no Step."""


def broken(rule: Rule, call: str, cause: BaseException, message: str = "") -> EvaluationError:
    """The cause's own text may hold a seed or a path, so the message has none of it."""
    fault = EvaluationError(message or f"the Benchmark failed in {call}")
    fault.rule, fault.call, fault.__cause__ = rule, call, cause
    return fault


def blame_benchmark(call: str, error: BaseException) -> EvaluationError:
    if isinstance(error, Stuck):
        cause = TimeoutError("stopped here").with_traceback(error.__traceback__)
        message = f"the Benchmark hung in {call}; see environment_timeout_seconds"
        return broken("hang", call, cause, message)
    if isinstance(error, SpaceError):
        return broken(error.part, call, error)
    return broken("step_type" if isinstance(error, StepTypeError) else "exception", call, error)


class benchmark_call:
    """A `with` block in which whatever goes wrong is the Benchmark's fault."""

    def __init__(self, call: str) -> None:
        self._call = call

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, frames: object) -> None:
        if error is not None and isinstance(error, BENCHMARK_FAULTS):
            raise blame_benchmark(self._call, error)


def expect(value: object, kind: type, source: str) -> None:
    if type(value) is not kind:
        raise EvaluationError(f"{source} must give {kind.__name__}, not {type(value).__name__}")


class Fault(NamedTuple):
    """An EvaluationError on its way out of a worker. Pickling would drop its cause."""

    error: EvaluationError
    pickled_cause: bytes
    cause_summary: str
    cause_traceback: str

    @classmethod
    def of(cls, error: BaseException) -> Fault:
        cause: BaseException | None = error
        if isinstance(error, EvaluationError):
            cause = error.__cause__
        else:
            error = EvaluationError("a worker failed")
        if cause is None:
            return cls(error, b"", "", "")
        try:
            pickled = pickle.dumps(cause)
        except Exception:
            pickled = b""
        summary = "".join(traceback.format_exception_only(cause)).strip()
        return cls(error, pickled, summary, "".join(traceback.format_exception(cause)))

    def restore(self) -> EvaluationError:
        if self.cause_summary:
            try:
                cause = pickle.loads(self.pickled_cause)
            except Exception:  # many exception classes cannot be rebuilt from their args
                cause = RuntimeError(self.cause_summary)
            cause.add_note(f"In the worker:\n{self.cause_traceback.rstrip()}")
            self.error.__cause__ = cause
        return self.error
