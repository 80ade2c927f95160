"""Fill in the templates, generate the types, and put the result in place whole or not at all."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template

from codegen import SchemaError, write_project
from codegen.files import filling
from evopolicygym import __version__
from evopolicygym._base.file_tree import File, write_files
from evopolicygym._episode.contract import DEFAULT_SPLITS
from evopolicygym._records.commands_generated.new import NewBenchmark
from evopolicygym.errors import InputError
from evopolicygym.scaffold._names import names_for
from evopolicygym.scaffold._toolkit import toolkit_from

_COMMON = {
    "README.md": "readme",
    "pyproject.toml": "pyproject",
    "requirements.txt": "requirements",
    ".gitignore": "gitignore",
    ".pre-commit-config.yaml": "pre-commit",
    ".github/workflows/ci.yml": "workflow",
    "tests/test_$package.py": "tests",
}
_BENCHMARK_FILE = "src/$package/benchmark.yaml"
_CODE = "src/$package/__init__.py"
_BASELINE = "src/$package/baseline/policy.py"
_CORRIDOR = {_BENCHMARK_FILE: "corridor-file", _CODE: "corridor", _BASELINE: "corridor-baseline"}
_QUESTIONS = {
    _BENCHMARK_FILE: "questions-file",
    _CODE: "questions",
    _BASELINE: "questions-baseline",
    **{f"src/$package/tasks/{split}.jsonl": f"questions-{split}" for split in DEFAULT_SPLITS},
}
_TASKS_ROW = "| `src/{}/tasks/` | The private tasks of each split, one on each line |\n"
_DERIVED = {_CODE: "derived", _BASELINE: "derived-baseline"}


def new_benchmark(
    directory: str | os.PathLike[str],
    *,
    from_gymnasium: str | None = None,
    tasks: bool = False,
    name: str | None = None,
    toolkit: str | None = None,
) -> NewBenchmark:
    """Write a distribution into `directory`, which may hold nothing but hidden entries like .git.

    The benchmark is a small corridor to edit; or with `tasks` a small question set with tools; or it
    wraps the Gymnasium environment `from_gymnasium` (`ID` or `module:ID`). It is named after `name`,
    or else the directory. `toolkit` is the path or git URL to install EvoPolicyGym from; the default
    is where this installation came from.

    Raises InputError, BenchmarkError if the environment crashes, or OSError. Nothing is left then.
    """
    if not os.fspath(directory):
        raise InputError("the directory's name is empty")
    if tasks and from_gymnasium is not None:
        raise InputError("a benchmark starts from tasks or from Gymnasium, not from both")
    typed = Path(os.path.abspath(os.path.expanduser(directory)))
    target = Path(os.path.realpath(typed))
    _require_room(target)
    names = names_for(typed.name if name is None else name)
    source = toolkit_from(toolkit)
    series = ".".join(__version__.split(".")[:2])
    requirements, notes = [f"evopolicygym=={series}.*"], [source.note] if source.note else []
    values = {
        **names._asdict(),
        "distribution": f"evopolicygym-benchmark-{names.package.replace('_', '-')}",
        "toolkit": source.requirement,
        "tasks_row": _TASKS_ROW.format(names.package) if tasks else "",
    }
    templates, texts = _COMMON | (_QUESTIONS if tasks else _CORRIDOR), {"src/$package/py.typed": ""}
    if from_gymnasium is not None:
        from evopolicygym.scaffold._derived import derive  # loads Gymnasium

        derived = derive(from_gymnasium, names)
        templates, texts[_BENCHMARK_FILE] = _COMMON | _DERIVED, derived.benchmark_file
        values |= derived.values
        requirements += derived.requirements
        notes += derived.notes
    values["dependencies"] = json.dumps(list(dict.fromkeys(requirements)))
    for path, template in templates.items():
        text = (files(__package__) / "templates" / f"{template}.tmpl").read_text("utf-8")
        texts[path] = Template(text).substitute(values)

    with filling(target) as staging:
        _build(staging, {Template(path).substitute(values): text for path, text in texts.items()})
        paths = (path.relative_to(staging) for path in staging.rglob("*") if path.is_file())
        written = sorted(path.as_posix() for path in paths)
        _require_room(target)
    class_path = f"{names.package}:{names.title}Benchmark"
    return NewBenchmark(target, names.benchmark, class_path, written, notes)


def _require_room(target: Path) -> None:
    nearest = next(path for path in (target, *target.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a directory")
    ours = {path.partition("/")[0] for path in _COMMON}
    for entry in sorted(os.listdir(target)) if nearest == target else ():
        if entry in ours or not entry.startswith("."):
            raise InputError(f"{target} already holds {entry!r}; give a new or an empty directory")


def _build(root: Path, texts: Mapping[str, str]) -> None:
    write_files({path: File(text.encode()) for path, text in texts.items()}, root)
    try:
        write_project(root / "pyproject.toml")
    except SchemaError as error:
        causes = "; ".join(f"{each.pointer}: {each.cause}" for each in error.problems)
        raise InputError(f"the benchmark could not be generated: {causes}") from None
    # The order of imports and the length of lines depend on the names.
    code = [path for path in texts if path.endswith(".py")]
    for command in (["check", "--fix-only", "--select=F401,I,RUF022"], ["format"]):
        ruff = [sys.executable, "-P", "-m", "ruff", *command, "--no-cache", "--quiet"]
        subprocess.run([*ruff, *code], cwd=root, check=True)
