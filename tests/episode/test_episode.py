"""The Episode, stepped by hand."""

import json
import math
import random
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy
import pytest

from codegen import compile_space
from evopolicygym import Episode, EvaluationConfig, evaluate
from evopolicygym.authoring import (
    Contract,
    EpisodeSpec,
    SchemaBenchmark,
    Step,
    TraceLimits,
    check_benchmark,
)
from evopolicygym.episode import LifecycleError, Refusal, Rules, Sink
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import TensorValue
from tests.evaluation.support import FIRST_SEED, Echo, program

SPEC = EpisodeSpec(FIRST_SEED)


class Filed(SchemaBenchmark):
    """Shows `observe(n)` after n steps, for which it pays `reward(n)`, until its horizon."""

    contract = Contract(
        id="test/Filed/v1",
        name="Filed",
        description="Shows what it is told to.",
        max_episode_steps=3,
        primary_metric="mean_return",
        score_direction="maximize",
        failure_return=-7.0,
        public_module="",
        parameters=compile_space({"type": "object"}),
        observation=compile_space({"type": ["integer", "string", "array", "object"]}),
        action=compile_space({"enum": [0, 1]}),
    )

    def __init__(self, steps=3, observe=int, reward=float):
        super().__init__({})
        self.steps, self.observe, self.reward = steps, observe, reward

    def horizon(self):
        return self.steps

    def create_environment(self, seed, scenario):
        return Showing(self)


class Showing:
    def __init__(self, benchmark):
        self.benchmark, self.taken, self.closed = benchmark, 0, 0

    def reset(self):
        return self.benchmark.observe(0)

    def step(self, action):
        self.taken += 1
        return Step(self.benchmark.observe(self.taken), self.benchmark.reward(self.taken), False)

    def close(self):
        self.closed += 1


class Log(Sink):
    def __init__(self):
        self.calls = []

    def begin(self, episode, policy_seed, observation):
        self.calls.append(("begin", observation))

    def step(self, action, step):
        self.calls.append(("step", step.observation))

    def refusal(self, refusal):
        self.calls.append(("refusal", refusal.action))

    def end(self, result):
        self.calls.append(("end", result.score))


def started(benchmark, **options):
    episode = Episode(benchmark, SPEC, **options)
    episode.reset()
    return episode


def played(benchmark, **options):
    episode = started(benchmark, **options)
    while not episode.done:
        episode.step(0)
    return episode.finish()


def test_a_files_episode_is_truncated_at_its_horizon_and_scored():
    log = Log()
    result = played(Filed(), sinks=[log])
    assert (result.score, result.outcome.ending_reason, result.record) == (6.0, "timeout", None)
    assert log.calls == [("begin", 0), ("step", 1), ("step", 2), ("step", 3), ("end", 6.0)]


@pytest.mark.parametrize(
    "calls", ["s", "f", "u", "x", "rr", "rssss", "rxs", "rux", "rfs", "rcf", "cr"]
)
def test_a_call_out_of_order_is_refused(calls):
    episode = Episode(Filed(), SPEC)
    methods = {
        "r": episode.reset,
        "s": partial(episode.step, 0),
        "u": partial(episode.refuse, "text", "no JSON"),
        "x": partial(episode.fail, "timeout"),
        "f": episode.finish,
        "c": episode.close,
    }
    for call in calls[:-1]:
        methods[call]()
    with pytest.raises(LifecycleError, match="cannot be called"):
        methods[calls[-1]]()
    episode.close()
    episode.close()
    assert episode.environment is None or episode.environment.closed == 1


@pytest.mark.parametrize(
    ("end", "failure", "detail", "evidence"),
    [
        (lambda e: e.step(2), "invalid_action", "The action 2 was refused at step 1", 2),
        (lambda e: e.refuse("{oops", "no JSON"), "invalid_action", "step 1: no JSON", "{oops"),
        (lambda e: e.step({0}), "protocol_error", "set is not a PolicyValue", "{0}"),
        (lambda e: e.fail("timeout", "Too slow."), "timeout", "Too slow.", None),
        (lambda e: None, "protocol_error", "abandoned", None),
    ],
)
def test_every_failure_counts_for_the_failure_return(end, failure, detail, evidence):
    episode = started(Filed(), keep_record=True)
    assert episode.step(numpy.int64(1)) == Step(1, 1.0, False)
    refusal = end(episode)
    result = episode.finish()
    assert (result.score, result.summary.failure, result.record.steps) == (-7.0, failure, 1)
    assert detail in result.detail
    assert result.refusal == refusal
    assert (refusal and refusal.action) == evidence
    assert episode.finish() is result


def test_a_forgiving_episode_goes_on_and_its_sinks_keep_the_evidence():
    log = Log()
    episode = started(Filed(steps=1), sinks=[log], forgiving=True)
    assert isinstance(episode.step("left"), Refusal)
    assert episode.step(0).truncated
    assert episode.score() == 1.0
    assert log.calls[1:] == [("refusal", "left"), ("step", 1), ("end", 1.0)]


def test_an_episode_that_was_cut_has_no_score():
    episode = started(Filed(), keep_record=True)
    episode.step(0)
    episode.cut("out_of_tokens")
    result = episode.finish()
    assert (result.score, result.outcome.failure, result.cut) == (None, None, "out_of_tokens")
    assert result.record.transitions[-1].step.ending_reason == "out_of_tokens"
    with pytest.raises(LifecycleError):
        episode.score()


def test_all_but_a_benchmarks_own_feedback_get_their_own_copy_with_sorted_keys():
    benchmark = Echo(observation={"b": ({"z": 0, "y": 1},), "a": []})
    seen = []
    benchmark.feedback = lambda records: seen.extend(records) or Echo().feedback(records)
    episode = Episode(benchmark, SPEC, keep_record=True)
    first = episode.reset()
    step = episode.step({"y": 0, "x": 1})
    assert repr(first) == repr(step.observation) == "{'a': [], 'b': ({'y': 1, 'z': 0},)}"
    first["a"].append(1)
    step.observation["a"].append(1)
    [transition] = episode.finish().record.transitions
    assert repr(transition.step.observation) == "{'a': [], 'b': ({'y': 1, 'z': 0},)}"
    assert list(transition.action) == ["x", "y"]
    assert episode.score() == 1.0
    assert repr(seen[0].initial_observation) == repr(benchmark.observation)


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("benchmark", "call", "rule"),
    [
        (Echo(make=lambda _: 1 / 0), "make_environment()", "exception"),
        (Echo(reset=lambda _: {1}), "reset()", "policy_value"),
        (Echo(step=lambda _: (0, 1.0, True)), "step()", "step_type"),
        (Echo(step=lambda _: Step(0, 1.0, False)), "step()", "horizon"),
        (Echo(close=lambda _: 1 / 0), "close()", "exception"),
        (Echo(step=lambda _: time.sleep(60)), "step()", "hang"),
        (Filed(observe=lambda n: n or 0.5), "reset()", "observation_space"),
        (Filed(observe=lambda n: n and 0.5), "step()", "observation_space"),
        (Filed(observe=lambda n: nested(62 + n)), "step()", "limit"),
        (Filed(steps=2000, reward=lambda n: 1e308), "step()", "rewards"),
    ],
)
def test_a_fault_names_the_call_and_the_rule(benchmark, call, rule):
    log = Log()
    with pytest.raises(EvaluationError) as caught:
        played(Rules(benchmark, timeout_seconds=0.2 if rule == "hang" else 60), sinks=[log])
    assert (caught.value.call, caught.value.rule) == (call, rule)
    assert "end" not in dict(log.calls)
    if isinstance(benchmark, Echo):
        assert benchmark.closed == ([] if call == "make_environment()" else [0])


def test_a_picture_as_nested_lists_is_within_the_limits():
    picture = [[[0, 1, 2] for _ in range(256)] for _ in range(256)]
    benchmark = Echo(observation=picture)
    result = evaluate(program("return observation"), benchmark)
    assert result.feedback.content == [[picture]]
    assert started(benchmark).step(picture).observation == picture


def test_what_is_past_a_limit_does_not_pass_the_check():
    report = check_benchmark(Filed(observe=lambda _: nested(65)), fixtures=())
    assert any("nested more than 64" in issue.message for issue in report.issues)


def test_a_tensor_is_one_part_at_any_depth():
    tensor = TensorValue("uint8", (1,) * 8, b"\0")
    value = tensor
    for _ in range(64):
        value = [value]
    assert Episode(Echo(observation=value), SPEC).reset() == value


def test_a_long_return_is_rounded_once():
    chance = random.Random(0)
    rewards = [chance.uniform(-1, 1) * 10 ** chance.randrange(-20, 20) for _ in range(5001)]
    result = played(Filed(steps=5000, reward=rewards.__getitem__))
    assert result.score == math.fsum(rewards[1:])


def test_an_evaluations_memory_is_flat_in_an_episodes_length():
    def peak(steps):
        benchmark = Filed(steps, lambda n: f"{n:20000}")
        tracemalloc.start()
        try:
            evaluate(program(), benchmark, config=EvaluationConfig(workers=1))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = peak(200)
    assert peak(2000) < 1.5 * short


@pytest.mark.parametrize("seed", range(12))
def test_a_streamed_trace_has_the_start_and_the_end_that_fit(seed):
    chance = random.Random(seed)
    steps = chance.choice([1, 5, 70, 700])
    texts = ["x" * chance.choice([0, 0, 30, 900]) for _ in range(steps + 1)]
    benchmark = Filed(steps, texts.__getitem__)
    record = played(benchmark, keep_record=True).record

    def trace(**limits):
        benchmark.trace_limits = TraceLimits(episodes=1, **limits)
        return benchmark.feedback([record]).artifacts[0].content.splitlines(keepends=True)

    def fitting(lines, room):
        return [line for n, line in enumerate(lines) if sum(map(len, lines[: n + 1])) <= room]

    whole = trace(bytes_per_episode=2**22)[1:]
    assert [json.loads(line)["observation"] for line in whole] == texts
    size, first, last = chance.choice([512, 9000]), *chance.choices([None, None, 0, 3], k=2)
    header, *lines = trace(bytes_per_episode=size, first_steps=first, last_steps=last)
    tail = fitting(whole[::-1][: None if last is None else last + 1], (size - 512) // 4)
    head = fitting(whole[: len(whole) - len(tail)][:first], size - 512 - sum(map(len, tail)))
    assert lines == head + tail[::-1]
    assert json.loads(header)["omitted_lines"] == steps + 1 - len(lines)


def test_one_thread_watches_a_thousand_episodes_and_stops_only_the_one_that_hangs():
    def spin(index):
        while index == 500:
            time.sleep(0.001)

    def step(episode):
        try:
            return episode.step(0).terminated and episode.finish().outcome.reward
        except EvaluationError as error:
            return error.rule

    rules, threads = Rules(Echo(step=spin), timeout_seconds=0.5), threading.active_count()
    episodes = [Episode(rules, EpisodeSpec(FIRST_SEED + index)) for index in range(1000)]
    for episode in episodes:
        episode.reset()
    assert threading.active_count() <= threads + 1
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(step, episodes)) == [1.0] * 500 + ["hang"] + [1.0] * 499


class Written(Log):
    def __init__(self, folder, index):
        super().__init__()
        self.path = folder / str(index)

    def end(self, result):
        self.path.write_text(json.dumps([self.calls, result.detail]))


@pytest.mark.parametrize("workers", [1, 2])
def test_an_evaluations_sinks_run_where_the_episodes_do(tmp_path, workers):
    config = EvaluationConfig(episodes=3, workers=workers)
    sink = partial(Written, tmp_path)
    result = evaluate(program("return 5 * observation"), Filed(), config=config, sink=sink)
    for index, summary in enumerate(result.episodes):
        calls, detail = json.loads((tmp_path / str(index)).read_text())
        assert (calls, detail) == ([["begin", 0], ["step", 1], ["refusal", 5]], summary.detail)
    assert result.feedback.score == -7.0


def test_default_feedback_is_the_same_streamed_or_from_records():
    records, benchmark = [], Filed(300, lambda n: {"n": n, "a": "x" * 2000})
    config = EvaluationConfig(episodes=10, workers=2)
    result = evaluate(program(), benchmark, config=config, on_record=records.append)
    assert result.feedback == benchmark.feedback(records)
