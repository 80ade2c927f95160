import gymnasium
import pytest
from mountain_car_continuous import MountainCarContinuousBenchmark, baseline_program

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring.testing import assert_conforms

TINY_POLICY = """\
class Tiny:
    def act(self, observation):
        return 1.0 if observation["velocity"] >= 0 else -1.0


def make_policy(context):
    return Tiny()
"""


def test_conforms():
    assert assert_conforms(MountainCarContinuousBenchmark()).unchecked == ()


def test_scores_are_those_of_0_3(tmp_path):
    (tmp_path / "policy.py").write_text(TINY_POLICY)
    config = EvaluationConfig(split="validation", seed=42, episodes=5)
    result = evaluate(
        Program.from_directory(tmp_path), MountainCarContinuousBenchmark(), config=config
    )

    assert result.benchmark_id == "gymnasium/MountainCarContinuous-v0/mean-return-v1"
    assert (
        result.environment_digest
        == "sha256:00d38d54a0e2b77caf52916650a01c8265b1c5fc30153cf755d657415640e988"
    )
    assert [episode.reward for episode in result.episodes] == pytest.approx(
        [89.5, 89.10000000000001, 89.4, 89.5, 89.5], rel=1e-12
    )


def test_published_constants_are_the_simulators():
    simulator, published = (
        gymnasium.make("MountainCarContinuous-v0").unwrapped,
        MountainCarContinuousBenchmark().parameters,
    )

    assert published.engine_velocity_increment_per_unit_force == simulator.power
    assert published.maximum_position == simulator.max_position
    assert published.goal_position_minimum == simulator.goal_position
    assert published.goal_velocity_minimum == simulator.goal_velocity


def test_the_baseline_does_the_task():
    result = evaluate(
        baseline_program(), MountainCarContinuousBenchmark(), config=EvaluationConfig(episodes=4)
    )
    assert result.feedback.score > 90
