"""Files as they were at a Git ref. Only Git is asked, and the working tree is never touched."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from evopolicygym.errors import InputError

_RELEASE_TAGS = ("v[0-9]*", "[0-9]*")
_SHALLOW = (
    "this clone is shallow; run `git fetch --unshallow --tags`, "
    "or give `fetch-depth: 0` to actions/checkout"
)


class _NoRepository(InputError):
    pass


class _Repository:
    def __init__(self, file: Path) -> None:
        """The one that holds `file`, which need not exist any more."""
        self.root = next(each for each in file.resolve().parents if each.is_dir())
        found = self._run("rev-parse", "--show-toplevel")
        if found.returncode:
            said = found.stderr.decode(errors="replace").strip().partition("\n")[0]
            if "not a git repository" in said:
                raise _NoRepository(f"{file} is in no Git repository")
            raise InputError(f"{file}: git: {said}")
        self.root = Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()

    def _run(self, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # A hook is given GIT_DIR, with which Git takes any folder for the top of the work tree.
        environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
        try:
            return subprocess.run(
                ["git", "-C", self.root, *words],
                input=given,
                capture_output=True,
                env=environment | {"LC_ALL": "C"},
                check=False,
            )
        except FileNotFoundError:
            raise InputError(
                "comparing against a Git ref needs `git`, which is not installed"
            ) from None

    def ask(self, *words: str, given: bytes = b"") -> str | None:
        done = self._run(*words, given=given)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    @property
    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def content(self, commit: str, name: str) -> bytes | None:
        """As a checkout would write it, so through links and LFS. None if it is not a file there."""
        query = os.fsencode(f"{commit}:{name}\n")
        match (
            self.ask("cat-file", "--batch-check", "--follow-symlinks", given=query) or ""
        ).split():
            case [blob, "blob", _]:
                done = self._run("cat-file", "--filters", f"--path={name}", blob)
                if done.returncode:
                    raise InputError(f"{name}: git: {done.stderr.decode(errors='replace').strip()}")
                return done.stdout
        return None


class Revision:
    """A scratch folder that mirrors the disk, and gets a file as it was when it is asked for."""

    def __init__(self, file: Path, ref: str) -> None:
        self._repository = repository = _Repository(file)
        self._ref = ref
        words = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        if not (commit := repository.ask(*words)):
            hint = f", and {_SHALLOW}" if repository.is_shallow else ""
            raise InputError(f"Git knows no commit {ref!r} in {repository.root}{hint}")
        self._commit = commit
        self._asked = file

    def __enter__(self) -> Self:
        self._scratch = Path(tempfile.mkdtemp(prefix="evopolicygym-diff-")).resolve()
        try:
            self.file = self.place_of(self._asked)
            self.provide(self.file)
            if not self.file.is_file():
                raise InputError(
                    f"{self._asked} is not in {self._ref}. If it is new, there is nothing to "
                    "compare; if it has moved, give its old path and then its new one"
                )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self._scratch)

    def place_of(self, path: Path) -> Path:
        return self._scratch.joinpath(*path.resolve().parts[1:])

    def provide(self, place: Path) -> None:
        """What lies outside the repository has no history, and is taken as it is now."""
        place = Path(os.path.abspath(place))
        if not place.is_relative_to(self._scratch) or os.path.exists(place):
            return
        path, root = "/" / place.relative_to(self._scratch), self._repository.root
        if path.is_relative_to(root):
            content = self._repository.content(self._commit, path.relative_to(root).as_posix())
        else:
            content = path.read_bytes() if os.path.isfile(path) else None
        if content is not None:
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(content)

    def named(self, text: str) -> str:
        """With `REF:PATH` for each scratch file that it names."""
        root = self.place_of(self._repository.root)
        for folder, name in ((f"{root}/", f"{self._ref}:"), (str(self._scratch), "")):
            text = text.replace(folder, name)
            if self._scratch.is_relative_to(here := Path.cwd()):  # then it is named from there
                text = text.replace(folder.removeprefix(os.path.join(here, "")), name)
        return text


def last_release(file: str | os.PathLike[str]) -> str | None:
    """The nearest tag such as `v1.2` or `1.2` in the history of the repository that holds `file`.

    It is None before the first release, and outside a repository. A tag on the checked-out commit
    counts only once a tracked file has changed, so that a release is compared with the one before
    it. Raises InputError if a shallow clone may hide the tag.
    """
    try:
        repository = _Repository(Path(file))
    except _NoRepository:
        return None
    options = [f"--match={each}" for each in _RELEASE_TAGS]
    if not repository.ask("status", "--porcelain", "--untracked-files=no"):
        own = repository.ask("tag", "--points-at", "HEAD") or ""
        options += [f"--exclude={tag}" for tag in own.splitlines()]
    tag = repository.ask("describe", "--tags", "--abbrev=0", *options)
    if tag is None and repository.is_shallow:
        raise InputError(f"no release was found, but {_SHALLOW}")
    return tag
