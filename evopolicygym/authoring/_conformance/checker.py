"""The stages of the check, in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from time import monotonic

from evopolicygym._base.tracebacks import authors_call
from evopolicygym._base.watchdog import Stuck
from evopolicygym._records import BenchmarkFixture, ConformanceReport
from evopolicygym.authoring._conformance.answers import check_first_observations
from evopolicygym.authoring._conformance.drawing import check_drawing
from evopolicygym.authoring._conformance.exploration import explore
from evopolicygym.authoring._conformance.feedback import FeedbackCheck
from evopolicygym.authoring._conformance.findings import Budget, Fault, Findings
from evopolicygym.authoring._conformance.illegal_actions import check_illegal_actions
from evopolicygym.authoring._conformance.isolation import check_cleanup, check_isolation
from evopolicygym.authoring._conformance.other_process import OtherProcess
from evopolicygym.authoring._conformance.overlap import check_drawn_tasks, check_task_files
from evopolicygym.authoring._conformance.planning import Planning
from evopolicygym.authoring._conformance.playthrough import Playthrough
from evopolicygym.authoring._conformance.replay import check_fixtures
from evopolicygym.authoring._conformance.specification import (
    check_parameters,
    check_spec,
    has_default_parameters,
    read_space,
    read_spec,
)
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError

_HUNG_SECONDS = 60.0  # what an evaluation allows one call by default
_TOO_SLOW_SECONDS = 10.0


class _Stopped(Exception):
    """A call hung, and that has been reported."""


def check(
    benchmark: Benchmark,
    fixtures: Iterable[BenchmarkFixture] | None,
    seed: int,
    seconds: float | None,
    parameters: Mapping[str, object],
) -> ConformanceReport:
    given = None if fixtures is None else tuple(fixtures)
    if any(type(fixture) is not BenchmarkFixture for fixture in given or ()):
        raise TypeError("fixtures must hold BenchmarkFixture values")
    if type(seed) is not int or not 0 <= seed < 2**64:
        raise InputError(f"seed must be an unsigned 64-bit integer, not {seed!r}")
    if seconds is not None and not 0 < seconds <= 10**6:
        raise InputError(f"seconds must be above 0 and at most 1000000, not {seconds!r}")
    try:
        spec = read_spec(benchmark)
    except Fault as fault:
        return ConformanceReport("<invalid>", [fault.issue()])

    findings = Findings()
    subject = Subject(
        benchmark,
        spec,
        read_space(benchmark, spec, "observation", findings),
        read_space(benchmark, spec, "action", findings),
        _file_fixtures(benchmark, findings) if given is None else given,
        seed,
        findings,
        Budget(seconds, findings),
    )
    with OtherProcess(subject) as other_process, suppress(_Stopped):
        budget, before = subject.budget, monotonic()
        # Under prose, slow code is never called hung, so it gets all the time that there is.
        patience = _HUNG_SECONDS + budget.spare_seconds
        slow = _TOO_SLOW_SECONDS + budget.seconds
        with _stopping_a_hang(subject, patience if subject.action_space else max(patience, slow)):
            replayed = check_fixtures(subject)
        patience = patience if subject.action_space else slow
        with _stopping_a_hang(subject, patience + 2 * (monotonic() - before)):
            _run_stages(subject, replayed, other_process)
            check_parameters(subject, parameters)
    inconclusive = findings.ran_out and not findings.issues
    return ConformanceReport(spec.id, findings.issues, findings.unchecked, inconclusive)


def _file_fixtures(benchmark: Benchmark, findings: Findings) -> tuple[BenchmarkFixture, ...]:
    if not isinstance(benchmark, SchemaBenchmark):
        return ()
    if benchmark.contract.fixtures and not has_default_parameters(benchmark):
        findings.skip("The file's fixtures", "they are written for the default parameters")
        return ()
    try:
        return benchmark.file_fixtures()
    except ValueError as error:
        findings.add(Fault("fixture.invalid", f"a fixture of the benchmark file is wrong: {error}"))
        return ()


@contextmanager
def _stopping_a_hang(subject: Subject, patience: float) -> Iterator[None]:
    """End the check when a call does not return."""
    try:
        with subject.budget.watching(patience):
            yield
    except Stuck as stuck:
        cause = TimeoutError("stopped here").with_traceback(stuck.__traceback__)
        call = authors_call(stuck) or "the check"
        message = f"{call} was still running after {patience:.0f} seconds"
        fault = Fault("benchmark.hang", message, cause=cause)
        if subject.action_space:
            subject.findings.add(fault)
        else:
            subject.findings.doubt(fault, "it may only be slow")
        subject.findings.run_out("The remaining stages", "the check was stopped")
        raise _Stopped from None


def _run_stages(
    subject: Subject, replayed: Sequence[Playthrough], other_process: OtherProcess
) -> None:
    budget, planning = subject.budget, Planning(subject)
    check_task_files(subject)  # in full, so on nobody's clock
    budget.start()
    planning.check()

    budget.share_spare(0.45)
    played = explore(subject, planning.plans, replayed)
    examples = [*replayed, *played]
    check_illegal_actions(subject, examples)
    check_isolation(subject, examples)
    check_cleanup(subject, examples)
    check_drawing(subject, examples)
    FeedbackCheck(subject, planning.plans, played).check()
    check_first_observations(subject, planning.plans)
    check_drawn_tasks(subject, planning.plans, played)

    planning.check_nothing_opened()
    check_spec(subject, planning.plans)
    # Only the Environments of a benchmark file run in other processes by default.
    other_process.compare(planning.plans, played[0] if played and subject.contract else None)
