import gymnasium
from mountain_car import MountainCarBenchmark, baseline_program

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring.testing import assert_conforms

TINY_POLICY = """\
class Tiny:
    def act(self, observation):
        return 2 if observation["velocity"] >= 0 else 0


def make_policy(context):
    return Tiny()
"""


def test_conforms():
    assert assert_conforms(MountainCarBenchmark()).unchecked == ()


def test_scores_are_those_of_0_3(tmp_path):
    (tmp_path / "policy.py").write_text(TINY_POLICY)
    config = EvaluationConfig(split="validation", seed=42, episodes=5)
    result = evaluate(Program.from_directory(tmp_path), MountainCarBenchmark(), config=config)

    assert result.benchmark_id == "gymnasium/MountainCar-v0/mean-return-v1"
    assert (
        result.environment_digest
        == "sha256:a556e722d799c8d761020940f0fafe2ce7539d764ef5168080d044c893a3f870"
    )
    assert [episode.reward for episode in result.episodes] == [
        -121.0,
        -122.0,
        -119.0,
        -120.0,
        -114.0,
    ]


def test_published_constants_are_the_simulators():
    simulator, published = (
        gymnasium.make("MountainCar-v0").unwrapped,
        MountainCarBenchmark().parameters,
    )

    assert published.engine_velocity_increment_per_action_unit == simulator.force
    assert published.minimum_position == simulator.min_position
    assert published.maximum_absolute_velocity == simulator.max_speed
    assert published.goal_position_minimum == simulator.goal_position


def test_the_baseline_does_the_task():
    result = evaluate(
        baseline_program(), MountainCarBenchmark(), config=EvaluationConfig(episodes=4)
    )
    assert result.feedback.score > -200
