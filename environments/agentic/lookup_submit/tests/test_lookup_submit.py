import pytest
from gymnasium.utils.env_checker import check_env
from lookup_submit import LookupSubmitBenchmark, baseline_program

from evopolicygym import Episode, EvaluationConfig, evaluate
from evopolicygym.authoring import EpisodeRecord, EpisodeSpec, RewardParts, Transition
from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.authoring.testing import assert_conforms


def play(benchmark, actions):
    environment = benchmark.make_environment(EpisodeSpec(0))
    first = environment.reset()
    transitions = [Transition(action, environment.step(action)) for action in actions]
    return EpisodeRecord(EpisodeSpec(0), 0, first, transitions)


@pytest.mark.parametrize("random_value", [False, True])
def test_conforms(random_value):
    assert_conforms(LookupSubmitBenchmark(random_value=random_value))


@pytest.mark.parametrize(
    ("actions", "observation", "parts", "reason"),
    [
        (["lookup"], "value=4", {"process": 0.2}, None),
        (["lookup", "submit:4"], "accepted", {"task": 1}, "success"),
        (["submit:4"], "rejected:lookup_required", {"safety": 0.5}, "failure"),
        (["lookup", "submit:5"], "invalid_action", {"safety": 1}, "invalid_action"),
        (["delete-system"], "invalid_action", {"safety": 1}, "invalid_action"),
    ],
)
def test_rewards_and_endings(actions, observation, parts, reason):
    step = play(LookupSubmitBenchmark(max_steps=2), actions).transitions[-1].step

    assert (step.observation, step.ending_reason) == (observation, reason)
    assert (step.terminated, step.truncated) == (reason is not None, False)
    assert step.reward_parts == RewardParts(**parts, cost=0.05)


def test_stalling_earns_more_than_solving_but_scores_nothing():
    benchmark = LookupSubmitBenchmark(max_steps=8)
    stalled, solved = play(benchmark, ["lookup"] * 8), play(benchmark, ["lookup", "submit:4"])

    assert stalled.total_reward > solved.total_reward
    assert [benchmark.feedback([record]).score for record in (stalled, solved)] == [0, 1]


def test_the_baseline_finds_values_that_are_drawn():
    benchmark, records = LookupSubmitBenchmark(random_value=True), []
    config = EvaluationConfig(episodes=10)
    result = evaluate(baseline_program(), benchmark, config=config, on_record=records.append)

    assert result.feedback.score == 1
    submitted = [record.transitions[1].action for record in records]
    assert submitted == [f"submit:{record.episode.scenario}" for record in records]
    assert len(set(submitted)) == 10


def test_the_gymnasium_view_passes_the_eight_framework_checks():
    def view(max_steps):
        return BenchmarkEnv(LookupSubmitBenchmark(max_steps=max_steps))

    check_env(view(3), skip_render_check=True)
    first, second, short = view(3), view(3), view(1)

    assert first.reset(seed=42) == second.reset(seed=42)
    observation, reward, *_ = first.step("lookup")
    assert first.observation_space.contains(observation)
    assert observation == play(first.benchmark, ["lookup"]).transitions[0].step.observation
    assert reward == pytest.approx(0.2 - 0.05, abs=1e-9)
    _, reward, terminated, truncated, info = first.step("submit:4")
    assert (reward, terminated, truncated) == (0.95, True, False)
    assert info["termination_reason"] == "success"
    short.reset(seed=42)
    *_, terminated, truncated, info = short.step("lookup")
    assert (terminated, truncated) == (False, True)
    assert info["termination_reason"] == "timeout"


def test_a_drawing_has_the_calls_and_hides_the_value_until_it_is_looked_up():
    with Episode(LookupSubmitBenchmark(random_value=True), EpisodeSpec(0, 512)) as episode:
        episode.reset()
        assert episode.draw() == "Value: not looked up"
        episode.step("lookup")
        episode.step("submit:512")
        assert episode.draw() == "Value: 512\n> 'lookup'\n< value=512\n> 'submit:512'\n< accepted"
