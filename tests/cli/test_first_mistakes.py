"""What the commands say about the mistakes that a new author makes."""

import itertools
import json
import sys

import pytest

import codegen._cli
from evopolicygym.cli import main

FILE = """\
id: example/Farm/v1
name: Farm
description: Wait.
max_episode_steps: 2
primary_metric: mean_return
score_direction: maximize
failure_return: 0
parameters:
  properties:
    growRate: {type: number, default: 0.5}
    class: {type: string, default: a}
    level: {enum: ["1", "2"], default: "1"}
    note: {type: string}
observation_space:
  type: object
  properties:
    day: {type: integer}
  required: [day]
  additionalProperties: false
action_space: {$ref: actions.yaml}
"""
MODULE = """\
import numpy
from evopolicygym.authoring import Step
from NAME_generated import FarmBase
from NAME_types import Observation

class Farm:
    def reset(self): return Observation(day=0)
    def step(self, action): return Step(Observation(day=numpy.int64(1)), 1, False)
    def close(self): pass

class FarmBenchmark(FarmBase):
    def create_environment(self, seed, scenario): return Farm()
    def feedback_content(self, outcomes, score): return self.parameters
"""
POLICY = "class P:\n    def act(self, seen): return 0\ndef make_policy(context): return P()\n"
_numbers = itertools.count()


class Project:
    """An uninstalled project with a src folder, in the working directory."""

    def __init__(self, folder, capfd):
        self.name, self._capfd = f"farm{next(_numbers)}", capfd
        self.module = folder / f"src/{self.name}.py"
        (folder / "benchmark.yaml").write_text(FILE)
        (folder / "actions.yaml").write_text("enum: [0, 1]\n")
        (folder / "program").mkdir()
        (folder / "program/policy.py").write_text(POLICY)
        (folder / "pyproject.toml").write_text(
            '[[tool.codegen.benchmarks]]\nsource = "benchmark.yaml"\n'
            f'public = "src/{self.name}_types/__init__.py"\n'
            f'private = "src/{self.name}_generated.py"\n'
        )
        assert codegen._cli.main([]) == 0
        self.edit("", "")

    def edit(self, old, new):
        assert old in MODULE
        self.module.write_text(MODULE.replace(old, new).replace("NAME", self.name))

    def run(self, command, *words):
        self._capfd.readouterr()
        return main([command, f"{self.name}:FarmBenchmark", *words]), *self._capfd.readouterr()


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return Project(tmp_path, capfd)


@pytest.mark.parametrize(
    ("file", "old", "new"), [("benchmark.yaml", "steps: 2", "steps: 3"), ("actions.yaml", "1", "2")]
)
def test_an_edit_is_refused_until_it_is_generated(project, tmp_path, monkeypatch, file, old, new):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    path = tmp_path / file
    path.write_text(path.read_text().replace(old, new))
    for words in (["check"], ["evaluate", "program"]):
        status, output, errors = project.run(*words)
        assert (status, output) == (1, "")
        assert f"{file} has changed since its types were generated; run `python -m" in errors
    assert codegen._cli.main([]) == 0
    assert project.run("evaluate", "program")[0] == 0


def test_comments_encodings_and_a_missing_source_are_no_edit(project, tmp_path):
    text = f"# Notes\n---\n\n{FILE}".replace("\n", "  # why\r\n").replace(", ", " ,  ")
    (tmp_path / "benchmark.yaml").write_bytes(text.encode("utf-16"))
    assert codegen._cli.main(["--check"]) == 0
    (tmp_path / "actions.yaml").unlink()
    assert project.run("evaluate", "program")[0] == 0


def test_parameters_go_by_either_name_and_text_stays_text(project):
    given = ["growRate=1", "class=1.10", "level=2", "note=[true"]
    words = [f"--param={pair}" for pair in given]
    status, output, _ = project.run("evaluate", "program", "--json", *words)
    published = {"growRate": 1.0, "class": "1.10", "level": "2", "note": "[true"}
    assert (status, json.loads(output)["content"]) == (0, published)
    assert project.run("check", "--param=grow_rate=1", *words[1:])[0] == 0
    status, _, errors = project.run("check", "--param=grow_rate=1", "--param=growRate=2")
    assert status == 2 and "grow_rate is given twice" in errors


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("day=0)", "day=0), {}", "the observation alone, with no info"),
        ("return Step(", "return (", "write `return Step(observation, reward, terminated)`"),
        ("day=0", "day='0'", "NAME.py:7, in reset"),
        ("return Farm()", "Farm()", "create_environment() gave None"),
        ("return Farm()", "return Farm", "gave the class Farm; call it"),
        ("def close", "def shut", "gave a Farm, which has no close()"),
        ("(FarmBase):", "(FarmBase):\n    horizon = 5", "horizon must be a method"),
        ("import numpy", "import numpy as", "src/NAME.py:1"),
        ("class FarmBenchmark", "class FarmBench", "no 'FarmBenchmark'; it has FarmBench\n"),
        ("(FarmBase):", "(FarmBase):\n    def __init__(self): pass", "call super().__init__()"),
    ],
)
def test_a_mistake_in_the_code_is_named(project, old, new, expected):
    project.edit(old, new)
    status, _, errors = project.run("evaluate", "program")
    assert status and expected.replace("NAME", project.name) in errors
    assert "Traceback" not in errors


def test_numpy_scalars_in_plain_values_are_converted(project):
    text = MODULE.replace("Observation(day=0)", "{'day': numpy.int8(0)}")
    text = text.replace("self.parameters", "{'mean': numpy.mean([1, 2])}")
    project.module.write_text(text.replace("NAME", project.name))
    status, output, _ = project.run("evaluate", "program", "--json")
    assert (status, json.loads(output)["content"]) == (0, {"mean": 1.5})


@pytest.mark.parametrize(
    ("written", "meant"), [("episode_scores", "episode_score"), ("max_episode_steps", "horizon")]
)
def test_a_misnamed_hook_is_pointed_out(project, written, meant):
    project.edit("def feedback_content", f"def {written}")
    with pytest.warns(UserWarning, match=f"did you mean '{meant}'") as caught:
        project.run("evaluate", "program")
    assert caught[0].filename == str(project.module)
