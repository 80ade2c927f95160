"""The `tasks` of a benchmark file: where the files must lie, and how the module names them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from codegen._documents import display_name
from codegen._problems import Problem, SchemaError


def tasks_source(tasks: Mapping[str, Path], private: Path, public_module: str) -> str:
    """The Contract's `tasks`. Raises SchemaError for a file that would not ship, or be public."""
    folder = private.resolve().parent
    package = None
    for each in (folder, *folder.parents):
        if not (each / "__init__.py").is_file():
            break
        package = each
    public = (package.parent if package else folder).joinpath(*public_module.split("."))
    problems = [
        Problem(display_name(path), None, "", cause)
        for path in tasks.values()
        if (cause := _misplaced(path, package, public))
    ]
    if problems:
        raise SchemaError(problems)
    places = {
        split: Path(os.path.relpath(path, folder)).as_posix() for split, path in tasks.items()
    }
    entries = (f"{split!r}: Path(__file__).parent / {place!r}" for split, place in places.items())
    return f"{{{', '.join(entries)}}}"


def _misplaced(path: Path, package: Path | None, public: Path) -> str | None:
    if path.is_relative_to(public):
        return "is in the package of public types, which every Policy can read; move it"
    if package and not path.is_relative_to(package):
        return f"would not ship with the benchmark; move it into {display_name(package)}"
    for folder in path.parents:
        if package and folder.is_relative_to(package) and (folder / "policy.py").is_file():
            return "is in a Program's folder, which its Policy can read; move it"
    return None
