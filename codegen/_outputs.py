"""Compares generated text with the files on disk, and writes all of it or none."""

from __future__ import annotations

from pathlib import Path
from typing import TypeAlias

from codegen._documents import display_name
from codegen._problems import Problem, SchemaError
from codegen.files import GENERATED_HEADER, replace_files

Outputs: TypeAlias = dict[Path, str]


def _current_text(path: Path) -> str | None:
    """Line endings are read alike, since git may have changed them on checkout."""
    if not path.is_file():
        return None
    try:
        return path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise SchemaError.about(display_name(path), f"cannot be read: {error.strerror}") from None


def is_generated(path: Path) -> bool:
    return (_current_text(path) or "").startswith(GENERATED_HEADER)


def stale(outputs: Outputs) -> list[Path]:
    return sorted(path for path, text in outputs.items() if _current_text(path) != text)


def write(outputs: Outputs) -> list[Path]:
    """Replace the stale files, and give their paths."""
    changed = stale(outputs)
    cause = (
        "was not written by the generator, so it is left alone; move it or choose another output"
    )
    foreign = [p for p in changed if p.exists() and _current_text(p) != "" and not is_generated(p)]
    if foreign:
        raise SchemaError(Problem(display_name(path), None, "", cause) for path in foreign)
    try:
        replace_files({path: outputs[path].encode() for path in changed})
        for path in changed:
            # Python trusts bytecode whose source has the same size and the same whole second.
            for bytecode in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
                bytecode.unlink(missing_ok=True)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise SchemaError.about(display_name(Path(error.filename)), cause) from None
    return changed
