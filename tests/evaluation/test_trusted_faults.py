"""Whatever the Benchmark or the Host does wrong is an EvaluationError, never a Policy's failure."""

import ctypes
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from evopolicygym._base import watchdog
from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, InvalidAction, Step
from evopolicygym.errors import EvaluationError, PlanningError
from tests.evaluation.support import Echo, descendants, run

in_thread_and_in_workers = pytest.mark.parametrize("workers", [None, 2])


def fault(benchmark, **keywords):
    with pytest.raises(EvaluationError) as caught:
        run(benchmark=benchmark, **keywords)
    return caught.value


def on_third(action):
    return lambda index: action() if index == 2 else None


def raising(error):
    def action():
        raise error

    return action


@in_thread_and_in_workers
@pytest.mark.parametrize("call", ["make", "reset", "step", "close"])
def test_an_exception_is_chained_and_the_finished_episodes_are_kept(call, workers):
    benchmark = Echo(**{call: on_third(raising(KeyError("a secret")))})
    error = fault(benchmark, episodes=6, workers=workers)
    assert call in str(error)
    assert "secret" not in str(error)
    assert (type(error.__cause__), error.__cause__.args) == (KeyError, ("a secret",))
    assert [episode.reward for episode in error.episodes] == [1.0, 1.0]
    if workers is None:
        assert benchmark.closed == ([0, 1] if call == "make" else [0, 1, 2])


def test_a_cause_that_cannot_be_pickled_still_says_what_happened():
    class Local(Exception):
        pass

    error = fault(Echo(step=lambda _: raising(Local("why"))()), workers=2)
    assert "Local: why" in str(error.__cause__)
    assert __file__ in error.__cause__.__notes__[0]


def test_a_failing_close_does_not_hide_the_first_fault():
    benchmark = Echo(step=lambda _: 1 / 0, close=lambda _: [][0])
    assert type(fault(benchmark).__cause__) is ZeroDivisionError


def test_a_failing_close_outranks_the_policys_failure():
    assert "close()" in str(fault(Echo(close=lambda _: [][0]), act="raise ValueError"))


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        ({"reset": lambda _: float("nan")}, "reset()"),
        ({"reset": lambda _: {1, 2}}, "reset()"),
        ({"reset": lambda _: raising(InvalidAction)()}, "reset()"),
        ({"step": lambda _: (0, 1.0, True)}, "step()"),
        ({"step": lambda _: sys.exit(0)}, "step()"),
        ({"step": lambda _: Step(0, 1.0, False)}, "not done after max_episode_steps"),
        ({"reset": lambda _: bytes(65 * 2**20)}, "the limit is 67,108,864"),
        ({"reset": lambda _: [0] * 2**21}, "more than 2,097,152 parts"),
        ({"reset": lambda _: eval("[" * 65 + "0" + "]" * 65)}, "nested more than 64"),
        ({"reset": lambda _: "\ud800"}, "lone surrogate"),
    ],
)
def test_a_bad_or_oversized_value_is_the_benchmarks_fault(hooks, expected):
    benchmark = Echo(**hooks)
    assert expected in str(fault(benchmark))
    assert benchmark.closed == [0]


def test_rewards_that_overflow_are_the_benchmarks_fault():
    steps = iter([Step(0, 1e308, False), Step(0, 1e308, True)])
    assert "rewards add up" in str(fault(Echo(steps=2, step=lambda _: next(steps))))


def test_an_observation_outside_a_schema_is_the_benchmarks_fault():
    benchmark = Echo(observation=2)
    space = {"$schema": "https://json-schema.org/draft/2020-12/schema", "enum": [0, 1]}
    benchmark.spec = BenchmarkSpec("id", "text", space, None, {}, 1, "score", "maximize")
    assert "observation_space" in str(fault(benchmark).__cause__)


@pytest.mark.parametrize(
    ("member", "replacement", "expected"),
    [
        ("spec", "text", "must give BenchmarkSpec"),
        ("episodes", lambda *_, **__: [], "asked for 1 and gave 0"),
        ("episodes", lambda *_, **__: [7], "must give EpisodeSpec"),
        ("episodes", lambda *_, **__: [EpisodeSpec(-1)], "failed in episodes()"),
        ("make_environment", lambda _: None, "must give an Environment"),
        ("feedback", lambda _: 1.0, "must give Feedback"),
        ("feedback", lambda _: 1 / 0, "failed in feedback()"),
    ],
)
def test_a_wrong_result_is_the_benchmarks_fault(member, replacement, expected):
    benchmark = Echo()
    setattr(benchmark, member, replacement)
    error = fault(benchmark)
    assert expected in str(error)
    assert type(error) is EvaluationError


def test_an_unknown_split_is_bad_input():
    assert type(fault(Echo(), split="other")) is PlanningError


def test_a_slow_simulator_costs_the_policy_nothing():
    slow = {name: lambda _: time.sleep(0.15) for name in ("make", "reset", "step")}
    assert run(benchmark=Echo(steps=2, **slow), timeout=0.1).episodes[0].status == "completed"


def test_a_slow_policy_is_no_hung_simulator():
    result = run("time.sleep(0.4)", environment_timeout_seconds=0.15)
    assert result.episodes[0].status == "completed"


@in_thread_and_in_workers
def test_a_hanging_simulator_is_stopped(workers):
    benchmark = Echo(step=on_third(lambda: time.sleep(60)))
    error = fault(benchmark, episodes=3, workers=workers, environment_timeout_seconds=0.3)
    assert "hung in step()" in str(error)
    assert type(error.__cause__) is TimeoutError
    assert len(error.episodes) == 2


def test_a_hanging_simulator_is_stopped_outside_the_main_thread():
    def spin(index):
        while True:
            time.sleep(0.001)

    with ThreadPoolExecutor() as pool:
        error = pool.submit(fault, Echo(reset=spin), environment_timeout_seconds=0.2).result()
    assert "hung in reset()" in str(error)


def test_a_worker_that_hangs_in_native_code_is_killed(monkeypatch):
    monkeypatch.setattr(watchdog, "_LAST_RESORT_SECONDS", 0.5)
    benchmark = Echo(step=lambda _: sum(range(10**15)))
    assert "hung" in str(fault(benchmark, workers=2, environment_timeout_seconds=0.2))


def test_a_simulator_that_crashes_takes_only_its_worker():
    error = fault(Echo(step=on_third(lambda: ctypes.string_at(0))), episodes=5, workers=2)
    assert "SIGSEGV" in str(error)
    assert len(error.episodes) == 2


def test_a_template_that_is_killed_is_not_blamed_on_the_policy():
    others = set(descendants(os.getpid()))

    def kill_template(index):
        template = next(pid for pid in descendants(os.getpid()) if pid not in others)
        os.kill(template, signal.SIGKILL)

    error = fault(Echo(steps=2, step=kill_template), act="time.sleep(0.05)", episodes=2)
    assert "the process that starts Policies has stopped" in str(error)
    assert error.episodes == ()
