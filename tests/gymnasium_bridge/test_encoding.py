"""The view's encoding, as a confined Policy and Gymnasium's own tools get it."""

import math

import gymnasium
import numpy
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.encoding import Encoding, UnsupportedSpaceError
from evopolicygym.policy import PolicyContext, TensorValue

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
TENTH = {"type": "number", "minimum": -0.1, "maximum": 0.1}

# Every number of the observation bears on the action, as does its place.
MODEL = """
import zlib
import numpy
from gymnasium import spaces
from evopolicygym.encoding import EncodedPolicy, Encoding

def model(observations, actions):
    def predict(observation):
        actions.seed(zlib.crc32(spaces.flatten(observations, observation).tobytes()))
        return numpy.asarray(actions.sample())
    return predict

def make_policy(context):
    encoding = Encoding(context)
    return EncodedPolicy(context, model(encoding.observation_space, encoding.action_space))
"""


def closed(**properties):
    shut = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **shut}


def encoding(observations=TENTH, actions=TENTH, **options):
    return Encoding(PolicyContext(DRAFT | observations, DRAFT | actions, {}, {}, 0), **options)


@pytest.mark.parametrize(
    ("name", "parameters"), [("frozen_lake", {}), ("pendulum", {}), ("doorkey", {"size": 5})]
)
def test_a_model_earns_the_same_confined_as_in_the_view(tmp_path, name, parameters):
    exec(MODEL, names := {})
    env = BenchmarkEnv(name, "validation", parameters=parameters)
    predict, played = names["model"](env.observation_space, env.action_space), []
    for seed in (9, None):
        (observation, _), rewards, ending = env.reset(seed=seed), [], ()
        while not any(ending):
            observation, reward, *ending, _ = env.step(predict(observation))
            rewards.append(reward)
        played.append((len(rewards), math.fsum(rewards)))

    (tmp_path / "policy.py").write_text(MODEL)
    config = EvaluationConfig(seed=9, episodes=2, workers=1)
    result = evaluate(Program.from_directory(tmp_path), env.benchmark, config=config, replay=False)
    assert [(each.steps, each.reward) for each in result.episodes] == played, result.episodes


def test_only_rounding_is_taken_back():
    named = encoding(actions=closed(steer=TENTH, gas=TENTH))
    assert named.decode_action(numpy.float32([0.1, -0.1])) == {"steer": 0.1, "gas": -0.1}
    assert named.decode_action(numpy.float32([0.1, 0.25])) == {"steer": 0.1, "gas": 0.25}
    mixed = encoding(actions=closed(steer=TENTH, gear={"enum": [1, 2]}))
    assert mixed.decode_action({"steer": numpy.float32([0.1]), "gear": 1}) == {
        "steer": 0.1,
        "gear": 2,
    }


def test_text_beside_a_tensor_is_numbers_unless_it_is_kept():
    picture = {"tensor": {"dtype": "uint8", "shape": [1]}}
    schema = closed(image=picture, mission={"type": "string", "maxLength": 4})
    seen = {"image": TensorValue("uint8", (1,), b"\7"), "mission": "a\0🙂"}
    numbers = encoding(schema)

    assert numbers.encode_observation(seen)["mission"][[0, 1, 3]].tolist() == [98 / 128, 1 / 128, 0]
    assert numbers.decode_observation(numbers.encode_observation(seen)) == seen
    assert isinstance(encoding(schema, keep_text=True).observation_space["mission"], spaces.Text)


def test_a_mask_follows_the_order_of_the_enum():
    context = PolicyContext(
        DRAFT | TENTH, DRAFT | {"enum": [3, 1, 2]}, {"action_mask": "ok"}, {}, 0
    )
    assert Encoding(context).action_masks({"ok": [1, 0, 0]}).tolist() == [False, False, True]
    assert encoding(actions={"enum": [3, 1]}).action_masks(None).tolist() == [True, True]
    with pytest.raises(UnsupportedSpaceError, match="has no mask"):
        encoding().action_masks(None)


@pytest.mark.filterwarnings("ignore:.*WARN")
def test_gymnasium_makes_checks_and_renders_it():
    env = gymnasium.make(
        "evopolicygym.envs:evopolicygym/frozen_lake",
        parameters={"map_name": "8x8"},
        render_mode="rgb_array",
    )
    env.reset(seed=0)
    assert env.render().shape == (512, 512, 3)
    check_env(env.unwrapped)

    env = gymnasium.make("evopolicygym/Benchmark-v0", benchmark="cartpole", render_mode="ansi")
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="render_mode='rgb_array'"):
        env.render()
