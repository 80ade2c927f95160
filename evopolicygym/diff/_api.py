"""Compares two files, and says which of the changes may stand."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, get_args

from codegen import Resolved, SchemaError
from codegen.changes import Effect, Finding, compare_files
from evopolicygym._records.commands_generated.diff import Change, Diff
from evopolicygym.diff._accepted import accepted_changes
from evopolicygym.diff._git import Revision
from evopolicygym.errors import InputError

NEW_ID = "the id has changed"


def diff_files(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str] | None = None,
    *,
    against: str | None = None,
    accept: str | os.PathLike[str] | None = None,
    folders: Mapping[str, str | os.PathLike[str]] | None = None,
    draft: str | None = None,
    assert_formats: bool | None = None,
) -> Diff:
    """Compare two benchmark files, or two plain schemas.

    With `against`, a Git ref, `old` and all that it refers to are read as they were there, and
    `new` is by default the same file as it is now. `accept` is a TOML file of accepted changes.
    `folders`, `draft` and `assert_formats` are the generator's `--map`, `--draft` and
    `--assert-formats`. Raises InputError for a file with a mistake, or a ref that cannot be read.
    """
    if new is None and against is None:
        raise InputError("give two files, or one file and a Git ref to compare it against")
    before, after = Path(old), Path(old if new is None else new)
    reasons = {} if accept is None else accepted_changes(Path(accept), after)
    mapped = {prefix: Path(folder) for prefix, folder in (folders or {}).items()}
    with ExitStack() as stack:
        named: Callable[[str], str] = str
        provide: Callable[[Path], object] = str
        old_folders = mapped
        if against is not None:
            if not after.is_file():
                raise InputError(f"{after} is not a file")
            revision = stack.enter_context(Revision(before, against))
            before, named, provide = revision.file, revision.named, revision.provide
            old_folders = {prefix: revision.place_of(each) for prefix, each in mapped.items()}
        try:
            found = compare_files(
                before,
                after,
                _draw,
                draft=draft,
                assert_formats=assert_formats,
                old_folders=old_folders,
                new_folders=mapped,
                provide_old=provide,
            )
        except SchemaError as error:
            raise InputError(named(str(error))) from None
    gravest_first = sorted(found, key=lambda each: get_args(Effect).index(each.effect))
    changes = [_change(each, reasons, named) for each in gravest_first]
    lines = {f"{each.pointer}: {each.message}" for each in changes if each.effect != "harmless"}
    return Diff(
        verdict=_verdict({each.effect for each in changes}),
        changes=tuple(changes),
        passed=all(each.effect == "harmless" or each.accepted for each in changes),
        unused=tuple(line for line in reasons if line not in lines),
    )


def _draw(schema: Resolved) -> Iterable[object]:
    from evopolicygym.authoring.sampling import candidates

    return candidates(schema)


def _change(finding: Finding, reasons: Mapping[str, str], named: Callable[[str], str]) -> Change:
    file, line, pointer, cause = finding.place
    message = named(cause)
    reason = NEW_ID if finding.has_new_id else reasons.get(f"{pointer}: {message}")
    return Change(
        pointer=pointer,
        message=message,
        witness=finding.witness[0] if finding.witness else None,
        has_witness=finding.witness is not None,
        effect=finding.effect,
        file=named(file),
        line=line,
        accepted=None if finding.effect == "harmless" else reason,
    )


def _verdict(effects: set[Effect]) -> Literal["same", "compatible", "breaking", "unknown"]:
    if effects & {"breaking", "incomparable"}:
        return "breaking"
    return "unknown" if "unknown" in effects else "compatible" if effects else "same"
