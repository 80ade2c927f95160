import gymnasium
import pytest
from pendulum import PendulumBenchmark, baseline_program

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring.testing import assert_conforms

TINY_POLICY = """\
class Tiny:
    def act(self, observation):
        return max(-2.0, min(2.0, -4.0 * observation["sin_theta"] - observation["theta_angular_velocity"]))


def make_policy(context):
    return Tiny()
"""


def test_conforms():
    assert assert_conforms(PendulumBenchmark()).unchecked == ()


def test_scores_are_those_of_0_3(tmp_path):
    (tmp_path / "policy.py").write_text(TINY_POLICY)
    config = EvaluationConfig(split="validation", seed=42, episodes=5)
    result = evaluate(Program.from_directory(tmp_path), PendulumBenchmark(), config=config)

    assert result.benchmark_id == "gymnasium/Pendulum-v1/mean-return-v1"
    assert (
        result.environment_digest
        == "sha256:2c6b852876e513b234cddcf724598a406ce2cbdfb789d08a7d709e4d95577c79"
    )
    assert [episode.reward for episode in result.episodes] == pytest.approx(
        [
            -1773.4061487512242,
            -1924.660146061135,
            -1732.7309505939613,
            -1839.9649824480232,
            -1847.9624028674991,
        ],
        rel=1e-12,
    )


def test_published_constants_are_the_simulators():
    simulator, published = gymnasium.make("Pendulum-v1").unwrapped, PendulumBenchmark().parameters

    assert published.seconds_per_step == simulator.dt
    assert published.gravity_meters_per_second_squared == simulator.g
    assert published.maximum_absolute_torque_newton_meters == simulator.max_torque
    assert published.maximum_absolute_angular_velocity_radians_per_second == simulator.max_speed


def test_the_baseline_does_the_task():
    result = evaluate(baseline_program(), PendulumBenchmark(), config=EvaluationConfig(episodes=4))
    assert result.feedback.score > -400
