import json
import pickle

import pytest

from evopolicygym.authoring import (
    Benchmark,
    EpisodeRecord,
    EpisodeSpec,
    InvalidAction,
    Outcome,
    RewardParts,
    SchemaBenchmark,
    Step,
    TraceLimits,
    Transition,
    narrow,
    summarize,
    trace_artifact,
)
from evopolicygym.errors import BenchmarkError
from evopolicygym.policy import TensorValue

EPISODE = EpisodeSpec(987654321987, {"code": 4})
OPEN = {"kind": "open"}


def turn(to):
    return {"kind": "turn", "to": to}


def play(benchmark, actions, failure=None):
    environment = benchmark.make_environment(EPISODE)
    first = environment.reset()
    transitions = [Transition(action, environment.step(action)) for action in actions]
    return EpisodeRecord(EPISODE, 0, first, transitions, failure)


def lines(artifact):
    return [json.loads(line) for line in artifact.content.splitlines()]


def test_parameters_are_checked_published_and_applied_from_one_value(vault):
    benchmark = vault.VaultBenchmark(size=6, prize=3)

    assert isinstance(benchmark, Benchmark)
    assert benchmark.spec.environment_parameters == {
        "size": 6,
        "prize": 3.0,
        "finish": "brass",
        "last_position": 5,
    }
    assert play(benchmark, [turn(4), OPEN]).total_reward == 2
    same = vault.VaultBenchmark(size=6.0, prize=3.0)
    assert same.spec.environment_digest == benchmark.spec.environment_digest
    with pytest.raises(ValueError, match="size: expected an integer from 2 to 9, found 10"):
        vault.VaultBenchmark(size=10)


def test_plans_are_seeded_disjoint_and_grow_by_appending(vault):
    benchmark = vault.VaultBenchmark()
    plans = [
        benchmark.episodes(split, seed=s, count=50) for split in ("train", "test") for s in (0, 1)
    ]

    assert len({episode.environment_seed for plan in plans for episode in plan}) == 200
    assert benchmark.episodes("train", seed=0, count=3) == plans[0][:3]
    assert {episode.scenario["code"] for episode in plans[0]} == set(range(5))


@pytest.mark.parametrize(
    ("split", "seed", "count", "message"),
    [("dev", 0, 1, "train, validation, test"), ("test", -1, 1, "seed"), ("test", 0, 0, "count")],
)
def test_a_bad_plan_is_refused(vault, split, seed, count, message):
    with pytest.raises(ValueError, match=message):
        vault.VaultBenchmark().episodes(split, seed=seed, count=count)


def test_steps_are_plain_and_share_nothing_with_the_environment(vault):
    record = play(vault.VaultBenchmark(), [turn(1), turn(2)])

    assert record.transitions[0].step == Step(
        {"dial": 1, "history": [0]}, -1, False, False, {"distance": 3}, RewardParts(cost=1)
    )


@pytest.mark.parametrize(
    ("action", "reason"),
    [(turn(9), "/to: expected an integer from 0 to 8"), ("open", "object"), (turn(0), "already")],
)
def test_an_illegal_action_is_refused_with_the_reason_and_changes_nothing(vault, action, reason):
    environment = vault.VaultBenchmark().make_environment(EPISODE)
    first = environment.reset()

    with pytest.raises(InvalidAction, match=reason):
        environment.step(action)
    assert environment.step(OPEN).observation == first


def test_a_value_outside_its_space_is_the_benchmarks_fault(vault, broken_vault):
    with pytest.raises(BenchmarkError, match="outside `observation_space`: /code"):
        play(broken_vault.PlainObservationWithAnExtraKey(), [])
    with pytest.raises(BenchmarkError, match="outside `scenario`"):
        vault.VaultBenchmark().make_environment(EpisodeSpec(7))


def test_a_space_and_a_horizon_can_follow_a_parameter(vault):
    benchmark = vault.FittedVaultBenchmark(size=3)
    assert benchmark.spec.action_space["$defs"]["Turn"]["properties"]["to"]["maximum"] == 2
    assert vault.VaultBenchmark().spec.action_space != benchmark.spec.action_space
    benchmark = pickle.loads(pickle.dumps(benchmark))

    with pytest.raises(InvalidAction, match="from 0 to 2"):
        play(benchmark, [turn(3)])
    cut = play(benchmark, [turn(1), turn(2), turn(1)]).transitions[-1].step
    assert (cut.terminated, cut.truncated, cut.ending_reason) == (False, True, "timeout")
    won = play(benchmark, [turn(1), turn(2), OPEN]).transitions[-1].step
    assert (won.terminated, won.truncated, won.ending_reason) == (True, False, "failure")


def test_narrow_names_a_place_that_is_not_there():
    with pytest.raises(ValueError, match="no 'y' there; it has x"):
        narrow({"properties": {"x": {}}}, "/properties/y", maximum=1)


@pytest.mark.parametrize("calls", ["s", "rr", "rss", "rcs", "cr"])
def test_calls_out_of_order_are_refused(vault, calls):
    environment = vault.VaultBenchmark().make_environment(EPISODE)
    methods = {"r": environment.reset, "s": lambda: environment.step(OPEN), "c": environment.close}
    for call in calls[:-1]:
        methods[call]()

    with pytest.raises(RuntimeError, match="cannot be called"):
        methods[calls[-1]]()
    environment.close()
    environment.close()
    assert environment.unwrapped.closed == 1


@pytest.mark.parametrize("hook", ["draw_scenario", "feedback_content"])
def test_a_hook_that_the_file_calls_for_is_named(vault, hook):
    benchmark = type("Bare", (vault.VaultBenchmark,), {hook: getattr(SchemaBenchmark, hook)})()

    with pytest.raises(BenchmarkError, match=f"Bare must define {hook}"):
        benchmark.episodes("train", seed=0, count=1)
        benchmark.feedback([play(benchmark, [OPEN])])


def test_feedback_replaces_a_failed_episodes_return_and_traces_what_the_policy_saw(vault):
    benchmark = vault.VaultBenchmark()
    records = [play(benchmark, [turn(4), OPEN]), play(benchmark, [turn(1)], "timeout")]
    feedback = benchmark.feedback(records)

    assert feedback.score == (9 - 20) / 2
    assert feedback.content == {"opened": 1, "mean_distance": 1.5}
    trace = lines(feedback.artifacts[0])
    assert [line["type"][0] for line in trace] == list("etteete")
    assert trace[2] == {
        "type": "transition",
        "episode_index": 0,
        "step_index": 1,
        "observation": {"dial": 4, "history": [0]},
        "action": OPEN,
        "reward": 10,
    }
    assert (trace[3]["ending_reason"], trace[4]["failure"]) == ("success", "timeout")
    for private in (b"987654321987", b"code", b"distance"):
        assert private not in feedback.artifacts[0].content


def test_a_long_trace_keeps_its_start_and_end_within_the_limit():
    image = TensorValue("uint8", (300,), bytes(300))
    record = EpisodeRecord(
        EPISODE, 0, image, [Transition(n, Step(image, 1, False)) for n in range(999)]
    )
    artifact = trace_artifact([record] * 5, TraceLimits(episodes=2, bytes_per_episode=8000))
    header, *rest = [line for line in lines(artifact) if line["episode_index"] == 1]
    indices = [line["step_index"] for line in rest]

    assert 14000 < artifact.size <= 16000
    assert (indices[:2], indices[-2:]) == ([0, 1], [998, 999])
    assert header["omitted_lines"] == 1000 - len(rest)
    assert rest[0]["observation"]["$type"] == "tensor"


def test_a_trace_can_be_named_and_limited_in_steps():
    record = EpisodeRecord(EPISODE, 0, 0, [Transition(n, Step(n, 1, False)) for n in range(9)])
    artifact = trace_artifact([record], TraceLimits(name="a.jsonl", first_steps=2, last_steps=1))

    assert artifact.name == "a.jsonl"
    assert [line["step_index"] for line in lines(artifact)[1:]] == [0, 1, 8, 9]


def test_the_default_summary_counts_endings():
    outcomes = [Outcome(1, 4, terminated=True, ending_reason="success"), Outcome(0, 0, "timeout")]

    assert summarize(outcomes, "success_rate", 0.5) == {
        "summary": "success_rate is 0.5 over 2 Episodes; 1 failed.",
        "metrics": {"mean_steps": 2.0, "success_rate": 0.5},
        "episodes": 2,
        "terminated": 1,
        "truncated": 0,
        "policy_failures": 1,
        "failures": {"timeout": 1},
        "ending_reasons": {"success": 1},
    }


def test_a_typed_fixture_is_the_files(vault):
    benchmark = vault.VaultBenchmark()
    actions = [vault.Turn(to=4), vault.Open()]
    typed = benchmark.fixture(
        7, actions, scenario=vault.Scenario(code=4), rewards=[-1, 10], ending="terminated"
    )

    assert benchmark.file_fixtures() == (typed,)
