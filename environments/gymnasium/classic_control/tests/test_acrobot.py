import gymnasium
from acrobot import AcrobotBenchmark, baseline_program

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring.testing import assert_conforms

TINY_POLICY = """\
class Tiny:
    def act(self, observation):
        return 2 if observation["theta_2_angular_velocity"] > 0 else 0


def make_policy(context):
    return Tiny()
"""


def test_conforms():
    assert assert_conforms(AcrobotBenchmark()).unchecked == ()


def test_scores_are_those_of_0_3(tmp_path):
    (tmp_path / "policy.py").write_text(TINY_POLICY)
    config = EvaluationConfig(split="validation", seed=42, episodes=5)
    result = evaluate(Program.from_directory(tmp_path), AcrobotBenchmark(), config=config)

    assert result.benchmark_id == "gymnasium/Acrobot-v1/mean-return-v1"
    assert (
        result.environment_digest
        == "sha256:dac5c65f99a6f9486ce34102038a833556c0253afe2486db94a5e9a56d0b509a"
    )
    assert [episode.reward for episode in result.episodes] == [-73.0, -72.0, -87.0, -73.0, -73.0]


def test_published_constants_are_the_simulators():
    simulator, published = gymnasium.make("Acrobot-v1").unwrapped, AcrobotBenchmark().parameters

    assert published.seconds_per_step == simulator.dt
    assert published.link_1_length_meters == simulator.LINK_LENGTH_1
    assert published.link_2_mass_kilograms == simulator.LINK_MASS_2
    assert published.available_torques_newton_meters == simulator.AVAIL_TORQUE
    assert published.theta_1_velocity_limit_radians_per_second == simulator.MAX_VEL_1
    assert published.theta_2_velocity_limit_radians_per_second == simulator.MAX_VEL_2


def test_the_baseline_does_the_task():
    result = evaluate(baseline_program(), AcrobotBenchmark(), config=EvaluationConfig(episodes=4))
    assert result.feedback.score > -200
