"""Finds the file on this disk that an address stands for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from codegen._documents import display_name
from codegen._options import Options

_EXTENSIONS = ("", ".json", ".yaml", ".yml")


class Unresolved(Exception):
    """A reference leads nowhere; the message says why."""


def locate(uri: str, base: str, home: str, options: Options) -> Path:
    """The file for `uri`, named in the document at `home` by a schema whose base is `base`."""
    mapped = list(_mapped(uri, options.folders))
    for place in (*mapped, *_neighbours(uri, base, home)):
        for extension in _EXTENSIONS:
            options.provide(Path(f"{place}{extension}"))
            if os.path.isfile(f"{place}{extension}"):
                return Path(f"{place}{extension}")
    if mapped:
        raise Unresolved(f"{uri} is mapped to {display_name(mapped[0])}, which is not a file")
    if uri.startswith("file:"):
        tried = next(map(display_name, _neighbours(uri, base, home)), uri)
        moved = "" if base == home else "; a relative `$id` moves the base that `$ref` starts from"
        raise Unresolved(f"there is no file {tried}{moved}")
    prefix = uri[: uri.rfind("/") + 1] or uri[: uri.rfind(":") + 1]
    raise Unresolved(
        f"nothing is fetched; if the file of {uri} is in the folder DIR, give `--map {prefix}=DIR`"
        f', or write `"{prefix}" = "DIR"` under [tool.codegen.map]'
    )


def _mapped(uri: str, folders: Mapping[str, Path]) -> Iterator[Path]:
    for prefix in sorted(filter(uri.startswith, folders), key=len, reverse=True):
        steps = unquote(uri.removeprefix(prefix)).split("/")
        if ".." not in steps:
            yield folders[prefix].joinpath(*steps)


def _neighbours(uri: str, base_uri: str, home_uri: str) -> Iterator[Path]:
    """Files that give themselves web ids still find the files beside them."""
    from urllib.request import url2pathname

    wanted, base, home = map(urlsplit, (uri, base_uri, home_uri))
    if wanted.scheme == "file" and not wanted.netloc:
        yield Path(url2pathname(wanted.path))
    elif home.scheme == "file" and wanted[:2] == base[:2] and wanted.path.startswith("/"):
        start = unquote(base.path).rpartition("/")[0] or "/"
        yield Path(url2pathname(home.path)).parent / os.path.relpath(unquote(wanted.path), start)
