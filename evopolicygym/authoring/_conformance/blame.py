"""The checker's code for an error from Benchmark code."""

from __future__ import annotations

from traceback import walk_tb

from codegen.runtime import Model, ValidationError, show
from evopolicygym._base.watchdog import Stuck
from evopolicygym._episode.faults import FailureRewarded, SpaceError
from evopolicygym.authoring._conformance.findings import Fault
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.errors import EvaluationError

_CODES = {
    "observation_space": "observation.space",
    "step_metrics": "metrics.space",
    "scenario": "scenario.space",
    "feedback": "feedback.schema",
}
_LEADS: dict[str | None, str] = {
    "policy_value": "{} gave an observation that is no PolicyValue: ",
    "limit": "{} gave an observation that no Policy can be sent: ",
}
_PART_BY_METHOD = {"episodes": "scenario", "feedback": "feedback"}


def episode_fault(subject: Subject, error: EvaluationError) -> Fault:
    """The fault for a rule of an Episode that the Benchmark broke."""
    cause, call = cause_of(error), error.call or "the Episode"
    if error.rule == "horizon":
        horizon = subject.spec.max_episode_steps
        message = f"the Episode is not done after max_episode_steps ({horizon}) steps"
        return Fault("environment.horizon", message, "truncated=True", "running")
    if error.rule == "exception" or isinstance(cause, SpaceError):
        return fault_of(subject, cause, "environment.replay", call)
    return Fault("environment.replay", _LEADS.get(error.rule, "").format(call) + str(cause))


def cause_of(error: EvaluationError) -> BaseException:
    """What is behind an Episode's fault. A hang is raised again, as it ends the whole check."""
    cause = error.__cause__ or error
    if error.rule == "hang":
        raise Stuck().with_traceback(cause.__traceback__)
    return cause


def fault_of(subject: Subject, error: BaseException, code: str, call: str) -> Fault:
    """The fault for an error from Benchmark code. It has `code` unless a schema says more."""
    if isinstance(error, SpaceError):
        return outside(error.part, error.cause, call)
    if isinstance(error, FailureRewarded):
        expected = f"a failure that scores {error.score:g} or worse"
        return Fault("scoring.failure_rewarded", str(error), expected, f"{error.failure:g}")
    contract, method = subject.contract, call.partition("(")[0]
    if contract and isinstance(error, ValidationError) and (refuser := _refusing_class(error)):
        is_public = refuser.__module__ == contract.public_module
        in_step = "observation_space" if is_public else "step_metrics"
        fault = outside(_PART_BY_METHOD.get(method, in_step), error, call)
        fault.cause = error
        return fault
    return Fault.raised(code, call, error)


def outside(part: str, error: ValidationError, call: str) -> Fault:
    message = f"{call} gave a value outside `{part}`: {error}"
    return Fault(_CODES[part], message, error.expected, show(error.found))


def _refusing_class(error: BaseException) -> type | None:
    """The generated class whose constructor raised `error`, if one did."""
    owners = [frame.f_locals.get("self") for frame, _ in walk_tb(error.__traceback__)]
    return next((type(owner) for owner in owners if isinstance(owner, Model)), None)
