"""Write trajectories in another tool's format, whole or not at all."""

from __future__ import annotations

import importlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Final, NamedTuple

from evopolicygym._generated.trajectory import Trajectory
from evopolicygym.errors import EvoPolicyGymError, InputError
from evopolicygym.trajectory._admission import evidence_standing, is_as_sealed
from evopolicygym.trajectory._database import is_store
from evopolicygym.trajectory._records import AnyTrajectory, public, typed
from evopolicygym.trajectory._sources import StrPath, read_trajectories


class Exported(NamedTuple):
    format: str
    written: int
    skipped: Mapping[str, int]
    """How many trajectories the format cannot take, by reason."""


def _nothing(trajectory: Trajectory) -> str | None:
    return None


def _untrainable(trajectory: Trajectory) -> str | None:
    reason = evidence_standing(trajectory)
    return None if reason == "ok" else reason


def _untrainable_or_tokenless(trajectory: Trajectory) -> str | None:
    steps = trajectory.transitions
    has_tokens = None not in (*steps.column("token_ids"), *steps.column("context_token_ids"))
    return _untrainable(trajectory) or (None if has_tokens else "no_token_ids")


def _inimitable(trajectory: Trajectory) -> str | None:
    """A demonstration needs no reward, and no recorded ending."""
    if trajectory.reward_status != "pending":
        return _untrainable(trajectory)
    steps = trajectory.transitions
    is_sound = steps and "action_mask" not in steps.columns and is_as_sealed(trajectory)
    return None if is_sound else "invalid_action_evidence"


class _Format(NamedTuple):
    writer: str
    """A function in `_formats` that takes the trajectories, a scratch path and the final name."""
    objection: Callable[[Trajectory], str | None]
    packages: Mapping[str, str] = {}
    """The distribution of each module that it needs."""


_FORMATS: Final = {
    "jsonl": _Format("lines:write_records", _nothing),
    "parquet": _Format("parquet:write", _untrainable, {"pyarrow": "pyarrow"}),
    "minari": _Format(
        "minari:write", _untrainable, {"minari": "minari", "h5py": "h5py", "PIL": "pillow"}
    ),
    "atif": _Format("atif:write", _nothing),
    "trl": _Format("lines:write_trl", _untrainable_or_tokenless),
    "verl": _Format("lines:write_verl", _untrainable_or_tokenless),
    "sft": _Format("chat:write", _inimitable),
}
FORMATS: Final = tuple(_FORMATS)
_ENDINGS: Final = {
    **{f".{name}.jsonl": name for name in ("atif", "trl", "verl", "sft")},
    **{f".{name}": name for name in ("jsonl", "parquet", "minari", "atif")},
    ".ndjson": "jsonl",
    ".json": "atif",
}


def export_trajectories(
    source: StrPath | Iterable[AnyTrajectory],
    out: StrPath,
    format: str | None = None,
    *,
    environment_version: str | None = None,
) -> Exported:
    """Write the source's trajectories, or those of one environment version, to `out`.

    The format is by default that of `out`'s extension. Only `jsonl` keeps seeds, scenarios and
    private metrics. Formats for training skip what admission would refuse under any version, but
    not what was consumed. A file is replaced once the new one is complete; a folder must be new
    or empty. Raises InputError if there is nothing to write.
    """
    name = format or _format_of(Path(out))
    if name not in _FORMATS:
        raise InputError(f"there is no format {name!r}; the formats are {', '.join(FORMATS)}")
    write = _writer(name)
    selection = _Selection(_rereadable(source, Path(out)), name, environment_version)
    with _replacing(Path(out)) as scratch:
        write(selection, scratch, Path(out).name)
    return Exported(name, selection.count, dict(selection.skipped))


class _Selection:
    """The trajectories that a format takes. A writer may start over."""

    def __init__(
        self, read: Callable[[], Iterable[Trajectory]], format: str, version: str | None
    ) -> None:
        self._read, self._format, self._version = read, format, version
        self.count = 0
        self.skipped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Trajectory]:
        self.count, self.skipped = 0, Counter()
        objection = _FORMATS[self._format].objection
        for trajectory in self._read():
            if self._version not in (None, trajectory.environment_version):
                self.skipped["environment_version_mismatch"] += 1
            elif reason := objection(trajectory):
                self.skipped[reason] += 1
            else:
                self.count += 1
                yield trajectory if self._format == "jsonl" else public(trajectory)
        if not self.count and (self.skipped or self._format != "jsonl"):
            counts = ", ".join(f"{count} {reason}" for reason, count in self.skipped.items())
            raise InputError(
                f"no trajectory can be written as {self._format} ({counts or 'there are none'})"
            )


def _rereadable(
    source: StrPath | Iterable[AnyTrajectory], out: Path
) -> Callable[[], Iterable[Trajectory]]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if out.exists() and path.samefile(out):
            raise InputError(f"{out} is the source; export to another path")
        if path.is_file() or path.is_dir():
            return lambda: read_trajectories(path)
        source = read_trajectories(path)
    records = list(source) if isinstance(source, Iterator) else source
    return lambda: map(typed, records)


def _format_of(out: Path) -> str:
    for ending, name in _ENDINGS.items():
        if out.name.lower().endswith(ending):
            return name
    raise InputError(f"the name {out} implies no format; give --format ({', '.join(FORMATS)})")


def _writer(format: str) -> Callable[[Iterable[Trajectory], Path, str], None]:
    target, _, packages = _FORMATS[format]
    try:
        for package in packages:
            importlib.import_module(package)
    except ImportError as error:
        raise EvoPolicyGymError(
            f"{format} needs a library that is missing; run: pip install "
            + " ".join(packages.values())
        ) from error
    module, _, function = target.partition(":")
    writer: Callable[[Iterable[Trajectory], Path, str], None] = getattr(
        importlib.import_module(f"{__package__}._formats.{module}"), function
    )
    return writer


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """A path to write a file or a folder at, which becomes `out` if the block ends well."""
    if out.is_fifo() or str(out.parent) in ("/dev", "/dev/fd"):  # a stream, such as /dev/stdout
        with tempfile.TemporaryDirectory() as folder:
            yield (scratch := Path(folder, "out"))
            with scratch.open("rb") as written, out.open("ab") as stream:
                shutil.copyfileobj(written, stream)
        return
    if is_store(out):
        raise InputError(f"{out} is a database, and is not replaced")
    if out.is_dir() and any(out.iterdir()):
        raise InputError(f"{out} is a folder that is not empty, and is not replaced")
    target = out.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as folder:
        scratch = Path(folder, "out")
        yield scratch
        if target.exists() and target.is_dir() != scratch.is_dir():
            raise InputError(f"{out} exists, and this format is a {_kind(scratch)}")
        scratch.replace(target)


def _kind(path: Path) -> str:
    return "folder" if path.is_dir() else "file"
