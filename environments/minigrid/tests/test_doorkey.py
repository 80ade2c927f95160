import gymnasium
import jsonschema
import numpy
import pytest
from doorkey import DoorKeyBenchmark, baseline_program

from codegen.runtime import to_tagged
from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.authoring.testing import assert_conforms


def test_conforms():
    assert assert_conforms(DoorKeyBenchmark()).unchecked == ()


def test_any_validator_can_check_an_observation_in_json():
    benchmark = DoorKeyBenchmark()
    validator = jsonschema.Draft202012Validator(benchmark.spec.observation_space)
    seen = to_tagged(benchmark.make_environment(EpisodeSpec(7)).reset())

    assert validator.is_valid(seen)
    assert not validator.is_valid(seen | {"image": "banana"})
    for change in ({"dtype": "int8"}, {"shape": [7, 3, 7]}, {"base64": "AAAA"}):
        assert not validator.is_valid(seen | {"image": seen["image"] | change})


@pytest.mark.parametrize("size", [5, 6, 8, 16])
def test_it_shows_what_minigrid_shows(size):
    benchmark = DoorKeyBenchmark(size=size)
    simulator = gymnasium.make(f"minigrid:MiniGrid-DoorKey-{size}x{size}-v0")
    environment = benchmark.make_environment(EpisodeSpec(7))
    environment.reset()
    simulator.reset(seed=7)

    assert benchmark.spec.max_episode_steps == simulator.unwrapped.max_steps
    for action in (0, 2, 1, 1, 2, 3):
        ours, theirs = environment.step(action).observation, simulator.step(action)[0]
        numpy.testing.assert_array_equal(ours["image"].to_numpy(), theirs["image"], strict=True)
        assert ours["direction"] == theirs["direction"]


def test_the_baseline_gets_through_the_smallest_room():
    config = EvaluationConfig(episodes=6)
    assert (
        evaluate(baseline_program(), DoorKeyBenchmark(size=5), config=config).feedback.score > 0.3
    )
