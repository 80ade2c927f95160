import importlib
import itertools
import textwrap

import pytest

from codegen._cli import main

HEAD = {
    "id": "example/Maze/v1",
    "name": "Maze",
    "description": "Find the exit.",
    "max_episode_steps": 20,
    "primary_metric": "mean_return",
    "score_direction": "maximize",
    "failure_return": -2000,
    "observation_space": "{enum: [0, 1]}",
    "action_space": "{enum: [0, 1]}",
}
_numbers = itertools.count()


def write(folder, text):
    """The keys that `text` lacks follow it, so that its own lines keep their numbers."""
    text, name = textwrap.dedent(text).lstrip("\n"), f"bridged{next(_numbers)}"
    rest = "".join(
        f"{key}: {value}\n" for key, value in HEAD.items() if f"\n{key}:" not in f"\n{text}"
    )
    (folder / "benchmark.yaml").write_text(f"{text.rstrip()}\n{rest}", encoding="utf-8")
    (folder / "pyproject.toml").write_text(
        '[[tool.codegen.benchmarks]]\nsource = "benchmark.yaml"\n'
        f'public = "{name}_types/__init__.py"\nprivate = "{name}.py"\n'
    )
    return name


@pytest.fixture
def base(tmp_path, monkeypatch):
    """The generated base of a benchmark file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def generate(text):
        name = write(tmp_path, text)
        assert main([]) == 0
        importlib.invalidate_caches()
        return importlib.import_module(name).MazeBase

    return generate


@pytest.fixture
def mistakes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def report(text):
        write(tmp_path, text)
        assert main([]) == 2 and not list(tmp_path.rglob("*.py"))
        return capsys.readouterr().err

    return report
