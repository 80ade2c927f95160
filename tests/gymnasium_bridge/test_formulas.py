"""Values of a benchmark file that follow its parameters."""

import importlib
import json
import pickle
import random
from pathlib import Path

import jsonschema
import numpy
import pytest
from referencing import Registry, Resource
from ruamel.yaml import YAML

from codegen.formulas import FormulaError, fill
from evopolicygym import Episode
from evopolicygym.authoring import EpisodeSpec, Step
from evopolicygym.authoring.testing import assert_conforms
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import TensorValue

ROOT = Path(__file__).parents[2]
SIZED = """
id: {$text: "example/Maze-{level}/v1"}
max_episode_steps: {$formula: 10 * size ** 2 / 2}
failure_return: {$formula: "-1000 * max(1, 6 * weight, abs(forces[0]))"}
metadata: {cells: {$formula: size * size}}
parameters:
  properties:
    level: {default: small}
    weight: {type: number, minimum: 0, default: 0.1}
    forces: {type: array, items: {type: number}, default: [-1, 1]}
    smooth: {type: boolean, default: false}
    size: {type: integer, readOnly: true}
    wall: {type: string, $formula: "['hedge', 'stone'][size // 4]"}
profiles:
  level:
    small: {size: 2, depth: 1}
    large: {size: 4, depth: {$formula: size - 1}}
observation_space:
  type: object
  properties:
    speed: {$when: smooth, type: number}
    row: {type: integer, minimum: 0, maximum: {$formula: size - 1}}
    map: {tensor: {dtype: uint8, shape: [{$formula: size}, {$formula: size}, {$formula: depth}]}}
  required: [speed, row, map]
  additionalProperties: false
action_space:
  oneOf:
    - {$when: smooth, type: number, minimum: -1, maximum: 1}
    - {$when: not smooth, enum: [0, 1]}
"""


def maze(generated, shape=None):
    types = importlib.import_module(generated.contract.public_module)

    class Still:
        def __init__(self, parameters):
            size = parameters.size
            cells = TensorValue.from_numpy(numpy.zeros(shape or (size, size, size - 1), "uint8"))
            speed = 0.5 if parameters.smooth else None
            self.seen = types.Observation(row=size - 1, map=cells, speed=speed)

        def reset(self):
            return self.seen

        def step(self, action):
            return Step(self.seen, -1, False)

        def close(self):
            pass

    class Maze(generated):
        def create_environment(self, seed, scenario):
            return Still(self.parameters)

    return Maze


def test_facts_and_spaces_follow_the_parameters(base):
    kind = maze(base(SIZED))
    small, large = kind(), kind(level="large", weight=0.5, smooth=True)

    assert (small.spec.id, large.spec.id) == ("example/Maze-small/v1", "example/Maze-large/v1")
    assert (small.spec.max_episode_steps, large.spec.max_episode_steps) == (20, 80)
    assert (small.failure_return(), large.failure_return()) == (-1000, -3000)
    assert kind(forces=[-7, 1]).failure_return() == -7000
    assert large.spec.metadata["cells"] == 16
    assert (large.parameters.size, large.parameters.wall) == (4, "stone")
    assert "depth" not in large.spec.environment_parameters
    assert small.episodes("train", seed=1, count=2) == large.episodes("train", seed=1, count=2)

    assert small.observation_space()["required"] == ["row", "map"]
    assert large.observation_space()["required"] == ["speed", "row", "map"]
    assert large.spec.observation_space["properties"]["map"]["tensor"]["shape"] == [4, 4, 3]
    assert small.observation_space()["properties"]["row"]["maximum"] == 1
    assert small.action_space()["enum"] == [0, 1] and large.action_space()["type"] == "number"
    assert "x-" not in json.dumps([large.spec.observation_space, large.spec.action_space])
    assert_conforms(large)


def test_the_space_for_these_parameters_is_the_one_enforced(base):
    generated = base(SIZED)
    with Episode(maze(generated)(), EpisodeSpec(0)) as episode:
        episode.reset()
        assert episode.step(0.5).failure == "invalid_action"
    with pytest.raises(EvaluationError) as fault:
        Episode(maze(generated, shape=(4, 4, 3))(), EpisodeSpec(0)).reset()
    assert fault.value.rule == "observation_space"


def test_parameters_that_leave_a_formula_without_a_value_are_refused(base):
    kind = base("""
        max_episode_steps: {$formula: 12 / pace}
        gymnasium: {id: CartPole-v1}
        parameters: {properties: {pace: {type: number, default: 1}}}
    """)
    assert pickle.loads(pickle.dumps(kind.contract.formulas)) and kind(pace=4).horizon() == 3
    for pace, words in (0, "division by zero"), (5, "would be 2.4"), (-1, "would be -12"):
        with pytest.raises(ValueError, match=words):
            kind(pace=pace)


DOUBLING = {"a0": 1} | {f"a{n + 1}": {"$formula": f"[a{n}, a{n}]"} for n in range(30)}
SIZE = "\nparameters: {properties: {size: {type: integer, minimum: 0, default: 3}}}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("failure_return: {$formula: -siez}", ":1: /failure_return: no parameter or profile has"),
        ("failure_return: {$formula: size ^ 2}", "a power is written **"),
        ("failure_return: {$formula: 'size +'}", "is no formula"),
        ("failure_return: {$formula: size.real}", "cannot have 'size.real'"),
        ("failure_return: {$formula: \"open('x')\"}", "there is no function 'open'"),
        ("failure_return: {$formula: '[a for a in [1]]'}", "a formula cannot have"),
        ("failure_return: {$formula: 9 ** 9 ** 9}", "too large"),
        ("failure_return: {$formula: \"'a' * size\"}", "is no number"),
        ("failure_return: {$formula: max(1, size)}", "put the whole formula in quotes"),
        ("failure_return: {$text: low}", "/failure_return: expected a value of type number"),
        ("failure_return: {$formula: 1 / size}", "where size is 0: '1 / size' has no value"),
        ("max_episode_steps: {$formula: size}", ":1: /max_episode_steps: where size is 0: "),
        ("id: {$text: 'a{size'}", "written twice"),
        ("name: {$text: Maze}", "/name: this cannot follow a parameter"),
        ("action_space: {$when: size > 1, enum: [0]}", "/action_space/$when: belongs in a"),
        ("action_space: {oneOf: [{$when: size, enum: [0]}]}", "must be true or false"),
        ("action_space: {type: integer, not: {maximum: {$formula: size}}}", "nothing under `not`"),
        ("action_space: {enum: {$formula: '[size]'}}", "need a `type`"),
        ("action_space: {type: integer, minimum: 1, maximum: {$formula: size}}", "no value can"),
        ("action_space: {type: string, minLength: {$formula: size}}", "must be bounded"),
        ("action_space: {oneOf: {$when: 'false'}}", "belongs in a property"),
        (f"profiles: {{size: {{3: {DOUBLING}}}}}\nid: {{$text: '{{a30}}'}}", "over 100,000 items"),
        ("profiles: {sise: {3: {}}}", "did you mean 'size'"),
        ("profiles: {size: {4: {a: 1}}}", "there is no profile for '3'"),
        ("profiles: {size: {3: {a: 1}, 4: {}}}", "/profiles/size/4: 'a' is missing"),
        ("profiles: {size: {3: {size: 1}}}", "has a value elsewhere"),
        ("profiles: {size: [3]}", "must map each value"),
        ("profiles: {size: {3: {a: {$formula: a}}}}\nid: {$text: '{a}'}", "a needs a"),
    ],
)
def test_a_mistake_is_named_with_its_place(mistakes, text, words):
    assert words in mistakes(text + SIZE)


def test_a_derived_parameter_must_meet_its_schema(mistakes):
    report = mistakes("""
        parameters:
          properties:
            size: {enum: [2, 3], default: 2}
            half: {type: integer, $formula: size / 2}
    """)
    assert ":4: /parameters/properties/half: where size is 3: expected an integer" in report


def test_a_formula_means_what_python_would():
    draw = random.Random(0)

    def expression(depth):
        if not depth:
            return draw.choice(["a", "b", "2", "0.5", "-3"])
        x, y, z = (expression(depth - 1) for _ in range(3))
        arithmetic = f"({x} {draw.choice(['+', '-', '*', '/', '//', '%'])} {y})"
        others = [f"max({x}, {y})", f"abs({x} and {y} or {z})", f"({x} if {y} < {z} <= a else {z})"]
        return draw.choice([arithmetic, arithmetic, f"[{x}, {y}][not {z}]", *others])

    names = {"a": 7, "b": -1.25}
    for source in (expression(3) for _ in range(200)):
        try:
            expected = eval(source, dict(names))
        except ZeroDivisionError:
            with pytest.raises(FormulaError, match="zero"):
                fill({"$formula": source}, names.get)
        else:
            assert fill({"$formula": source}, names.get) == expected


def test_text_that_is_filled_in_stays_text():
    names = {"name": "{size}", "size": 2.0}
    assert fill({"$text": "{name} {{size}} {size} {size > 1}"}, names.get) == "{size} {size} 2 true"


def test_an_editor_accepts_formulas():
    schemas = [json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.schema.json")]
    registry = Registry().with_resources((s["$id"], Resource.from_contents(s)) for s in schemas)
    [schema] = (each for each in schemas if each["$id"].endswith("/benchmark.schema.json"))
    [lake] = ROOT.glob("environments/**/src/frozen_lake/benchmark.yaml")
    read = YAML(typ="safe", pure=True).load
    jsonschema.validate(read(lake) | read(SIZED), schema, registry=registry)
