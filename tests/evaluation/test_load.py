"""A Policy pays for its own CPU and its own sleep. Nobody pays for the wait for a core."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest

from evopolicygym._base import watchdog
from evopolicygym.errors import EvaluationError
from tests.evaluation.support import Echo, descendants, eventually, failure, run

BURN = """
import threading
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
"""


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


@contextmanager
def crowded_core(rivals=8):
    """This thread and all that it starts share one core with processes that spin."""
    everywhere = os.sched_getaffinity(0)
    spin = "import signal; signal.alarm(60); print(flush=True)\nwhile True: pass"
    os.sched_setaffinity(0, {min(everywhere)})
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, everywhere)
        command = [sys.executable, "-S", "-c", spin]
        for _ in range(rivals):
            rival = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
            stack.enter_context(rival)
            stack.callback(rival.kill)
            rival.stdout.readline()
        yield


def under_load(benchmark, *arguments, **keywords):
    with crowded_core():
        return run(*arguments, benchmark=benchmark, **keywords).episodes[0]


@pytest.mark.parametrize(
    "act",
    [
        "return 0",
        "time.sleep(0.0002)",
        "thread = threading.Thread(target=burn, args=[0.0005]); thread.start(); thread.join()",
    ],
)
def test_load_fails_no_good_policy(act):
    benchmark = Echo(steps=30, step=lambda _: burn(0.002))
    assert under_load(benchmark, act, BURN, timeout=0.1).failure is None


def test_a_host_that_waits_for_the_gil_costs_the_policy_nothing():
    done = threading.Event()
    hog = threading.Thread(target=lambda: all(not done.is_set() for _ in iter(int, 1)))
    try:
        benchmark = Echo(steps=30, reset=lambda _: hog.start())
        assert run("burn(0.0005)", BURN, benchmark, timeout=0.1).episodes[0].failure is None
    finally:
        done.set()
        hog.join()


def test_a_background_thread_is_charged_while_the_simulator_runs():
    top = BURN + "threading.Thread(target=burn, args=[60]).start()"
    spent = []

    def step(index):
        def is_stopped(pid):
            with open(f"/proc/{pid}/stat") as status:
                return status.read().rpartition(") ")[2][0] == "T"

        eventually(lambda: any(map(is_stopped, descendants(os.getpid()))))
        spent.append(index)

    summary = failure("return 0", top, Echo(steps=2, step=step), timeout=0.2)
    assert (summary.failure, summary.steps, spent) == ("timeout", 1, [0])


def test_the_cpu_of_threads_that_have_ended_counts():
    act = "thread = threading.Thread(target=burn, args=[0.02]); thread.start(); thread.join()"
    summary = failure(act, BURN, Echo(steps=100), timeout=0.1)
    assert summary.failure == "timeout"
    assert summary.steps <= 5


def test_steps_that_are_each_too_quick_to_look_at_add_up():
    summary = failure("burn(0.0002)", BURN, Echo(steps=5000), timeout=0.1)
    assert summary.failure == "timeout"


@pytest.mark.parametrize("every", [1, 20])
def test_short_sleeps_add_up(every):
    act = f"next(steps) % {every} or time.sleep(0.005)"
    top = "import itertools; steps = itertools.count()"
    summary = failure(act, top, Echo(steps=100 * every), timeout=0.1)
    assert summary.failure == "timeout"


def test_pauses_of_under_a_millisecond_add_up():
    summary = failure("time.sleep(0.0004)", "", Echo(steps=5000), timeout=0.3)
    assert summary.failure == "timeout"
    assert summary.steps < 2500  # their CPU alone would allow all 5,000


def test_load_hides_no_sleep():
    top = "naps = [0.2] * 4  # long enough for the Host to find it asleep"
    act = "time.sleep(naps.pop() if naps else 0.005)"
    # It takes 84 on an idle machine. A step whose queueing is in doubt is not charged.
    tries = (under_load(Echo(steps=400), act, top, timeout=1.2).steps for _ in range(3))
    assert any(70 <= steps <= 130 for steps in tries)


@pytest.mark.parametrize(
    "work",
    [
        "burn(0.001)",
        "thread = threading.Thread(target=burn, args=[0.001]); thread.start(); thread.join()",
        "pool.submit(burn, 0.001).result()",
    ],
)
def test_a_policy_that_has_slept_still_pays_nothing_for_load(work):
    top = BURN + "import concurrent.futures; pool = concurrent.futures.ThreadPoolExecutor(1)"
    top += "\nnaps = [0.03] * 5"
    act = f"time.sleep(naps.pop()) if naps else None\n{work}"
    assert under_load(Echo(steps=80), act, top, timeout=0.35).failure is None


def test_sleep_between_prints_is_charged():
    assert failure("while True: print(); time.sleep(0.003)", timeout=0.1).failure == "timeout"


def test_load_is_no_hung_simulator():
    benchmark = Echo(step=lambda _: burn(0.1))
    assert under_load(benchmark, environment_timeout_seconds=0.4).failure is None


def test_nor_is_it_when_the_simulator_holds_the_gil(monkeypatch):
    monkeypatch.setattr(watchdog, "_LAST_RESORT_SECONDS", 0.5)
    start = time.thread_time()
    sum(range(10**6))
    count = int(0.25 * 10**6 / (time.thread_time() - start))

    def step(index):
        with crowded_core():
            sum(range(count))

    result = run(benchmark=Echo(step=step), workers=2, environment_timeout_seconds=0.8)
    assert result.episodes[0].failure is None


def test_a_simulator_that_blocks_with_the_gil_is_still_killed(monkeypatch):
    monkeypatch.setattr(watchdog, "_LAST_RESORT_SECONDS", 0.2)
    benchmark = Echo(step=lambda _: ctypes.PyDLL(None).sleep(60))
    with pytest.raises(EvaluationError, match="hung"):
        run(benchmark=benchmark, workers=2, environment_timeout_seconds=0.2)
