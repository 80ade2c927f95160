import gymnasium
import pytest
from frozen_lake import FrozenLakeBenchmark, FrozenLakeConfig, baseline_program

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.authoring.testing import assert_conforms

TINY_POLICY = """\
class Tiny:
    def act(self, observation):
        return (0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0)[observation["state"]]


def make_policy(context):
    return Tiny()
"""


@pytest.mark.parametrize("map_name", ["4x4", "8x8"])
def test_conforms(map_name):
    assert_conforms(FrozenLakeBenchmark(map_name=map_name))


def test_scores_are_those_of_0_3(tmp_path):
    (tmp_path / "policy.py").write_text(TINY_POLICY)
    config = EvaluationConfig(split="validation", seed=42, episodes=5)
    result = evaluate(Program.from_directory(tmp_path), FrozenLakeBenchmark(), config=config)

    assert result.benchmark_id == "gymnasium/FrozenLake-v1/success-rate-v1"
    assert (
        result.environment_digest
        == "sha256:09f33b0d3a485aecaec15f5a7ce98f278f0abc08321653270ddb3f6493ba84b7"
    )
    assert [episode.reward for episode in result.episodes] == [1.0, 1.0, 1.0, 1.0, 0.0]
    assert result.feedback.content["ending_reasons"] == {"goal": 4, "hole": 1}


def test_keywords_and_a_config_give_one_benchmark():
    spec = FrozenLakeBenchmark(map_name="8x8", is_slippery=True).spec
    config = FrozenLakeConfig(map_name="8x8")

    assert spec == FrozenLakeBenchmark(config).spec == FrozenLakeBenchmark(config=config).spec
    assert spec.id == "gymnasium/FrozenLake8x8-v1/success-rate-v1"
    assert spec.max_episode_steps == gymnasium.spec("FrozenLake8x8-v1").max_episode_steps
    assert spec.environment_parameters["goal_position"] == [7, 7]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"map_name": "5x5"}, ValueError),
        ({"is_slippery": 1}, ValueError),
        ({"success_rate": 1.5}, ValueError),
        ({"config": {"map_name": "8x8"}}, TypeError),
        ({"config": FrozenLakeConfig(), "map_name": "8x8"}, TypeError),
    ],
)
def test_bad_parameters_are_refused(arguments, error):
    with pytest.raises(error):
        FrozenLakeBenchmark(**arguments)


@pytest.mark.parametrize("firm", [{"is_slippery": False}, {"success_rate": 1.0}])
def test_the_published_parameters_are_applied(firm):
    benchmark = FrozenLakeBenchmark(map_name="8x8", **firm)
    environment = benchmark.make_environment(EpisodeSpec(7))
    environment.reset()
    *_, last = [environment.step(action) for action in [2] * 7 + [1] * 7]

    assert last.observation == {"state": 63, "row": 7, "column": 7, "tile": "G"}
    assert (last.reward, last.ending_reason) == (1, "goal")
    assert benchmark.parameters.requested_direction_probability == 1


def test_the_baseline_often_gets_across():
    result = evaluate(
        baseline_program(), FrozenLakeBenchmark(), config=EvaluationConfig(episodes=50)
    )
    assert result.feedback.score > 0.1
