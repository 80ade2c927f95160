"""Compares generated text with the files on disk, and writes all of it or none."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import TypeAlias

from codegen._documents import display_name
from codegen._emit.formatter import HEADER
from codegen._problems import Problem, SchemaError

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
    return (_current_text(path) or "").startswith(HEADER)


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
    with contextlib.ExitStack() as cleanup:
        drafts = {}
        for path in changed:
            target = path.resolve()
            draft = drafts[target] = target.with_name(f".{target.name}.{os.getpid()}.tmp")
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("x", encoding="utf-8", newline="\n") as file:
                    cleanup.callback(draft.unlink, missing_ok=True)
                    file.write(outputs[path])
            except OSError as error:
                cause = f"cannot be written: {error.strerror}"
                raise SchemaError.about(display_name(path), cause) from None
        for target, draft in drafts.items():
            draft.replace(target)
    return changed
