"""The one place where an exception of trusted code becomes an EvaluationError."""

from __future__ import annotations

import pickle
import traceback
from typing import NamedTuple

from evopolicygym._base.watchdog import Stuck
from evopolicygym.errors import EvaluationError

BENCHMARK_FAULTS = (Exception, SystemExit, Stuck)


def blame_benchmark(call: str, error: BaseException) -> EvaluationError:
    """The error's own text may hold a seed or a path, so it goes in the cause alone."""
    if isinstance(error, Stuck):
        fault = EvaluationError(f"the Benchmark hung in {call}; see environment_timeout_seconds")
        error = TimeoutError("stopped here").with_traceback(error.__traceback__)
    else:
        fault = EvaluationError(f"the Benchmark failed in {call}")
    fault.__cause__ = error
    return fault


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
