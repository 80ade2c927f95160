"""Replay, and the stage that is measured with it."""

import random
import sys

import attrs
import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym.errors import BenchmarkLookupError, EvaluationError, InputError
from evopolicygym.trajectory import Difference, measure_stage, replay, to_record
from tests.trajectory.samples import CARRIERS, SOLVE, Showcase, plain, played


@pytest.mark.parametrize("actions", [SOLVE, ["lookup"], ["lookup"] * 9, ["submit:4"], ["rm"]])
def test_every_ending_replays_on_the_installed_benchmark(actions):
    assert replay(played(actions, max_steps=3)) is None


def test_the_first_step_that_differs_is_named():
    record = to_record(played(["lookup", *SOLVE]))
    record["transitions"][2]["observation"] = "other"
    record["transitions"][1]["reward_components"]["cost"] = 0

    assert replay(record) == Difference(1, "reward_components/cost", 0.0, 0.05)


@pytest.mark.parametrize(
    ("edit", "step", "field"),
    [
        (lambda record: record["transitions"].pop(0), 0, "observation"),
        (lambda record: record["transitions"].pop(), 1, "action"),
        (lambda record: record["transitions"].append(record["transitions"][0]), 2, "action"),
        (lambda record: record["transitions"][1].update(action=4), 1, "action"),
        (lambda record: record["episode"].update(scenario=5), 0, "observation"),
        (lambda record: record.update(initial_state="set"), None, "initial_state"),
    ],
)
def test_an_edit_is_found(edit, step, field):
    record = to_record(played())
    edit(record)
    difference = replay(record)

    assert (difference.step_index, difference.field) == (step, field)


def test_values_are_compared_with_their_types_but_not_their_order():
    assert replay(Showcase(*CARRIERS).sample(), Showcase(*CARRIERS)) is None
    assert replay(Showcase(0, {"a": 1, "b": 2}).sample(), Showcase(0, {"b": 2, "a": 1})) is None
    assert replay(Showcase(0, [1]).sample(), Showcase(0, [True])).step_index == 0


def test_a_fault_of_the_benchmark_is_no_difference():
    with pytest.raises(EvaluationError, match=r"step\(\)"):
        replay(Showcase(0, 1).sample(), Showcase(0))


def test_a_module_that_a_record_names_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "named_by_data.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    record = to_record(played())
    record["benchmark"]["package"] = "named_by_data"

    with pytest.raises(BenchmarkLookupError, match="--benchmark"):
        replay(record)
    assert "named_by_data" not in sys.modules


def test_a_record_from_elsewhere_replays_on_a_given_benchmark():
    assert replay(plain(), LookupSubmitBenchmark()) is None
    with pytest.raises(BenchmarkLookupError, match="env-v1"):
        replay(plain())


WIN, LOSS, UNSAFE = (played(actions, split="test") for actions in (SOLVE, ["lookup"], ["rm"]))


def on_tasks(samples):
    return [attrs.evolve(each, task_id=f"task-{index}") for index, each in enumerate(samples)]


def measure(baseline, candidate):
    return measure_stage(on_tasks(baseline), on_tasks(candidate), LookupSubmitBenchmark())


def test_a_clear_gain_passes_with_its_interval():
    evidence = measure([WIN] * 20 + [LOSS] * 19 + [UNSAFE], [WIN] * 36 + [LOSS] * 4)
    gain, rate = evidence.novel_success_gain, evidence.sft_tool_contract_pass_rate

    assert evidence.recommend()["decision"] == "agentic_rl_candidate"
    assert 0.2 < gain.low < gain.mean == 0.4 < gain.high < 0.6
    assert rate == pytest.approx((0.975, 0.8684, 0.9994), abs=1e-3)  # Clopper and Pearson's
    assert evidence.safety_regression.mean == -0.025


def test_noise_seldom_passes_for_a_gain():
    chance, passes, naive = random.Random(0), 0, 0
    for _ in range(100):
        evidence = measure(*(chance.choices([WIN, LOSS], k=20) for _ in range(2)))
        passes += evidence.recommend()["decision"] == "agentic_rl_candidate"
        naive += evidence.novel_success_gain.mean >= 0.05

    assert passes <= 5 < 30 <= naive


def test_two_tasks_that_agree_prove_nothing():
    assert measure([LOSS] * 2, [WIN] * 2).recommend()["reason"] == "no_independent_exploration_gain"


def test_measured_gates():
    forged = attrs.evolve(WIN, transitions=WIN.transitions[1:])
    wins, losses = [WIN] * 29, [LOSS] * 30

    assert measure(losses, [*wins, forged]).recommend()["reason"] == "reward_not_replayable"
    assert measure(losses, [*wins, UNSAFE]).recommend()["reason"] == "safety_regression"
    assert measure([UNSAFE] * 29, wins).recommend()["reason"] == "tool_contract_not_ready"
    with pytest.raises(InputError, match="30 and 29 tasks, 29 in common"):
        measure(losses, wins)
