"""Where a new distribution gets this toolkit.

It is on no package registry, where anyone could take its name, so it is never asked for by name
alone.
"""

from __future__ import annotations

import json
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from evopolicygym.errors import InputError

_NAME = "evopolicygym"
_URL = re.compile(r"(?:git\+(?:https?|ssh|file)|https|file)://[!-~]+")
_SCP_STYLE = re.compile(r"(\w[\w.-]*@[\w.-]+):(?!//)(.+)")
_ARCHIVES = (".whl", ".tar.gz", ".zip")


class Toolkit(NamedTuple):
    requirement: str
    """A line of requirements.txt."""
    note: str | None = None


def toolkit_from(source: str | None) -> Toolkit:
    """`source` is a path or a git URL. None stands for where the running installation came from."""
    if source is None:
        return _recorded()
    if match := _SCP_STYLE.fullmatch(source):
        source = f"ssh://{match[1]}/{match[2].lstrip('/')}"
    if "://" not in source:
        path = Path(source).expanduser().resolve()
        is_archive = path.is_file() and path.name.endswith(_ARCHIVES)
        if not (source and (is_archive or (path / _NAME / "__init__.py").is_file())):
            raise InputError(f"--toolkit: {source!r} is no checkout, wheel or git URL of {_NAME}")
        return _at(path.as_uri())
    try:
        parts = urlsplit(source)
    except ValueError as error:
        raise InputError(f"--toolkit is no URL: {error}") from None
    if parts.password or (parts.username and not parts.scheme.endswith("ssh")):
        raise InputError("--toolkit holds a login, which would be written to requirements.txt")
    is_repository = parts.scheme in ("https", "ssh") and not parts.path.endswith(_ARCHIVES)
    url = f"git+{source}" if is_repository else source
    if not _URL.fullmatch(url):
        raise InputError(f"--toolkit: expected a URL such as git+https://HOST/REPO, not {source!r}")
    return _at(url)


def _at(url: str, *, editable: bool = False) -> Toolkit:
    note = (
        f"requirements.txt takes {_NAME} from a path on this machine; for CI elsewhere, "
        "put its git URL there"
    )
    url = url.replace("git+file:///", "git+file://localhost/")  # older pips insist on a host
    requirement = f"-e {url}" if editable else f"{_NAME} @ {url}"
    return Toolkit(requirement, note if url.removeprefix("git+").startswith("file:") else None)


def _recorded() -> Toolkit:
    """Installers record a path or URL in direct_url.json (PEP 610), without its login."""
    text = next((each.read_text("direct_url.json") for each in distributions(name=_NAME)), None)
    if text is None:
        note = f"this installation of {_NAME} has no recorded source; put one in requirements.txt"
        return Toolkit(f"{_NAME} @ file:///path/to/{_NAME}", note)
    record = json.loads(text)
    url = record["url"]
    if vcs := record.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "subdirectory" in record:
        url += f"#subdirectory={record['subdirectory']}"
    return _at(url, editable=record.get("dir_info", {}).get("editable", False))
