"""The game's content: the TOML files beside this one, checked by `content.schema.yaml`."""

import tomllib
from pathlib import Path
from typing import Final

from balatro._generated import Content
from codegen.runtime import ValidationError
from evopolicygym.errors import BenchmarkError

_FILES: Final = ("rules.toml", "blinds.toml", "jokers.toml", "goods.toml")


def load(folder: Path) -> Content:
    """Raises BenchmarkError, with the file and the place, for content that is wrong."""
    tables: dict[str, object] = {}
    homes: dict[str, str] = {}
    for name in _FILES:
        try:
            part = tomllib.loads((folder / name).read_text("utf-8-sig"))
        except ValueError as error:
            raise BenchmarkError(f"{name}: {error}") from None
        for key in part:
            if homes.setdefault(key, name) != name:
                raise BenchmarkError(f"{name}: {key!r} is already given in {homes[key]}")
        tables |= part
    try:
        return Content.from_plain(tables)
    except ValidationError as error:
        key = f"{error.pointer}/".split("/")[1]
        raise BenchmarkError(f"{homes.get(key, 'the content')}: {error}") from None


CONTENT: Final = load(Path(__file__).parent)
