"""What an evaluation gives, and that it gives the same every time."""

import os
import random
import subprocess
import sys
import threading
import time
import tracemalloc
from collections import Counter
from pathlib import Path

import attrs
import pytest
from cartpole import CartPoleBenchmark, baseline_program

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym._sandbox import linux
from evopolicygym.authoring import EpisodeRecord, EpisodeSpec, RewardParts, Step, Transition
from evopolicygym.errors import EvaluationError
from evopolicygym.evaluation import Evaluator
from evopolicygym.execution import ProcessExecution
from evopolicygym.policy import TensorValue
from tests.evaluation.support import (
    FIRST_SEED,
    Echo,
    answer,
    descendants,
    program,
    program_of,
    run,
    source,
)
from tests.test_values import random_value

RANDOM = program(
    """
    return [
        random.random(),
        random.Random().random(),
        numpy.random.rand(),
        numpy.random.default_rng().random(),
        list({"red", "green", "blue", "cyan", "black"}),
    ]
    """,
    "import random, numpy",
)


def test_results_are_the_same_for_any_number_of_workers_and_on_repeats():
    results = [run(RANDOM, episodes=7, workers=workers) for workers in (None, 1, 2, 3)]
    assert len({repr(result) for result in results}) == 1
    draws = [number for [action] in results[0].feedback.content for number in action[:4]]
    assert len(set(draws)) == len(draws)
    assert run(RANDOM, seed=1).feedback.content[0] != results[0].feedback.content[0]


def test_spawned_workers_and_policies_give_the_same_results():
    spawned = run(
        RANDOM, execution=ProcessExecution.unsafe(start_method="spawn"), episodes=2, workers=2
    )
    assert not spawned.confinement.confined
    assert spawned.feedback == run(RANDOM, episodes=2).feedback


def test_numpy_is_seeded_when_it_is_imported_on_the_sly():
    act = "return __import__('num' + 'py').random.rand()"
    first, second = (run(act, episodes=2).feedback.content for _ in range(2))
    assert first == second
    assert first[0] != first[1]


def test_the_order_of_a_set_of_objects_repeats():
    with linux.fixed_addresses():
        is_random = not int(Path("/proc/thread-self/personality").read_text(), 16) & 0x40000
    if is_random:
        pytest.skip("address randomization cannot be turned off here")
    act = """
        things = [Thing(n) for n in range(40)]
        return [[thing.n for thing in set(things)], [n for _, n in {(None, n) for n in range(9)}]]
    """
    top = "class Thing:\n    def __init__(self, n): self.n = n"
    contents = [run(act, top, episodes=8, workers=n).feedback.content for n in (1, 1, 2, 3)]
    answers = [actions[0] for content in contents for actions in content]
    assert len(answers) == 32
    # None hashes by its address before Python 3.12, and that never moves.
    assert all(with_none == answers[0][1] for _, with_none in answers)
    # A new object's address moves by a block in about one Episode of a thousand.
    assert max(Counter(tuple(things) for things, _ in answers).values()) >= 30


def test_the_context_has_the_public_facts_and_the_policys_seed():
    act = """
        c = self.context
        return [c.observation_space, c.action_space, list(c.metadata.items()),
                dict(c.environment_parameters), c.policy_seed]
    """
    assert answer(act, seed=42) == [
        "anything",
        "anything",
        [("a", b"x"), ("b", (1,))],
        {"steps": 1},
        18127874498103794379,
    ]


def test_every_carrier_crosses_unchanged_and_keys_arrive_sorted():
    def sort_keys(value):
        if isinstance(value, dict):
            return {key: sort_keys(value[key]) for key in sorted(value, key=str.encode)}
        return type(value)(map(sort_keys, value)) if isinstance(value, list | tuple) else value

    generator = random.Random(0)
    values = [[random_value(generator)] for _ in range(200)]
    observations = iter([*values[1:], None])
    benchmark = Echo(
        steps=200,
        observation=values[0],
        step=lambda _: Step(value := next(observations), 0, value is None),
    )
    [actions] = run("return observation, ascii(observation)", benchmark=benchmark).feedback.content
    expected = [(value, ascii(value)) for value in sort_keys(values)]
    assert ascii(actions) == ascii(expected)


@pytest.mark.parametrize("workers", [1, 2])
def test_callbacks_get_whole_records_in_order(workers):
    step = Step((1, TensorValue("uint8", (1,), b"\7")), 2, True, False, [1], RewardParts(2), "won")
    benchmark = Echo(step=lambda index: time.sleep(0.05 * (index == 0)) or step)
    records, summaries = [], []
    result = evaluate(
        program("return [self.context.policy_seed]"),
        benchmark,
        config=EvaluationConfig(episodes=5, workers=workers),
        on_record=records.append,
        on_summary=summaries.append,
    )
    seeds = [action for [[action]] in result.feedback.content]
    assert records == [
        EpisodeRecord(EpisodeSpec(FIRST_SEED + i, "hidden-scenario"), s, 0, [Transition([s], step)])
        for i, s in enumerate(seeds)
    ]
    assert tuple(summaries) == result.episodes


def test_an_environment_cannot_change_the_recorded_action():
    class Greedy(Echo):
        def make_environment(self, episode):
            environment = super().make_environment(episode)
            environment.step = lambda action: action.clear() or Step(0, 0, True)
            return environment

    assert answer("return [1]", benchmark=Greedy()) == [1]


def test_a_hand_written_benchmark_runs_in_the_calling_thread_unless_told_otherwise():
    def where(index):
        return [os.getpid(), threading.get_ident()]

    assert answer("return observation", benchmark=Echo(reset=where)) == where(0)
    assert answer("return observation", benchmark=Echo(reset=where), workers=2) != where(0)


def test_a_program_imports_and_reads_its_own_files_before_any_others():
    files = {
        "policy.py": source("return [random.OWN, open('data/w.txt').read()]", "import random"),
        "random.py": "OWN = 1",
        "data/w.txt": "weights",
        "broken.py": "never imported (",
    }
    assert answer(program_of(files)) == [1, "weights"]


def test_an_unconfined_policy_gets_a_fresh_copy_of_its_program():
    act = "seen = os.path.exists('note'); open('note', 'w').close(); return seen"
    result = run(act, execution=ProcessExecution.unsafe(), episodes=2)
    assert result.feedback.content == [[False], [False]]


@pytest.mark.parametrize("workers", [1, 2])
def test_an_evaluator_stays_warm_across_programs_and_recovers_from_a_fault(workers):
    benchmark = Echo(step=lambda index: 1 / 0 if index == 9 else None)
    plan = [(EpisodeSpec(FIRST_SEED), 5)]
    act = "return [os.getppid(), self.context.policy_seed, helper.N]"
    first, second = (
        program_of({"policy.py": source(act, "import helper"), "helper.py": f"N = {n}"})
        for n in (1, 2)
    )
    with Evaluator(benchmark, config=EvaluationConfig(workers=workers)) as evaluator:
        [[[template, *rest]]] = evaluator.evaluate(first, plan).feedback.content
        assert rest == [5, 1]
        assert evaluator.evaluate(second, plan).feedback.content == [[[template, 5, 2]]]
        with pytest.raises(EvaluationError):
            evaluator.evaluate(first, [(EpisodeSpec(FIRST_SEED + 9), 0)])
        assert evaluator.evaluate(first, plan).feedback.content[0][0][1:] == [5, 1]


@pytest.mark.parametrize("workers", [1, 2])
def test_the_host_is_left_as_it_was_found(workers):
    def state():
        descriptors = sorted(os.listdir("/proc/self/fd"))
        return descendants(os.getpid()), descriptors, os.sched_getaffinity(0), threading.enumerate()

    before = state()
    run(benchmark=Echo(steps=3000), episodes=2, workers=workers)
    assert state() == before


def test_a_generated_benchmark_scores_failures_and_gives_each_episodes_score():
    benchmark = CartPoleBenchmark()
    act = "return 0 if self.context.policy_seed % 2 else 2"
    result = run(act, benchmark=benchmark, episodes=6)
    assert {episode.failure for episode in result.episodes} == {None, "invalid_action"}
    assert result.episode_scores == tuple(
        benchmark.failure_return() if episode.failure else episode.reward
        for episode in result.episodes
    )
    records = []
    config = EvaluationConfig(episodes=6, workers=1)
    assert evaluate(program(act), benchmark, config=config, on_record=records.append) == result
    assert (
        benchmark.feedback(records)
        == evaluate(program(act), benchmark, config=config, replay=False).feedback
    )


def test_no_episode_scores_are_given_for_a_score_that_is_not_their_mean():
    benchmark = Echo()
    assert run(benchmark=benchmark, episodes=2).episode_scores == (1.0, 1.0)
    benchmark.feedback = lambda records: attrs.evolve(Echo().feedback(records), score=7)
    assert run(benchmark=benchmark, episodes=2).episode_scores == ()


def test_default_feedback_keeps_no_records():
    benchmark, baseline, sizes = CartPoleBenchmark(), baseline_program(), []

    def measure(summary):
        if len(sizes) == 8:  # the traced Episodes are over
            tracemalloc.start()
        sizes.append(tracemalloc.get_traced_memory()[0])

    try:
        config = EvaluationConfig(episodes=20, workers=1)
        evaluate(baseline, benchmark, config=config, on_summary=measure)
    finally:
        tracemalloc.stop()
    assert sizes[-1] - sizes[10] < 100_000  # nine records would take over a megabyte


def test_a_policy_is_not_charged_for_waiting_for_a_core():
    act = """
        while time.process_time() < 0.2: pass
    """
    core = min(os.sched_getaffinity(0))
    rivals = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
        for _ in range(3)
    ]
    everywhere = os.sched_getaffinity(0)
    try:
        for pid in (0, *(rival.pid for rival in rivals)):
            os.sched_setaffinity(pid, {core})
        assert run(act, timeout=0.4).episodes[0].failure is None
    finally:
        os.sched_setaffinity(0, everywhere)
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize(
    "wrong",
    [{"program": "."}, {"benchmark": 1}, {"benchmark": Echo}, {"execution": 1}, {"config": {}}],
)
def test_an_argument_of_the_wrong_type_is_a_type_error(wrong):
    with pytest.raises(TypeError, match=next(iter(wrong))):
        evaluate(**{"program": program(), "benchmark": Echo(), **wrong})


def test_process_execution_has_no_public_constructor():
    with pytest.raises(TypeError, match="unsafe"):
        ProcessExecution()
