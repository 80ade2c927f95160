import pickle

import gymnasium
import numpy
import pytest
from cartpole import CartPoleBenchmark
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from evopolicygym.authoring import (
    BenchmarkSpec,
    EpisodeSpec,
    Feedback,
    InvalidAction,
    RewardParts,
    Step,
)
from evopolicygym.authoring.gymnasium import BenchmarkEnv, UnsupportedSpaceError
from evopolicygym.authoring.sampling import Sampler
from evopolicygym.errors import EvaluationError

# Gymnasium's advice about infinite or unnormalised Boxes, and about a missing registration.
pytestmark = pytest.mark.filterwarnings("ignore:.*WARN.*(Box|not having a spec)")

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
BIT = {"enum": [0, 1]}
UNIT = {"type": "number", "minimum": 0, "maximum": 1}
DIGIT = {"type": "integer", "minimum": 0, "maximum": 9}
PIXEL = {"dtype": "uint8", "shape": [3]}


def closed(optional=(), **properties):
    required = [name for name in properties if name not in optional]
    shut = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties, **shut}


def array(items, shortest, longest=None):
    return {"type": "array", "items": items, "minItems": shortest, "maxItems": longest or shortest}


class HandWritten:
    """Shows samples of its observation space, and keeps no horizon itself."""

    def __init__(self, observations=BIT, actions=BIT, answer=None, tasks=10**9):
        self.spec = BenchmarkSpec(
            id="tests/hand-written",
            description="Shows samples.",
            observation_space=DRAFT | observations,
            action_space=DRAFT | actions,
            metadata={},
            max_episode_steps=3,
            primary_metric="mean_return",
            score_direction="maximize",
        )
        self.answer = answer or (lambda action: Step(self.observe(), -1, False))
        self.tasks, self.opened, self.closed = tasks, [], 0

    def episodes(self, split, *, seed, count):
        if count > self.tasks:
            raise ValueError("too few tasks")
        return [EpisodeSpec(seed, index) for index in range(count)]

    def make_environment(self, episode):
        self.opened.append(episode)
        self.sampler = Sampler(self.spec.observation_space, episode.environment_seed)
        return self

    def feedback(self, episodes):
        return Feedback(-10.0 if episodes[0].policy_failure else episodes[0].total_reward, None)

    def observe(self):
        self.shown = self.sampler.sample()
        return self.shown

    reset = observe

    def step(self, action):
        self.received = action
        return self.answer(action)

    def close(self):
        self.closed += 1


def box(low, high, shape, dtype=numpy.float64):
    return spaces.Box(low, high, shape, dtype)


EXPRESSIBLE = [
    ({"enum": ["left", "right", None]}, spaces.Discrete(3)),
    ({"enum": [1, -1, 0]}, spaces.Discrete(3)),
    ({"enum": [1, True, [1], 5]}, spaces.Discrete(4)),
    ({"oneOf": [{"const": "a"}, {"const": "b"}]}, spaces.Discrete(2)),
    ({"enum": [1, 2, 3], "not": {"const": 3}}, spaces.Discrete(2)),
    ({"type": ["boolean", "null"]}, spaces.Discrete(3)),
    ({"type": "integer", "exclusiveMinimum": 0, "maximum": 4.5}, spaces.Discrete(4)),
    ({"type": "integer", "minimum": 0, "maximum": 10**9}, box(0, 10**9, (1,), numpy.int64)),
    ({"type": "integer"}, None),
    ({"type": "integer", "minimum": 1}, None),
    ({"tensor": {"dtype": "uint64", "shape": [2], "minimum": 1}}, None),
    ({"maximum": 3, "anyOf": [DIGIT, {"type": "number", "minimum": 5}]}, spaces.Discrete(4)),
    ({"type": "integer", "minimum": 0, "maximum": 2**64 - 1}, None),
    (UNIT, box(0, 1, (1,))),
    ({"type": "number", "exclusiveMinimum": 0}, None),
    (array(UNIT, 3), box(0, 1, (3,))),
    (array(array(DIGIT, 2), 3), spaces.MultiDiscrete([[10, 10]] * 3)),
    (array({"enum": ["x", "o"]}, 2), spaces.Tuple([spaces.Discrete(2)] * 2)),
    (array(array(DIGIT | {"minimum": 7}, 2), 1), spaces.MultiDiscrete([[3, 3]])),
    (array({"type": "boolean"}, 3), spaces.MultiBinary(3)),
    (
        closed(n=BIT, arm=closed(z=UNIT, tip=closed(x=UNIT, a=UNIT))),
        spaces.Dict(n=spaces.Discrete(2), arm=box(0, 1, (3,))),
    ),
    (closed(say={"type": "string", "maxLength": 9}, see={"tensor": PIXEL}), None),
    (array(DIGIT, 0, 3), None),
    (array(closed(x=UNIT), 1, 2), None),
    ({"type": "array", "prefixItems": [UNIT, DIGIT], "items": False}, None),
    ({"tuple": [DIGIT, {"type": "boolean"}]}, spaces.Tuple(map(spaces.Discrete, (10, 2)))),
    ({"tuple": []}, spaces.Discrete(1)),
    (
        {"type": "object", "propertyNames": {"enum": ["a", "b"]}, "additionalProperties": DIGIT},
        None,
    ),
    ({"required": ["a"], "anyOf": [closed(a=BIT), closed(a=UNIT, b=BIT)]}, None),
    (closed(), spaces.Discrete(1)),
    (closed(b=DIGIT, a=UNIT), spaces.Dict(b=spaces.Discrete(10), a=box(0, 1, (1,)))),
    (closed(["note"], n=DIGIT, note={"type": ["string", "null"], "maxLength": 4}), None),
    ({"oneOf": [closed(kind={"const": "go"}, to=DIGIT), closed(kind={"const": "stay"})]}, None),
    (
        {"$ref": "#/$defs/A", "$defs": {"A": {"anyOf": [{"$ref": "#/$defs/B"}, BIT]}, "B": UNIT}},
        None,
    ),
    ({"type": "string", "maxLength": 9}, None),
    (
        {"type": "string", "maxLength": 4, "pattern": "^[a-c]+$", "examples": ["ab"]},
        spaces.Text(4, charset="abc"),
    ),
    ({"tensor": {"dtype": "uint8", "shape": [2, 3], "maximum": 10}}, box(0, 10, (2, 3), "uint8")),
    ({"tensor": {"dtype": "float32", "shape": [2], "minimum": [0.7, None], "maximum": 0.9}}, None),
    ({"tensor": {"dtype": "bool", "shape": [4]}}, None),
    ({"tensor": {"dtype": "int16", "shape": []}}, None),
]


@pytest.mark.parametrize(("schema", "expected"), EXPRESSIBLE)
def test_a_space_passes_gymnasiums_checker_and_loses_nothing(schema, expected):
    benchmark = HandWritten(schema, schema)
    env = BenchmarkEnv(benchmark)
    check_env(env)
    if expected is not None:
        assert env.observation_space == env.action_space == expected

    env.action_space.seed(0)
    for seed in range(10):
        observation, _ = env.reset(seed=seed)
        shown = benchmark.shown
        assert observation in env.observation_space
        assert env.decode_observation(observation) == shown
        env.step(env.encode_action(shown))
        assert benchmark.received == shown
        assert not env.step(env.action_space.sample())[2], "a sampled action was illegal"


@pytest.mark.parametrize(
    ("part", "place", "words"),
    [
        ({"bytes": {"maxLength": 4}}, "x", "bytes"),
        ({"type": "string"}, "x", "maxLength"),
        ({"type": "string", "maxLength": 4, "pattern": "^a.b$"}, "x", "`pattern`"),
        (array(DIGIT | {"multipleOf": 2}, 2), "x/0", "`multipleOf`"),
        (array(DIGIT, 2) | {"uniqueItems": True}, "x", "`uniqueItems`"),
        (array(DIGIT, 0, 500), "x", "lengths"),
        ({"type": "object", "additionalProperties": DIGIT}, "x", "keys"),
        ({}, "x", "any type"),
        ({"$ref": "#/$defs/Tree"}, "x/next/next", "contains itself"),
    ],
)
def test_a_refusal_names_the_part(part, place, words):
    tree = closed(["next"], next={"$ref": "#/$defs/Tree"})
    with pytest.raises(UnsupportedSpaceError, match=words) as refusal:
        BenchmarkEnv(HandWritten(actions=closed(x=part) | {"$defs": {"Tree": tree}}))
    assert str(refusal.value).startswith(f"action_space/{place}: ")


def test_an_observation_space_may_be_wider_than_its_schema():
    schema = closed(
        even=DIGIT | {"multipleOf": 2},
        many=array(DIGIT, 0, 500),
        text={"type": "string", "maxLength": 3, "pattern": "门", "examples": ["开门🙂"]},
    )
    check_env(BenchmarkEnv(HandWritten(schema)))


def test_prose_is_refused():
    benchmark = HandWritten()
    fields = {name: getattr(benchmark.spec, name) for name in BenchmarkSpec.__match_args__}
    benchmark.spec = BenchmarkSpec(**fields | {"observation_space": {"type": "float"}})
    with pytest.raises(UnsupportedSpaceError, match="observation_space: this is prose"):
        BenchmarkEnv(benchmark)


def test_info_has_the_reward_parts_and_the_reason():
    parts = RewardParts(task=1, cost=0.25)
    answer = Step(0, 0.75, True, metrics="private", reward_parts=parts, ending_reason="success")
    env = BenchmarkEnv(HandWritten(answer=lambda action: answer))
    env.reset(seed=1)

    components = {"task": 1, "process": 0, "safety": 0, "cost": 0.25}
    info = {"termination_reason": "success", "reward_components": components}
    assert env.step(1) == (0, 0.75, True, False, info)


def test_overrunning_the_horizon_is_the_benchmarks_fault_and_closes():
    benchmark = HandWritten()
    env = BenchmarkEnv(benchmark)
    env.reset(seed=1)

    assert [env.step(0)[2:] for _ in range(2)] == [(False, False, {"termination_reason": None})] * 2
    with pytest.raises(EvaluationError, match="not done after max_episode_steps"):
        env.step(0)
    assert benchmark.closed == 1
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_an_illegal_action_makes_the_return_that_of_a_failure():
    def answer(action):
        if action:
            raise InvalidAction("the door is shut")
        return Step(1, -1, False)

    env = BenchmarkEnv(HandWritten(answer=answer))
    env.reset(seed=1)
    env.step(0)

    info = {"termination_reason": "invalid_action", "detail": "the door is shut"}
    assert env.step(1) == (1, -9, True, False, info)


@pytest.mark.parametrize(
    ("schema", "action"),
    [
        ({"enum": ["a", "b"]}, -1),
        ({"enum": ["a", "b"]}, "a"),
        (DIGIT, 1.5),
        (DIGIT, 10),
        (UNIT, numpy.array([1.5])),
        (UNIT, numpy.float32([1.000001])),
        (UNIT, numpy.array([0.5, 0.5])),
        (UNIT, numpy.array([numpy.nan])),
        (array(DIGIT, 2), numpy.array([1.5, 2])),
        ({"tensor": {"dtype": "uint8", "shape": [1]}}, numpy.array([256])),
        ({"type": "string", "maxLength": 4}, 7),
    ],
)
def test_an_action_outside_the_space_is_never_rounded_or_clipped(schema, action):
    env = BenchmarkEnv(HandWritten(actions=schema))
    env.reset(seed=1)
    with pytest.raises(ValueError, match="is not in"):
        env.step(action)


def test_an_observation_outside_the_space_is_the_benchmarks_fault():
    env = BenchmarkEnv(HandWritten(answer=lambda action: Step(2, 0, False)))
    env.reset(seed=1)
    with pytest.raises(EvaluationError) as raised:
        env.step(0)
    assert raised.value.rule == "observation_space"


def test_resets_walk_the_plan_and_start_another_when_it_runs_out():
    benchmark = HandWritten(tasks=5)
    env = BenchmarkEnv(benchmark)
    env.reset(seed=9)
    for _ in range(6):
        env.reset()
    env.reset(options={"episode": EpisodeSpec(7, "mine")})

    assert [episode.scenario for episode in benchmark.opened] == [0, 1, 2, 3, 4, 0, 1, "mine"]
    assert [episode.environment_seed for episode in benchmark.opened[:5]] == [9] * 5
    assert benchmark.closed == 7


def test_cartpole_plays_the_episodes_of_an_evaluation():
    benchmark = CartPoleBenchmark()
    env = pickle.loads(pickle.dumps(BenchmarkEnv(benchmark, "validation")))
    check_env(env)

    seen = [env.reset(seed=42)[0].tolist(), env.reset()[0].tolist(), env.reset()[0].tolist()]
    plan = benchmark.episodes("validation", seed=42, count=3)
    assert seen == [benchmark.make_environment(episode).reset() for episode in plan]


def test_it_runs_in_a_vector_environment():
    envs = gymnasium.vector.SyncVectorEnv([lambda: BenchmarkEnv(CartPoleBenchmark())] * 2)
    envs.reset(seed=0)
    endings = sum(envs.step(numpy.ones(2, int))[2].sum() for _ in range(30))
    assert endings >= 4
