"""Evaluation in a caller that has other threads."""

import ctypes
import decimal
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from evopolicygym import EvaluationConfig
from evopolicygym.authoring import Step
from evopolicygym.evaluation import Evaluator
from tests.evaluation.support import Echo, program, run

GUARDED = """
import os, sys, threading
import guarded_settings
from tests.evaluation.support import Echo

LOCK = threading.Lock()
BONUS = 0

def reset(index):
    with LOCK:
        return [os.getpid(), BONUS + (sys.registered if index == 1 else 0)]

def late(index):
    return guarded_settings.level() if index == 3 else 0

class Guarded(Echo):
    pass
"""


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    """A Benchmark whose Environments take a lock, and show their process and a global."""
    (tmp_path / "guarded.py").write_text(GUARDED)
    (tmp_path / "guarded_settings.py").write_text("LEVEL = 1\ndef level(): return LEVEL * 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("guarded")
    del sys.modules["guarded"], sys.modules["guarded_settings"]


@contextmanager
def other_thread(lock=None):
    holding, done = threading.Event(), threading.Event()

    def hold():
        with lock or threading.Lock():
            holding.set()
            done.wait()

    (thread := threading.Thread(target=hold)).start()
    holding.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def observed(benchmark):
    result = run("return observation", benchmark=benchmark, workers=2)
    return result.feedback.content[0][0]


@pytest.mark.parametrize("workers", [1, 2])
def test_threads_that_share_an_evaluator_get_their_own_scores(workers):
    config = EvaluationConfig(episodes=10, workers=workers)
    with Evaluator(Echo(steps=5), config=config) as evaluator, ThreadPoolExecutor(3) as pool:
        results = pool.map(evaluator.evaluate, [program(f"return {n}") for n in range(6)])
        assert [each.feedback.content for each in results] == [[[n] * 5] * 10 for n in range(6)]


def test_a_callback_cannot_start_a_second_evaluation():
    with Evaluator(Echo()) as evaluator:
        with pytest.raises(RuntimeError, match="callbacks"):
            evaluator.evaluate(program(), on_summary=lambda _: evaluator.evaluate(program()))
        assert evaluator.evaluate(program()).feedback.score == 1


def test_workers_play_while_a_thread_holds_a_lock(guarded):
    with other_thread(guarded.LOCK):
        pid, _ = observed(guarded.Guarded(reset=guarded.reset))
    assert pid != os.getpid()


def test_a_thread_that_python_does_not_know_rules_a_fork_out(tmp_path):
    libc, thread, gate = ctypes.CDLL(None), ctypes.c_ulong(), ctypes.create_string_buffer(64)
    benchmark = Echo(reset=lambda _: (tmp_path / str("pytest" in sys.modules)).touch())
    libc.sem_init(gate, 0, 0)
    libc.pthread_create(ctypes.byref(thread), None, libc.sem_wait, gate)
    try:
        observed(benchmark)
        assert (tmp_path / "False").exists()
    finally:
        libc.sem_post(gate)
        libc.pthread_join(thread, None)


def test_the_host_plays_what_a_new_interpreter_would_play_otherwise(guarded):
    guarded.BONUS = 7
    with other_thread():
        assert observed(guarded.Guarded(reset=guarded.reset)) == [os.getpid(), 7]


@pytest.mark.parametrize(("change", "level"), [("set", 5), ("edit", 1)])
def test_a_module_beside_the_benchmark_counts_as_the_caller_has_it(
    guarded, tmp_path, change, level
):
    if change == "set":
        guarded.guarded_settings.LEVEL = 5
    else:
        (tmp_path / "guarded_settings.py").write_text("LEVEL = 1\ndef level(): return LEVEL * 77\n")
    with other_thread():
        result = run(
            "return observation", "", guarded.Guarded(reset=guarded.late), workers=2, episodes=4
        )
    assert result.feedback.content == [[0], [0], [0], [level]]


def test_a_setting_in_a_library_counts_as_the_caller_has_it():
    benchmark = Echo(step=lambda _: Step(0, decimal.getcontext().prec, True))
    with other_thread(), decimal.localcontext(prec=5):
        assert run(benchmark=benchmark, workers=2, episodes=4).feedback.score == 5


def test_new_interpreters_that_agree_with_the_host_do_the_playing(tmp_path):
    benchmark = Echo(steps=3, reset=lambda index: (tmp_path / f"{os.getpid()}-{index}").touch())
    with other_thread():
        assert run(benchmark=benchmark, workers=2, episodes=4).feedback.score == 3
    assert [path.name for path in tmp_path.glob(f"{os.getpid()}-*")] == [f"{os.getpid()}-0"]


def test_workers_play_what_needs_a_main_thread():
    benchmark = Echo(reset=lambda _: int(signal.signal(signal.SIGUSR1, signal.SIG_IGN)))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run, benchmark=benchmark, workers=2).result().feedback.score == 1


def test_the_host_plays_what_only_it_can_open(guarded, monkeypatch):
    monkeypatch.setattr(sys, "registered", 3, raising=False)
    with other_thread():
        assert observed(guarded.Guarded(reset=lambda _: guarded.reset(1))) == [os.getpid(), 3]


def test_the_host_plays_what_cannot_be_pickled():
    benchmark = Echo(reset=lambda _: os.getpid())
    benchmark.lock = threading.Lock()
    with other_thread():
        assert observed(benchmark) == os.getpid()
