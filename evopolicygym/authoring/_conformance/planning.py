"""Whether `episodes` plans as it must."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from time import monotonic
from types import CodeType, FrameType
from typing import TypeAlias

from codegen.runtime import show
from evopolicygym._base.tracebacks import describe_error
from evopolicygym._episode.contract import DEFAULT_SPLITS
from evopolicygym._records import EpisodeSpec
from evopolicygym.authoring._conformance.blame import fault_of
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.subject import Subject

Plans: TypeAlias = dict[str, tuple[EpisodeSpec, ...]]

_COUNTS = (1, 3, 12)  # rising, as a Benchmark may be slow to plan or have few cases
_UNKNOWN_SPLIT = "no-such-split"


class Planning:
    """Makes a plan for each split, and remembers which code ran while it did."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._called: set[CodeType] = set()
        self.plans: Plans = {}

    def check(self) -> None:
        subject = self._subject
        for split in subject.contract.splits if subject.contract else DEFAULT_SPLITS:
            try:
                self._check_split(split)
            except Fault as fault:
                subject.findings.add(fault)
        self._check_disjoint()
        try:
            subject.benchmark.episodes(_UNKNOWN_SPLIT, seed=subject.seed, count=1)
        except ERRORS:
            return
        message = f"episodes() planned the unknown split {_UNKNOWN_SPLIT!r}"
        subject.findings.add(Fault("planning.unknown_split", message, "ValueError", "a plan"))

    def check_nothing_opened(self) -> None:
        """Call this last, once the classes of the Environments are known."""
        subject = self._subject
        openers = [(type(subject.benchmark), f"{verb}_environment") for verb in ("make", "create")]
        openers += [(kind, "__init__") for kind in subject.environment_types]
        for owner, name in openers:
            if getattr(getattr(owner, name, None), "__code__", None) in self._called:
                message = f"episodes() opened an Environment, through {owner.__name__}.{name}()"
                subject.findings.add(Fault("planning.opens_environment", message))

    def _check_split(self, split: str) -> None:
        subject, seconds_each = self._subject, 0.0
        for count in _COUNTS:
            what = f"Plans of {count} Episodes"
            if count > 1 and not subject.budget.affords(what, seconds=2 * count * seconds_each):
                return
            try:
                with self._watching():
                    plan = self._plan(split, subject.seed, count)
            except Fault as fault:
                if subject.contract and count > 1 and type(fault.cause) is ValueError:
                    return  # the split is smaller
                # A hand-written Benchmark does not say which splits and counts it has.
                if subject.contract or not isinstance(fault.cause, ValueError | LookupError):
                    raise
                what = f"{count} Episodes of" if count > 1 else "The split"
                subject.findings.skip(
                    f"{what} {split!r}", f"refused with {describe_error(fault.cause)}"
                )
                return
            self.plans[split] = plan
            before = monotonic()
            again = self._plan(split, subject.seed, count)
            seconds_each = (monotonic() - before) / count
            if again != plan:
                message = f"two calls of episodes({split!r}) with the same arguments differ"
                raise plans_differ("planning.nondeterministic", message, plan, again)

    def _plan(self, split: str, seed: int, count: int) -> tuple[EpisodeSpec, ...]:
        call = f"episodes({split!r}, seed={seed}, count={count})"
        try:
            plan = self._subject.benchmark.episodes(split, seed=seed, count=count)
        except ERRORS as error:
            raise fault_of(self._subject, error, "planning.error", call) from None
        if not isinstance(plan, Sequence) or any(type(each) is not EpisodeSpec for each in plan):
            expected = "a sequence of EpisodeSpec"
            raise Fault("planning.error", f"{call} must return {expected}", expected, show(plan))
        if len(plan) != count:
            message = f"{call} planned {len(plan)} Episodes"
            raise Fault("planning.count", message, str(count), str(len(plan)))
        return tuple(plan)

    def _check_disjoint(self) -> None:
        for (first, ours), (second, theirs) in combinations(self.plans.items(), 2):
            if shared := [episode for episode in ours if episode in theirs]:
                message = f"the splits {first!r} and {second!r} share an Episode"
                fault = Fault("planning.overlap", message, "disjoint splits", show(shared[0]))
                self._subject.findings.add(fault)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        # Watching calls needs no change to the Benchmark, which may be frozen or slotted.
        def note(frame: FrameType, event: str, argument: object) -> None:
            if event == "call":
                self._called.add(frame.f_code)

        if sys.getprofile() is not None:
            self._subject.findings.skip("Environments opened by planning", "a profiler is running")
            yield
            return
        sys.setprofile(note)
        try:
            yield
        finally:
            sys.setprofile(None)


def plans_differ(
    code: str, message: str, plan: Sequence[EpisodeSpec], other: Sequence[EpisodeSpec]
) -> Fault:
    pairs = zip(plan, other, strict=False)
    ours, theirs = next((pair for pair in pairs if pair[0] != pair[1]), (plan, other))
    return Fault(code, message, show(ours), show(theirs))
