"""Whether plans and replays are the same in another process, where strings hash differently.

The other process starts first, and imports the Benchmark's simulator while the check goes on.
It is the author's own code on both ends, so they exchange pickles.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from inspect import signature
from typing import IO, Self

from evopolicygym._base.tracebacks import describe_error
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.rules import Rules
from evopolicygym._records import EpisodeSpec, Step, Transition
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.planning import Plans, plans_differ
from evopolicygym.authoring._conformance.playthrough import History
from evopolicygym.authoring._conformance.replay import require_same
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.benchmark import Benchmark
from evopolicygym.policy import PolicyValue

_WHAT = "Determinism in another process"
_NESTED = "EVOPOLICYGYM_CHECKING"  # a module that checks itself on import must not do so forever
_STEPS = 32
# Stdout is set aside before any of the author's code can print to it.
_BOOTSTRAP = f"""
import os, sys
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path[:] = sys.argv[3:]
from {__name__} import serve
serve(*sys.argv[1:3], sys.stdin.buffer, answers)
os._exit(0)
"""


class OtherProcess:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._process: subprocess.Popen[bytes] | None = None
        self._pickled = b""

    def __enter__(self) -> Self:
        subject = self._subject
        kind = type(subject.benchmark)
        if kind.__module__ == "__main__" or _NESTED in os.environ:
            subject.findings.skip(_WHAT, "the Benchmark's class is not in an importable module")
            return self
        try:
            # Building it anew also shows what the constructor draws by chance.
            rebuilt = not signature(kind).parameters
            self._pickled = pickle.dumps(kind if rebuilt else subject.benchmark)
        except ERRORS as error:
            subject.findings.skip(_WHAT, f"the Benchmark does not pickle ({describe_error(error)})")
            return self
        source = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
        self._process = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, kind.__module__, source, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONHASHSEED": hash_seed, _NESTED: "1"},
        )
        return self

    def __exit__(self, *details: object) -> None:
        if self._process is not None:
            with self._process:
                self._process.kill()

    def compare(self, plans: Plans, played: History | None) -> None:
        subject, findings = self._subject, self._subject.findings
        if self._process is None:
            return
        counts = {split: len(plan) for split, plan in plans.items()}
        replay = played and (played.episode, played.actions[:_STEPS])
        question = pickle.dumps((self._pickled, subject.seed, counts, replay))
        subject.budget.note_progress(is_waiting=True)
        try:
            output, _ = self._process.communicate(question, max(subject.budget.left, 0.1))
        except subprocess.TimeoutExpired:
            subject.budget.give_up(_WHAT)
            return
        answer = pickle.loads(output) if output else "it ended without an answer"
        if isinstance(answer, str):
            findings.skip(_WHAT, f"the Benchmark did not run there ({answer})")
            return
        other_plans, initial, transitions = answer
        hint = "in another process (does it use hash(), the order of a set, or unseeded chance?)"
        for split, plan in plans.items():
            if other_plans[split] != plan and not findings.has("planning.nondeterministic"):
                message = f"episodes({split!r}) differs {hint}"
                findings.add(
                    plans_differ("planning.process_dependent", message, plan, other_plans[split])
                )
        if played and not findings.has("environment.nondeterministic"):
            try:
                there = History(played.episode, initial, transitions)
                require_same(played, there, "environment.process_dependent", hint)
            except Fault as fault:
                findings.add(fault)


def serve(module: str, source: str, questions: IO[bytes], answers: IO[bytes]) -> None:
    """The other process's whole job."""
    try:
        _load(module, source)
        pickled, seed, counts, replay = pickle.load(questions)
        benchmark = pickle.loads(pickled)
        if isinstance(benchmark, type):
            benchmark = benchmark()
        plans = {
            split: tuple(benchmark.episodes(split, seed=seed, count=count))
            for split, count in counts.items()
        }
        answer = pickle.dumps((plans, *(_replay(benchmark, *replay) if replay else (None, []))))
    except ERRORS as error:
        answer = pickle.dumps(describe_error(error))
    answers.write(answer)
    answers.close()


def _load(name: str, source: str) -> None:
    try:
        import_module(name)
    except ModuleNotFoundError:
        # pytest loads test modules from their files, under names that cannot be imported.
        spec = spec_from_file_location(name, source)
        if spec is None or spec.loader is None:
            raise
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)


def _replay(
    benchmark: Benchmark, episode: EpisodeSpec, actions: list[PolicyValue]
) -> tuple[PolicyValue, list[Transition]]:
    transitions = []
    with Episode(Rules(benchmark, timeout_seconds=None), episode) as play:
        initial = play.reset()
        with suppress(*ERRORS):  # an Episode that went another way may not take the later actions
            for action in actions:
                if isinstance(step := play.step(action), Step):
                    transitions.append(Transition(action, step))
    return initial, transitions
