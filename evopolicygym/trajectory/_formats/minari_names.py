"""A Minari dataset's id, which must be its path inside Minari's folder of datasets."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from minari.dataset.minari_dataset import DATASET_ID_RE
from minari.namespace import NAMESPACE_METADATA_FILENAME

from evopolicygym.errors import InputError


class Place:
    """Raises InputError for a place that would keep Minari from listing its datasets."""

    def __init__(self, out: Path) -> None:
        self._inside = inside = _inside_root(out)
        self.id = inside.as_posix() if inside else out.resolve().name
        found = DATASET_ID_RE.fullmatch(self.id)
        if found and found["version"] and "data" not in Path(self.id).parent.parts:
            return
        stem = re.sub(r"[^-\w]", "_", out.resolve().name.removesuffix(".minari"))
        valid = stem if re.fullmatch(r".+-v\d+", stem) else f"{stem or 'dataset'}-v0"
        if inside:
            raise InputError(
                f"Minari could not list {self.id!r} in {_root()}; name it like {valid} or "
                f"team/{valid}. A namespace has two or more letters, digits, _ or -, and is not `data`"
            )
        self.id = valid  # it is opened by its path, and Minari still parses its id

    def declare_namespaces(self) -> None:
        """Minari knows a folder for a namespace by a file in it."""
        for namespace in self._inside.parents[:-1] if self._inside else ():
            file = _root() / namespace / NAMESPACE_METADATA_FILENAME
            with suppress(FileExistsError), file.open("x") as opened:
                opened.write("{}")


def _root() -> Path:
    """As Minari has it, whose own function would make the folder."""
    return Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets"))


def _inside_root(out: Path) -> Path | None:
    for normal in (os.path.abspath, os.path.realpath):
        with suppress(ValueError):
            return Path(normal(out)).relative_to(normal(_root()))
    return None
