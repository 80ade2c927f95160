"""A confined agent's own home folder, in which programs find what they expect."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_GIT_SETTINGS = "[user]\n\tname = agent\n\temail = agent@localhost\n"


def path_keeper(search_path: str) -> str:
    """A line of shell that puts `search_path` back, where `/etc/profile` has replaced it."""
    first, whole = (shlex.quote(each) for each in (search_path.split(os.pathsep)[0], search_path))
    return f'case ":$PATH:" in *:{first}:*) ;; *) export PATH={whole}:"$PATH" ;; esac\n'


def make_home(home: Path, search_path: str, granted: Iterable[str]) -> None:
    """What the agent is `granted` in the user's home is linked at the same place in its own."""
    home.mkdir()
    real_home = Path(os.path.expanduser("~"))
    paths = sorted({Path(os.path.abspath(os.path.expanduser(path))) for path in granted})
    for path in paths:
        if real_home in path.parents:
            link = home / path.relative_to(real_home)
            # The Host must write through no link, for that leads into the user's home.
            if not any(home in each.parents and each.is_symlink() for each in link.parents):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)
    profile = path_keeper(search_path)
    for name, text in {
        ".profile": profile,
        ".zprofile": profile,
        ".gitconfig": _GIT_SETTINGS,
    }.items():
        with suppress(FileExistsError), (home / name).open("xb") as file:
            file.write(os.fsencode(text))
