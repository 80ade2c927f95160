"""Benchmark files, through `python -m codegen` and the modules that it writes."""

import base64
import importlib
import itertools
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import jsonschema
import numpy
import pytest

import codegen
from codegen._cli import main
from codegen.runtime import ValidationError
from evopolicygym.policy import TensorValue
from tests.codegen.support import mypy, run_codegen

CARTPOLE = Path(__file__).parents[2] / "environments/gymnasium/classic_control/cartpole"
HEAD = """\
id: example/Maze/v1
name: Maze
description: Find the exit.
max_episode_steps: 20
primary_metric: mean_return
score_direction: maximize
failure_return: -20
"""
_numbers = itertools.count()


def project(folder, text):
    name = f"maze{next(_numbers)}"
    (folder / "benchmark.yaml").write_text(textwrap.dedent(text), encoding="utf-8")
    (folder / "pyproject.toml").write_text(
        f'[[tool.codegen.benchmarks]]\nsource = "benchmark.yaml"\n'
        f'public = "{name}_types/__init__.py"\nprivate = "{name}.py"\n'
    )
    return name


@pytest.fixture
def generate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def modules(text):
        name = project(tmp_path, HEAD + textwrap.dedent(text))
        assert main([]) == 0
        importlib.invalidate_caches()
        return importlib.import_module(f"{name}_types"), importlib.import_module(name)

    return modules


@pytest.fixture
def mistakes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def lines(text):
        project(tmp_path, text)
        assert main([]) == 2 and not list(tmp_path.rglob("*.py"))
        return capsys.readouterr().err.splitlines()

    return lines


RICH = f"""
observation_space:
  type: object
  properties:
    view: {{tensor: {{dtype: float32, shape: [2], minimum: [-0.1, null], maximum: 0.1}}}}
    grid: {{tensor: {{dtype: uint8, shape: [2, 2], maximum: 9}}}}
    blob: {{bytes: {{maxLength: 2}}}}
    at: {{$ref: "#/$defs/Cell"}}
    speed: {{type: number}}
    count: {{type: integer}}
  additionalProperties: false
action_space:
  oneOf:
    - {{$ref: "#/$defs/Go"}}
    - {{bytes: {{maxLength: 1}}}}
    - {{tuple: [{{$ref: "#/$defs/Go"}}, {{type: boolean}}]}}
parameters:
  properties:
    gravity: {{type: number, default: 10}}
    start: {{$ref: "#/$defs/Go", default: {{kind: go, by: 1}}}}
    walls: {{type: array, items: {{type: integer}}, default: [1]}}
    label: {{type: string}}
    engine: {{const: v1}}
scenario: {{$ref: "#/$defs/Secret"}}
step_metrics: {{type: object, properties: {{last: {{$ref: "#/$defs/Go"}}}}}}
feedback: {{type: [object, "null"], properties: {{note: {{type: string}}}}}}
$defs:
  Cell: {{tuple: [{{type: integer}}, {{type: integer}}]}}
  Go:
    type: object
    properties: {{kind: {{const: go}}, by: {{type: integer}}}}
    required: [kind, by]
    additionalProperties: false
  Secret: {{type: object, properties: {{exit: {{$ref: "#/$defs/Cell"}}}}}}
fixtures:
  - episode: {{environment_seed: 7, scenario: {{exit: {{$type: tuple, items: [1, 2]}}}}}}
    actions: [{{kind: go, by: 1}}, {{$type: bytes, base64: "{base64.b64encode(b"a").decode()}"}}]
"""


def test_a_numpy_action_is_converted_without_loading_the_compiler(generate, tmp_path):
    _, private = generate("""
        observation_space: {type: boolean}
        action_space: {allOf: [{$ref: "#push"}]}
        $defs:
          Push: {$anchor: push, tensor: {dtype: float32, shape: [2]}}
    """)
    (tmp_path / "program").mkdir()
    (tmp_path / "program/policy.py").write_text(
        "import numpy, types\n"
        "def make_policy(context): return types.SimpleNamespace(act=lambda _: numpy.ones(2))"
    )
    script = f"""
        import sys, types
        from evopolicygym import Program, evaluate
        from evopolicygym.authoring import Step
        from {private.__name__} import MazeBase

        class Maze(MazeBase):
            def create_environment(self, seed, scenario):
                step = lambda push: Step(True, float(push.to_numpy().sum()), True)
                return types.SimpleNamespace(reset=lambda: True, step=step, close=lambda: None)

        score = evaluate(Program.from_directory("program"), Maze()).feedback.score
        print(score, "codegen._compilation" in sys.modules)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    assert subprocess.check_output(command, text=True) == "2.0 False\n"


def test_spaces_hold_exactly_the_policy_values_that_they_describe(generate):
    public, _ = generate(RICH)

    def tensor(values, dtype):
        return TensorValue.from_numpy(numpy.array(values, dtype))

    good = {
        "view": [tensor([-0.1, 0.1], "float32"), tensor([0, -1e30], "float32")],
        "grid": [tensor([[0, 9], [1, 2]], "uint8")],
        "blob": [b"", b"ab"],
        "at": [(1, 2), (1.0, 2)],
        "speed": [2, 1e300],
        "count": [2.0, 2**64 - 1, -(2**63)],
    }
    bad = {
        "view": [tensor([-0.11, 0], "float32"), tensor([0, 0], "float64"), tensor([0], "float32")],
        "grid": [tensor([[0, 10], [1, 2]], "uint8"), [[0, 9], [1, 2]]],
        "blob": [b"abc", "a", bytearray(1)],
        "at": [[1, 2], (1,), (1, "2")],
        "speed": [True, float("nan"), float("inf"), 2**64, numpy.float64(1)],
        "count": [True, 2**64, 1e30, 0.5],
    }
    for space in (public.OBSERVATION, codegen.compile_space(public.OBSERVATION.schema)):
        for key in good:
            for value in good[key]:
                assert space.unstructure(space.structure({key: value})) == {key: value}
            for value in bad[key]:
                with pytest.raises(ValidationError, match=f"^/{key}"):
                    space.structure({key: value})
    typed = public.OBSERVATION.structure({"speed": 2, "count": 2.0})
    assert (repr(typed.speed), repr(typed.count)) == ("2.0", "2")


def test_the_public_part_tells_nothing_private_and_both_are_typed(generate, tmp_path):
    public, private = generate(RICH)
    assert "Secret" not in Path(public.__file__).read_text() and private.Go is public.Go
    assert private.Scenario is private.Secret
    assert set(public.OBSERVATION.schema["$defs"]) == {"Cell"}
    jsonschema.Draft202012Validator.check_schema(public.ACTION.schema)
    script = f"import sys, {public.__name__}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, text=True
    ).split()
    assert not {"gymnasium", "cattrs", "evopolicygym.authoring", private.__name__} & set(loaded)
    assert mypy(tmp_path).startswith("Success")


def test_the_constructor_checks_and_publishes_its_arguments(generate):
    public, private = generate(RICH)

    class Maze(private.MazeBase):
        def create_environment(self, seed, scenario):
            raise AssertionError("no Environment is needed for a spec")

    defaults = {"gravity": 10.0, "start": {"kind": "go", "by": 1}, "walls": [1], "engine": "v1"}
    assert Maze().spec.environment_parameters == defaults
    assert Maze(gravity=10).spec.environment_digest == Maze().spec.environment_digest
    for start in (public.Go(by=3), {"kind": "go", "by": 3}):
        assert Maze(start=start).parameters.start == public.Go(by=3)
    with pytest.raises(ValueError, match="/walls/0"):
        Maze(walls=["a"])
    with pytest.raises(TypeError, match="engine"):
        Maze(engine="v2")


def test_classes_take_numpy_scalars_and_say_what_to_do_with_arrays(generate):
    public, private = generate(RICH)
    made = public.Observation(
        at=(numpy.int8(1), 2), speed=numpy.float32(0.5), count=numpy.uint64(3)
    )
    assert repr(made.to_plain()) == repr({"at": (1, 2), "speed": 0.5, "count": 3})
    walls = [numpy.int64(4)]
    maze = type("Maze", (private.MazeBase,), {"create_environment": None})(walls=walls)
    assert repr(maze.parameters.walls) == "[4]" and type(walls[0]) is numpy.int64

    for fields, cause in [
        ({"count": numpy.True_}, "^/count: .* found True$"),
        ({"speed": numpy.float64("nan")}, "^/speed: .* found nan$"),
        ({"count": numpy.timedelta64(1, "ns")}, "^/count"),
        ({"view": numpy.zeros(2, "float32")}, "convert it with TensorValue.from_numpy"),
    ]:
        with pytest.raises(ValidationError, match=cause):
            public.Observation(**fields)
    with pytest.raises(ValidationError, match=r"convert it with \.tolist"):
        public.Parameters(walls=numpy.arange(2))


def test_a_constructor_may_also_take_a_config(generate, mistakes):
    spaces = "observation_space: {type: boolean}\naction_space: {type: boolean}\n"
    text = f"{spaces}accepts_config: true\nparameters:\n  required: [size, engine]\n"
    text += "  properties: {size: {type: integer}, engine: {const: v1}, fog: {type: boolean}}\n"
    (line,) = mistakes(HEAD + text.replace("fog", "config"))
    assert "/accepts_config: the parameter 'config'" in line
    public, private = generate(text)
    maze = type("Maze", (private.MazeBase,), {"create_environment": None})

    config = public.Parameters(size=3)
    assert maze(config).spec == maze(config=config).spec == maze(size=3).spec
    with pytest.raises(TypeError, match="not both"):
        maze(config, size=3)
    with pytest.raises(TypeError, match="not dict"):
        maze({"size": 3})
    with pytest.raises(ValueError, match="'size'"):
        maze()


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("metadata:\n\ta: 1", "indent with spaces"),
        ("metadata: Goal: the exit", "quote text"),
        ("metadata:\n  a:\n    b: {}\n   c: 2", "indented wrongly"),
    ],
)
def test_broken_yaml_gets_a_remedy(mistakes, text, remedy):
    (line,) = mistakes(HEAD + text)
    assert remedy in line


TAGGED = """\
observation_space: {type: "null"}
action_space:
  type: object
  properties: {$type: {const: tuple}}
  required: [$type]
  additionalProperties: false
fixtures: [{episode: {environment_seed: 7}, actions: [%s]}]
"""


def test_a_fixture_wraps_an_object_that_has_a_type_key_of_its_own(generate):
    _, private = generate(TAGGED % "{$type: dict, entries: {$type: tuple}}")
    assert """{"$type": "tuple"}""" in Path(private.__file__).read_text()


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("{$type: tuple}", "the key 'items' is missing"),
        ("[{$type: set}]", "/0/$type: 'set' is not one of bytes, tuple, tensor, dict; "),
        (
            "{$type: tensor, dtype: banana, shape: [], base64: AA==}",
            "dtype: 'banana' is not one of bool",
        ),
        ("{$type: tensor, dtype: int16, shape: [1], base64: AA==}", "needs 2 bytes"),
    ],
)
def test_a_malformed_tagged_value_in_a_fixture_is_reported(mistakes, action, cause):
    assert any(cause in line for line in mistakes(HEAD + TAGGED % action))


def test_a_subfolder_is_told_where_the_project_is(tmp_path):
    project(tmp_path, HEAD)
    (tmp_path / "src").mkdir()
    assert f"run this in {tmp_path}," in run_codegen(tmp_path / "src").stderr


def test_definitions_in_other_files_keep_their_names(generate, tmp_path):
    (tmp_path / "cards.yaml").write_text("$defs: {Suit: {enum: [red, black]}}")
    public, _ = generate(
        """
        observation_space:
          type: object
          properties:
            trump: {anyOf: [{$ref: "cards.yaml#/$defs/Suit"}, {type: "null"}]}
            left:
              type: object
              propertyNames: {$ref: "cards.yaml#/$defs/Suit"}
              additionalProperties: {type: integer}
          required: [trump, left]
          additionalProperties: false
        action_space: {type: boolean}
        """
    )
    assert public.Observation.__annotations__ == {"trump": "Suit | None", "left": "dict[Suit, int]"}
    assert public.OBSERVATION.schema["$defs"] == {"Suit": {"enum": ["red", "black"]}}
    assert not public.OBSERVATION.is_valid({"trump": None, "left": {"green": 1}})


def test_all_mistakes_are_reported_at_once(mistakes):
    text = HEAD.replace("score_direction", "score_directon") + textwrap.dedent(
        """\
        observation_space:
          type: object
          properties:
            x: {type: integer, maximun: 3}
            x2: {type: string}
            x2: {type: string}
        action_space: {enum: [left, right]}
        parameters:
          properties:
            length: {type: integer, minimum: 2, default: 1}
        fixtures:
          - episode: {environment_seed: 7}
            actions:
              - left
              - up
          - {episode: {environment_seed: -1}, actions: []}
        """
    )
    wanted = [
        (6, "/score_directon", "did you mean 'score_direction'?"),
        (8, "/observation_space", "add `additionalProperties: false`"),
        (11, "/observation_space/properties/x/maximun", "did you mean 'maximum'?"),
        (13, "/observation_space/properties/x2", "given twice"),
        (13, "/observation_space/properties/x2", "add `maxLength: 256`"),
        (17, "/parameters/properties/length/default", "at least 2, found 1"),
        (22, "/fixtures/0/actions/1", "one of 'left', 'right', found 'up'"),
        (23, "/fixtures/1/episode/environment_seed", "minimum of 0"),
    ]
    for line, (number, pointer, cause) in zip(mistakes(text), wanted, strict=True):
        assert line.startswith(f"benchmark.yaml:{number}: {pointer}: ") and cause in line


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("{}", "add `type: number`"),
        ("true", "any type"),
        ("{properties: {a: {const: 1}}, additionalProperties: false}", "add `type: object`"),
        ("{type: array, items: {type: integer}}", "add `maxItems: 256`"),
        ("{type: array, maxItems: 3}", "add `items:"),
        ("{type: array, maxItems: 3, items: {type: string}}", "/items: this string"),
        ("{bytes: {}}", "maxLength: 256"),
        ("{tuple: [{type: string}]}", "/tuple/0: this string"),
        ("{anyOf: [{type: integer}, {type: string}]}", "/anyOf/1: this string"),
        ("{type: object, additionalProperties: {type: integer}}", "maxProperties"),
        ("{type: array, maxItems: 2, items: {$ref: '#/action_space'}}", "contain itself"),
        (
            "{type: object, properties: {left: {const: 1}}, required: [lft], additionalProperties: false}",
            "did you mean 'left'?",
        ),
        ("{type: float}", "did you mean 'number'?"),
        ("{type: integer, enum: [a]}", "no value can meet"),
        ("{type: integer, minimum: 5, maximum: 1}", "no value can meet"),
        ("{type: number, maximum: .inf}", "leave the keyword out"),
        ("{tensor: {dtype: float, shape: [1]}}", "did you mean 'float"),
        ("{tensor: {dtype: uint8, shape: [2], minimum: [0]}}", "has 1 bounds"),
        ("{tensor: {dtype: uint8, shape: [2], minimum: 300}}", "no uint8 lies"),
        ("{tensor: {dtype: uint8, shape: [2], maximun: 3}}", "did you mean 'maximum'?"),
        ("{tensor: {dtype: uint8, shape: [2]}, maximum: 3}", "inside `tensor`"),
        ("{type: array, maxItems: 3, items: {const: 1}, maximum: 3}", "no effect"),
        ("[left, right]", "write `enum: [...]`"),
        ("{type: Discrete}", "write `type: integer`"),
        ("{type: tensor}", "write `tensor: {"),
        ("{type: boolean, dtype: bool}", "inside `tensor`"),
        ("{type: boolean, required: true}", "the object around it"),
        ("{type: boolean, speed: {type: number}}", "goes under `properties`"),
        (
            "{type: object, properties: {required: [a]}, additionalProperties: false}",
            "check its indentation",
        ),
        ("{$ref: '#/$defs/Move'}", "cannot resolve"),
    ],
)
def test_a_faulty_space_gets_one_message_that_says_what_to_do(mistakes, space, cause):
    (line,) = mistakes(f"{HEAD}observation_space: {{type: boolean}}\naction_space: {space}\n")
    assert line.startswith("benchmark.yaml:9: /action_space") and cause in line


@pytest.mark.parametrize(
    "space",
    [
        "{type: array, prefixItems: [{type: integer}], items: false}",
        "{type: object, propertyNames: {enum: [a, b]}, additionalProperties: {type: integer}}",
        "{type: object, allOf: [{properties: {a: {const: 1}}}], unevaluatedProperties: false}",
        "{type: string, oneOf: [{maxLength: 2}, {const: long}], x-unit: words}",
    ],
)
def test_there_are_many_ways_to_be_bounded(generate, space):
    public, _ = generate(f"observation_space: {{type: boolean}}\naction_space: {space}\n")
    assert not public.ACTION.is_valid(None)


def test_renaming_an_observation_field_fails_the_check_and_then_mypy(tmp_path):
    folder = shutil.copytree(CARTPOLE, tmp_path / "cartpole")
    source = folder / "src/cartpole/benchmark.yaml"
    assert run_codegen(folder, "--check").returncode == 0
    source.write_text(source.read_text().replace("title: pole_angle\n", "title: tilt\n"))
    done = run_codegen(folder, "--check")
    assert done.returncode == 1 and "cartpole_types/__init__.py" in done.stderr
    assert run_codegen(folder).returncode == 0
    assert '"Observation" has no attribute "pole_angle"' in mypy(folder, "src")


def test_a_format_is_enforced(generate):
    public, _ = generate("""
        observation_space: {type: string, format: date, maxLength: 10}
        action_space: {enum: [0]}
    """)
    assert public.OBSERVATION.is_valid("2024-02-29") and not public.OBSERVATION.is_valid(
        "2023-02-29"
    )


def test_a_format_that_would_bound_nothing_is_refused(mistakes):
    spaces = """\
observation_space: {type: string, format: datetime, maxLength: 30}
action_space: {type: integer, format: int32}
"""
    unknown, misplaced = mistakes(HEAD + spaces)
    assert "'datetime' is unknown" in unknown and "did you mean 'date-time'" in unknown
    assert "`format` has no effect on an integer" in misplaced
