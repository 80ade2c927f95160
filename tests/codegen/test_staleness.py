"""A generated module that no longer fits its source, or its runtime, says so."""

import subprocess
import sys

import pytest

import codegen
from codegen._cli import main
from codegen.runtime import VERSION, StaleError
from tests.codegen.support import load

FILE = """\
id: example/Maze/v1
name: Maze
description: |
  Find the exit.
  # is a wall
max_episode_steps: 20
primary_metric: mean_return
score_direction: maximize
failure_return: -20
metadata: {tag: "a #1", ratio: 1, sign: "-", nested: {a: 1, b: 2}, pairs: [[1], 2]}
observation_space: {type: boolean}
action_space: {enum: [0, 1]}
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "benchmark.yaml").write_text(FILE)
    (tmp_path / "pyproject.toml").write_text(
        '[[tool.codegen.benchmarks]]\nsource = "benchmark.yaml"\n'
        'public = "stale_types.py"\nprivate = "stale_base.py"\n'
    )
    assert main([]) == 0
    yield tmp_path / "benchmark.yaml"
    sys.modules.pop("stale_types", None)


def import_base():
    __import__("stale_base")
    del sys.modules["stale_base"]


EDITS = [
    ("[0, 1]", '["0", "1"]'),
    ("[0, 1]", "[0, 1.0]"),
    ("[0, 1]", "[0, true]"),
    ("[0, 1]", "[[0, 1]]"),
    ("[0, 1]", "[0 1]"),
    ("[0, 1]", "[0, 1"),
    ("a #1", "a #2"),
    ("a #1", "a  #1"),
    ("is a wall", "is a door"),
    ('"-"', '"."'),
    ("[[1], 2]", "[[1, 2]]"),
    ("{a: 1, b: 2}", "{a: 1}, b: 2"),
    ("{a: 1, b: 2}", "{b: 2, a: 1}"),
    ("name: Maze", "name: Cave\nname: Maze"),
]


def test_every_change_of_meaning_is_an_edit(source):
    for old, new in EDITS:
        source.write_text(FILE)
        import_base()
        source.write_text(FILE.replace(old, new))
        for _ in range(2):
            with pytest.raises(StaleError, match=r"benchmark\.yaml has changed"):
                import_base()


def test_another_spelling_is_no_edit_and_changes_no_generated_code(source):
    text = FILE.replace("{enum: [0, 1]}", "  # left, right\n  'enum':\n    - 0\n    - 0x1")
    source.write_text(f"# Notes\n{text}", encoding="utf-8-sig", newline="\r\n")
    import_base()
    assert main(["--check"]) == 0


def test_a_file_is_parsed_only_when_its_bytes_are_new(source):
    def parses():
        script = "import sys, stale_base; print('ruamel.yaml' in sys.modules)"
        return subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"

    assert parses() and not parses()
    source.write_text(f"# Notes\n{FILE}")
    assert parses()


def test_freshness_is_checked_where_nothing_can_be_written(source):
    source.with_name("__pycache__").write_text("not a folder")
    import_base()
    source.write_text(FILE.replace("[0, 1]", '["0", "1"]'))
    with pytest.raises(StaleError):
        import_base()


@pytest.mark.parametrize(
    "opening",
    [
        "from codegen.runtime import Mismatch, Rejected, Unchecked",
        "from codegen import runtime\nruntime.require_fresh(__name__, {})",
    ],
)
def test_a_module_of_the_first_generator_says_to_regenerate_it(opening):
    with pytest.raises(StaleError, match=r"^generated_\d+ was written by an older generator; reg"):
        load(opening)


@pytest.mark.parametrize(("step", "age"), [(-1, "an older"), (1, "a newer")])
def test_a_module_of_another_version_says_to_regenerate_it(step, age):
    text = codegen.generate({"type": "integer"})
    with pytest.raises(StaleError, match=rf"^generated_\d+ was written by {age} .*-m codegen`$"):
        load(text.replace(f"import v{VERSION} ", f"import v{VERSION + step} "))
