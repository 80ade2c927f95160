"""The game's content: the TOML files beside this one, checked by `content.schema.yaml`."""

import tomllib
from pathlib import Path
from typing import Final

from balatro._generated import Content

_FILES: Final = ("rules.toml", "blinds.toml", "jokers.toml", "goods.toml")


def _load() -> Content:
    tables: dict[str, object] = {}
    for name in _FILES:
        tables |= tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
    return Content.from_plain(tables)


CONTENT: Final = _load()
