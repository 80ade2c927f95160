"""Write trajectories in another tool's format, whole or not at all."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from codegen.files import replacing
from evopolicygym._base.extras import require_extra
from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory import _rows
from evopolicygym.trajectory._admission import evidence_standing, is_as_sealed
from evopolicygym.trajectory._demonstrations import NOT_SUCCESSFUL, Standard
from evopolicygym.trajectory._records import public
from evopolicygym.trajectory._selection import (
    EVERY_SPLIT,
    OTHER_SPLIT,
    TRAIN,
    RewardKind,
    check_choices,
    is_in_split,
    reward_kind,
)
from evopolicygym.trajectory._sources import (
    Source,
    StrPath,
    is_stream,
    read_summaries,
    read_trajectories,
)
from evopolicygym.trajectory._store.database import COMPANION_ENDINGS, is_store
from evopolicygym.trajectory._summary import TrajectorySummary, summarize


class Exported(NamedTuple):
    """What `export_trajectories` wrote, and what it left out."""

    format: str
    written: int
    skipped: Mapping[str, int]
    """How many trajectories the format cannot take, by reason."""


def _nothing(trajectory: Trajectory) -> str | None:
    return None


def _untrainable(trajectory: Trajectory) -> str | None:
    reason = evidence_standing(trajectory)
    return None if reason == "ok" else reason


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
    libraries: tuple[str, ...] = ()
    starts_over: bool = False
    """Its writer reads the trajectories more than once."""
    split: str = EVERY_SPLIT
    """The one that it takes unless it is told otherwise."""
    has_reward: bool = False
    """Its writer also takes the kind of `reward`."""
    is_imitated: bool = False
    """It takes what meets a Standard, and its writer is told whether that is `everything`."""
    is_dataset: bool = False
    """Its writer also takes the `place` that Minari knows it by, and whether to `flatten`."""


_FORMATS: Final = {
    "jsonl": _Format("lines:write_records", _nothing),
    "parquet": _Format("parquet:write", _untrainable, ("pyarrow",), starts_over=True),
    "minari": _Format(
        "minari:write", _untrainable, ("minari", "h5py", "PIL"), starts_over=True, is_dataset=True
    ),
    "atif": _Format("atif:write", _nothing),
    "trl": _Format("lines:write_trl", _rows.objection, split=TRAIN, has_reward=True),
    "verl": _Format("lines:write_verl", _rows.objection, split=TRAIN, has_reward=True),
    "sft": _Format("chat:write", _inimitable, starts_over=True, split=TRAIN, is_imitated=True),
}
FORMATS: Final = tuple(_FORMATS)
"""The names of the formats that `export_trajectories` writes."""
_ENDINGS: Final = {
    ".sft.parquet": "sft",
    **{f".{name}.jsonl": name for name in ("atif", "trl", "verl", "sft")},
    **{f".{name}": name for name in ("jsonl", "parquet", "minari", "atif")},
    ".ndjson": "jsonl",
    ".json": "atif",
}


def export_trajectories(
    source: Source,
    out: StrPath,
    format: str | None = None,
    *,
    environment_version: str | None = None,
    split: str | None = None,
    reward: RewardKind | None = None,
    min_score: float | None = None,
    everything: bool = False,
    flatten: bool = False,
) -> Exported:
    """Write the source's trajectories, or those of one environment version, to `out`.

    The format is by default that of `out`'s extension. Only `jsonl` keeps seeds, scenarios and
    private metrics. Formats for training skip what admission would refuse under any version, but
    not what was consumed. A file is replaced once the new one is complete; a folder must be new
    or empty. Raises InputError if there is nothing to write.

    `split` is a name or "all". By default `trl`, `verl` and `sft` take "train", which includes the
    records that name none, and the other formats take all. `reward` is for `trl` and `verl`,
    and is as in `training_rows`.

    `sft` leaves out the Episodes that are known not to have succeeded, and all refused turns. With
    `min_score` it takes the Episodes that scored at least that well, and with `everything` all.

    With `flatten`, each observation of a `minari` dataset is one vector, as d3rlpy needs it.
    """
    name = format or _format_of(Path(out))
    if name not in _FORMATS:
        raise InputError(f"there is no format {name!r}; the formats are {', '.join(FORMATS)}")
    split = _FORMATS[name].split if split is None else split
    check_choices(split, reward)
    write = _writer(name)
    if _FORMATS[name].has_reward:
        write = partial(write, reward=reward)
    elif reward not in (None, "return"):
        raise InputError(f"the reward can be chosen for trl and verl, and not for {name}")
    if _FORMATS[name].is_dataset:
        from evopolicygym.trajectory._formats.minari_names import Place

        write = partial(write, place=Place(Path(out)), flatten=flatten)
    elif flatten:
        raise InputError(f"observations can be flattened for minari, and not for {name}")
    standard = Standard(min_score, everything)
    if _FORMATS[name].is_imitated:
        write = partial(write, everything=everything)
    elif not standard.is_default:
        raise InputError(f"Episodes can be chosen by their success for sft, and not for {name}")
    _check_output(Path(out), source)
    with ExitStack() as stack:
        if _FORMATS[name].starts_over and _is_read_once(source):
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "source.jsonl")
            _writer("jsonl")(read_trajectories(source), copy, copy.name)
            source = copy
        selection = _Selection(source, name, environment_version, split, reward, standard)
        if _FORMATS[name].is_imitated and standard.is_default:
            standard.survey(_summaries(source))
        write(selection, stack.enter_context(_replacing(Path(out))), Path(out).name)
    return Exported(name, selection.count, dict(selection.skipped))


class _Selection:
    """The trajectories that a format takes. A writer may start over."""

    def __init__(
        self,
        source: Source,
        format: str,
        version: str | None,
        split: str,
        reward: RewardKind | None,
        standard: Standard,
    ) -> None:
        self._standard = standard if _FORMATS[format].is_imitated else None
        self._source, self._format, self._version = source, format, version
        self._split, self._reward = split, reward
        self.count = 0
        self.skipped: Counter[str] = Counter()

    def _takes_score(self, trajectory: Trajectory) -> bool:
        has_reward = _FORMATS[self._format].has_reward
        return has_reward and reward_kind(trajectory, self._reward) == "score"

    def __iter__(self) -> Iterator[Trajectory]:
        self.count, self.skipped = 0, Counter()
        objection = _FORMATS[self._format].objection
        for trajectory in read_trajectories(self._source):
            if self._version not in (None, trajectory.environment_version):
                self.skipped["environment_version_mismatch"] += 1
            elif not is_in_split(trajectory.split, self._split):
                self.skipped[OTHER_SPLIT] += 1
            elif (reason := objection(trajectory)) or (
                self._standard and (reason := self._standard.objection(trajectory))
            ):
                self.skipped[reason] += 1
            elif trajectory.score is None and self._takes_score(trajectory):
                self.skipped["no_score"] += 1
            else:
                self.count += 1
                yield trajectory if self._format == "jsonl" else public(trajectory)
        if not self.count and (self.skipped or self._format != "jsonl"):
            counts = ", ".join(f"{count} {reason}" for reason, count in self.skipped.items())
            hint = f"; --split chooses another than {self._split}" * (OTHER_SPLIT in self.skipped)
            hint += "; --min-score or --all takes more" * (NOT_SUCCESSFUL in self.skipped)
            raise InputError(
                f"no trajectory can be written as {self._format} ({counts or 'there are none'}){hint}"
            )


def _summaries(source: Source) -> Iterator[TrajectorySummary]:
    if isinstance(source, str | os.PathLike):
        return read_summaries(source)
    return map(summarize, read_trajectories(source))


def _is_read_once(source: Source) -> bool:
    if isinstance(source, str | os.PathLike):
        return is_stream(Path(source))
    return isinstance(source, Iterator)


def _check_output(out: Path, source: Source) -> None:
    target = out.resolve()
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        path.stat()  # a missing source is the first thing to say
        if out.exists() and path.samefile(out):
            raise InputError(f"{out} is the source; export to another path")
        if target.suffix == ".json" and target.parent == path.resolve():
            raise InputError(f"{out} would be part of the source; export to another folder")
    whole = [str(target).removesuffix(ending) for ending in COMPANION_ENDINGS]
    if any(map(is_store, {str(target), *whole})):
        raise InputError(f"{out} is a database or a part of one, and is not replaced")
    if out.is_dir() and any(out.iterdir()):
        raise InputError(f"{out} is a folder that is not empty, and is not replaced")


def _format_of(out: Path) -> str:
    for ending, name in _ENDINGS.items():
        if out.name.lower().endswith(ending):
            return name
    if re.fullmatch(r"[-\w]+-v\d+", out.name):
        return "minari"
    raise InputError(f"the name {out} implies no format; give --format ({', '.join(FORMATS)})")


def _writer(format: str) -> Callable[..., None]:
    require_extra(format, *_FORMATS[format].libraries)
    module, _, function = _FORMATS[format].writer.partition(":")
    writer: Callable[..., None] = getattr(
        importlib.import_module(f"{__package__}._formats.{module}"), function
    )
    return writer


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """A path to write a file or a folder at, which becomes `out` if the block ends well."""
    if is_stream(out):
        with tempfile.TemporaryDirectory() as folder:
            yield (scratch := Path(folder, "out"))
            with scratch.open("rb") as written, out.open("ab") as stream:
                shutil.copyfileobj(written, stream)
        return
    with replacing(out) as draft:
        yield draft
        if out.exists():
            _check_replacement(draft, out)


def _check_replacement(new: Path, old: Path) -> None:
    if old.is_dir() != new.is_dir():
        raise InputError(
            f"{old} exists, and this format is a {'folder' if new.is_dir() else 'file'}"
        )
    if new.is_file() and old.stat().st_size and not new.stat().st_size:
        raise InputError(f"the source has no trajectories, so {old} is not replaced")
