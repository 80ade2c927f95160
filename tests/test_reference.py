"""The reference agrees with the running code, and its drift check can fail."""

import ast
import inspect
import json
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from scripts.reference._api import api_pages

ROOT = Path(__file__).parents[1]
TOOLKIT = '''"""A toolkit."""
__all__ = ["Door"]
_WIDTH = 3

class Door:
    """A door."""
    def open(self, width: int = _WIDTH, *, quietly: bool = False) -> None:
        """Open it."""
'''


@pytest.fixture
def project(tmp_path):
    shutil.copytree(ROOT / "schemas", tmp_path / "schemas")
    shutil.copytree(ROOT / "codegen/runtime", tmp_path / "codegen/runtime")
    (tmp_path / "codegen/__init__.py").write_text('"""A generator."""')
    (tmp_path / "evopolicygym").mkdir()
    (tmp_path / "evopolicygym/__init__.py").write_text(TOOLKIT)
    return tmp_path


def reference(project, *options):
    command = [sys.executable, "-m", "scripts.reference", *options, project]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.returncode, done.stderr.splitlines()


def test_the_check_finds_a_changed_page_and_a_stray_one(project):
    assert reference(project) == (0, [])
    page = project / "docs/reference/evopolicygym.md"
    written = page.read_text("utf-8")
    assert "def open(width: int = 3, *, quietly: bool = False) -> None" in written

    (project / "evopolicygym/__init__.py").write_text(TOOLKIT.replace("= 3", "= 4"))
    page.with_name("gone.md").touch()
    stale = "docs/reference/{}.md is out of date; run `make reference`".format
    assert reference(project, "--check") == (1, [stale("evopolicygym"), stale("gone")])
    assert page.read_text("utf-8") == written


def test_a_name_a_method_or_a_key_that_is_not_described_fails(project):
    bare = TOOLKIT.replace('"""A door."""', "").replace('"""Open it."""', "pass")
    (project / "evopolicygym/__init__.py").write_text(bare)
    file = project / "schemas/benchmark.schema.json"
    schema = json.loads(file.read_text("utf-8"))
    del schema["properties"]["retries"]["properties"]["limit"]["description"]
    file.write_text(json.dumps(schema))
    assert reference(project) == (
        1,
        [
            "schemas/benchmark.schema.json: retries.limit has no description",
            "evopolicygym/__init__.py:5: Door is public, and has no docstring",
            "evopolicygym/__init__.py:7: open is public, and has no docstring",
        ],
    )


def parameters_shown(text):
    """The names, the kinds and whether there is a default, from `(a: int = 1) -> None`."""
    source = re.sub(r"\) -> .*$", ")", text)
    arguments = ast.parse(f"def shown{source}: ...").body[0].args
    for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
        each.annotation = None
    for each in filter(None, (arguments.vararg, arguments.kwarg)):
        each.annotation = None
    arguments.defaults = [ast.Constant(0) for _ in arguments.defaults]
    arguments.kw_defaults = [each and ast.Constant(0) for each in arguments.kw_defaults]
    return parameters_of(eval(f"lambda {ast.unparse(arguments)}: None"))


def parameters_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default is each.empty) for each in parameters]


def test_each_signature_is_that_of_the_running_code():
    entry = r"^## \w+ `(\w+)`\n\n```py\n(?:class .*\n)?(?:async )?(?:def )?\1(\([^`]*)\n```"
    shown, running = {}, {}
    for page in api_pages(ROOT):
        if page.file == "evopolicygym.trainers.verl.md":  # it imports verl
            continue
        module = import_module(page.file.removesuffix(".md"))
        for name, text in re.findall(entry, page.text, re.MULTILINE):
            if "\ndef " not in text:  # overloads differ from what runs
                shown[page.file, name] = parameters_shown(text)
                running[page.file, name] = parameters_of(getattr(module, name))
    assert shown == running and len(shown) > 150
