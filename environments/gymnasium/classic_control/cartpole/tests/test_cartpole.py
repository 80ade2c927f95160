import cartpole_types
import gymnasium
import pytest
from cartpole import CartPoleBenchmark, baseline_program

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring import EpisodeSpec, InvalidAction
from evopolicygym.authoring.testing import assert_conforms


def test_conforms():
    assert assert_conforms(CartPoleBenchmark()).unchecked == ()


def test_identity_and_seeds_are_those_of_0_3():
    benchmark = CartPoleBenchmark()
    episodes = benchmark.episodes("validation", seed=42, count=3)
    environment = benchmark.make_environment(episodes[0])

    assert benchmark.spec.id == "gymnasium/CartPole-v1/mean-return-v1"
    assert benchmark.spec.environment_digest == (
        "sha256:1c0a08fe4efbabf4786657bde3e0ff70f856e3042625c00ed487c1139bea36ae"
    )
    assert [episode.environment_seed for episode in episodes] == [
        5447609583036371670,
        11590033594332124685,
        14815170686556458350,
    ]
    assert environment.reset() == [
        -0.023153645917773247,
        0.013689049519598484,
        0.03325392305850983,
        0.04810695722699165,
    ]


def test_published_constants_are_the_simulators():
    simulator, published = gymnasium.make("CartPole-v1").unwrapped, cartpole_types.Parameters()

    assert published.cart_position_limit_meters == simulator.x_threshold
    assert published.pole_angle_limit_radians == simulator.theta_threshold_radians
    assert published.force_magnitude_newtons == simulator.force_mag
    assert published.seconds_per_step == simulator.tau
    assert published.gravity_meters_per_second_squared == simulator.gravity
    assert published.cart_mass_kilograms == simulator.masscart
    assert published.pole_mass_kilograms == simulator.masspole
    assert published.pole_half_length_meters == simulator.length
    assert published.time_limit == CartPoleBenchmark().spec.max_episode_steps


@pytest.mark.parametrize("action", [2, -1, True, 0.5, [0], None])
def test_an_action_outside_the_space_is_refused(action):
    environment = CartPoleBenchmark().make_environment(EpisodeSpec(7))
    environment.reset()
    with pytest.raises(InvalidAction, match="one of 0, 1"):
        environment.step(action)


def test_the_baseline_balances_for_a_while():
    result = evaluate(baseline_program(), CartPoleBenchmark(), config=EvaluationConfig(episodes=5))

    assert [episode.status for episode in result.episodes] == ["completed"] * 5
    assert result.feedback.score > 100
    names = [artifact.name for artifact in result.feedback.artifacts]
    assert names == ["trace.jsonl", "replay.gif", "replay.png"]


def test_a_failed_episode_counts_zero(tmp_path):
    (tmp_path / "policy.py").write_text(
        "class Tired:\n"
        "    actions = [2, 0, 1, 0]\n"
        "    def act(self, observation):\n"
        "        return self.actions.pop()\n"
        "def make_policy(context):\n"
        "    return Tired()\n"
    )
    result = evaluate(Program.from_directory(tmp_path), CartPoleBenchmark())

    assert (result.episodes[0].failure, result.episodes[0].steps) == ("invalid_action", 3)
    assert result.feedback.score == 0
