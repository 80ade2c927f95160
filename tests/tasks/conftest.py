import importlib
import itertools
import json

import pytest

from codegen import write_project

CODE = """
from evopolicygym.authoring import InvalidAction, Step
from NAME._generated import QuizBase
from NAME_types import *

class Environment:
    def __init__(self, benchmark, seed, task):
        self.benchmark, self.seed, self.task = benchmark, seed, task

    def reset(self):
        return self.benchmark.opening(self.seed, self.task)

    def step(self, action):
        match action:
            case Think():
                return Step("Hm.", 0.25, False)
            case Answer(value) if value < 0:
                raise InvalidAction("an answer is never negative")
            case Answer(value):
                return Step("Done.", float(value == self.benchmark.truth(self.seed, self.task)), True)

    def close(self):
        pass

class Quiz(QuizBase):
    def opening(self, seed, task):
        return task.question

    def truth(self, seed, task):
        return task.answer

    def create_environment(self, seed, scenario):
        return Environment(self, seed, scenario)
"""
SPLITS = ("train", "validation", "test")
FILE = {
    "id": "tests/Quiz-v1",
    "name": "Quiz",
    "description": "Add.",
    "max_episode_steps": 3,
    "primary_metric": "mean_return",
    "score_direction": "maximize",
    "failure_return": -2,
    "observation_space": {"type": "string", "maxLength": 200},
    "tools": {
        "think": {"description": "Wait."},
        "answer": {
            "description": "Say the sum.",
            "parameters": {"properties": {"value": {"type": "integer"}}, "required": ["value"]},
        },
    },
    "tasks": {split: f"tasks/{split}.jsonl" for split in SPLITS},
    "scenario": {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "kind": {"type": "string"},
            "question": {"type": "string"},
            "choices": {"type": "array", "items": {"type": "integer"}},
            "answer": {"type": "integer", "maximum": 10**6},
        },
        "required": ["question", "answer"],
        "additionalProperties": False,
    },
}
_NUMBERS = itertools.count()


class Quizzes:
    """Writes, generates and imports a small question set."""

    def __init__(self, root):
        self.root = root

    @staticmethod
    def sums(first, count):
        return [
            {"kind": ("even", "odd")[n % 2], "question": f"{n} + 1", "answer": n + 1}
            for n in range(first, first + count)
        ]

    def write(self, files=(), **keys):
        """`files` replace a split's tasks or bytes, and `keys` those of the file; None removes."""
        self.name = name = f"quiz{next(_NUMBERS)}"
        self.package = package = self.root / name
        (package / "tasks").mkdir(parents=True)
        usual = {split: self.sums(100 * (at + 1), 20) for at, split in enumerate(SPLITS)}
        for split, tasks in (usual | dict(files)).items():
            if not isinstance(tasks, bytes):
                tasks = "".join(json.dumps(task) + "\n" for task in tasks).encode()
            (package / "tasks" / f"{split}.jsonl").write_bytes(tasks)
        file = {key: value for key, value in (FILE | keys).items() if value is not None}
        (package / "benchmark.json").write_text(json.dumps(file, indent=1))
        (package / "__init__.py").write_text(CODE.replace("NAME", name))
        (self.root / "pyproject.toml").write_text(
            f'[[tool.codegen.benchmarks]]\nsource = "{name}/benchmark.json"\n'
            f'public = "{name}_types/__init__.py"\nprivate = "{name}/_generated.py"\n'
        )
        write_project(self.root / "pyproject.toml")

    def __call__(self, files=(), **keys):
        """The Benchmark's class."""
        self.write(files, **keys)
        importlib.invalidate_caches()
        self.module = importlib.import_module(self.name)
        return self.module.Quiz


@pytest.fixture
def quiz(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return Quizzes(tmp_path)
