import json
import os

import pytest

from evopolicygym.cli import main
from tests.schema_validation import validate
from tests.suite.support import write_program

TINY = """
name: Tiny
episodes: 6
members:
  pole: {benchmark: cartpole, anchors: {zero: 20, one: 500}}
  lookup_submit:
    parameters: {random_value: true}
    anchors: {zero: 0, one: 1}
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A current folder with tiny.yaml, and a Program in mine/ for each of its members."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(os.devnull)  # so that what a suite adds to the path is undone
    (tmp_path / "tiny.yaml").write_text(TINY)
    write_program(tmp_path / "mine" / "pole", "int(o[2] > 0)")
    write_program(tmp_path / "mine" / "lookup_submit", "'lookup'")
    return tmp_path


@pytest.fixture
def command(here, capfd):
    """Runs `evopolicygym suite`, and gives its status, its output and its errors."""

    def run(*words):
        status = main(["suite", *words])
        out, err = capfd.readouterr()
        if "--json" in words and out:
            validate(out := json.loads(out), "commands/suite.schema.json")
        return status, out, err

    return run
