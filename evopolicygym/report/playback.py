"""Show a recorded Episode as a GIF, an MP4 or text. Only a few frames are in memory at a time."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Final, TextIO

from codegen.files import replacing
from evopolicygym._base.extras import require_extra
from evopolicygym._base.text import printable
from evopolicygym._episode.animation import captioned, write_gif
from evopolicygym._records.commands_generated.render import Rendered
from evopolicygym.errors import InputError
from evopolicygym.report._drawing import CannotDraw
from evopolicygym.report._recorded import RecordedEpisode
from evopolicygym.report._scenes import (
    Cut,
    Scene,
    as_text,
    drawn_scenes,
    ending,
    heading,
    recorded_scenes,
)
from evopolicygym.run import is_run_record

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["Rendered", "check_output", "play_episode", "render_episode"]

_LONGEST_SIDE: Final = 1280
_PAUSE_MILLISECONDS: Final = 1000
_SLOWEST, _FASTEST = 0.1, 50  # browsers slow down a GIF that is faster
_CLEAR: Final = "\x1b[H\x1b[2J"


def render_episode(
    episode: RecordedEpisode,
    out: str | os.PathLike[str],
    *,
    first: int = 0,
    last: int | None = None,
    every: int = 1,
    fps: float | None = None,
) -> Rendered:
    """Write an Episode from `find_episode` to a file whose name ends in `.gif`, `.mp4` or `.txt`.

    It shows each step from `first` to `last` in strides of `every`, and always `last`. By default
    text runs at one frame a second, and pictures at 5 to 25, more for a longer Episode. An earlier
    file is replaced once the new one is complete.

    Raises CannotDraw if a GIF or an MP4 would have no drawings that can be trusted.
    """
    path, cut = check_output(out), Cut.of(episode, first, last, every)
    _check_rate(fps)
    frames = 0

    def counted(scenes: Iterator[Scene]) -> Iterator[Scene]:
        nonlocal frames
        for scene in scenes:
            frames += 1
            yield scene

    if path.suffix.lower() == ".txt":
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
            scenes, note = _text_scenes(episode, cut)
            _print(episode, counted(scenes), note, file, None)
        return Rendered(os.fspath(out), episode.outcome.number, episode.outcome.name, frames, None)

    opening = next(scenes := counted(drawn_scenes(episode, cut)))
    is_text = isinstance(opening.drawing, str)
    fps = fps or (1 if is_text else min(max(cut.frames // 10, 5), 25))
    pictures = _pictures(episode, chain([opening], scenes), is_text)
    with replacing(path) as draft:
        if path.suffix.lower() == ".mp4":
            from evopolicygym.report._video import write_mp4

            write_mp4(draft, pictures, fps)
        else:
            fps = 100 / (hundredths := round(100 / fps))  # a GIF knows no finer time
            with draft.open("wb") as binary:
                write_gif(binary, pictures, 10 * hundredths, _PAUSE_MILLISECONDS)
    return Rendered(os.fspath(out), episode.outcome.number, episode.outcome.name, frames, fps)


def play_episode(
    episode: RecordedEpisode,
    file: TextIO | None = None,
    *,
    first: int = 0,
    last: int | None = None,
    every: int = 1,
    fps: float | None = None,
) -> None:
    """Print an Episode as text, by default to standard output. The steps are as for a file.

    On a terminal each frame replaces the one before, 1 to 10 times a second by default. Anywhere
    else all frames follow at once. Where the Environment draws no text, or cannot be replayed, the
    recorded observations are shown, under a note that says why.
    """
    file, cut = file or sys.stdout, Cut.of(episode, first, last, every)
    _check_rate(fps)
    scenes, note = _text_scenes(episode, cut)
    fps = fps or (min(max(cut.frames // 10, 1), 10) if note else 1)
    _print(episode, scenes, note, file, fps if file.isatty() else None)


def check_output(out: str | os.PathLike[str]) -> Path:
    """Check a path ahead of `render_episode`, and raise the InputError that it would."""
    path, real = Path(out), Path(os.path.realpath(out))
    if real.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'episode.gif'}")
    # This also keeps a slip of the hand from replacing a store or a Program.
    for each in (path, real):
        if each.suffix.lower() not in (".gif", ".mp4", ".txt"):
            raise InputError(f"the file's name must end in .gif, .mp4 or .txt, unlike {each.name}")
    # Deeper in a Run, it would change a recorded Program or show the agent a held-out Episode.
    if run := next(filter(is_run_record, real.parent.parents), None):
        raise InputError(f"{path} is inside a folder of the Run {run}; write it elsewhere")
    if path.suffix.lower() == ".mp4":
        require_extra("writing an MP4", "av")
    return path


def _check_rate(fps: float | None) -> None:
    if fps is not None and not _SLOWEST <= fps <= _FASTEST:
        raise InputError(f"the frames a second must be from {_SLOWEST} to {_FASTEST}, not {fps:g}")


def _pictures(episode: RecordedEpisode, scenes: Iterator[Scene], is_text: bool) -> Iterator[Image]:
    if is_text:
        from evopolicygym.report._video import typeset

        yield from typeset(as_text(episode, scene) for scene in scenes)
        return
    for caption, _, drawing in scenes:
        if drawing is None or isinstance(drawing, str):
            raise CannotDraw("its Environment draws pictures at some steps, and text at others")
        yield captioned(drawing, caption, _LONGEST_SIDE)


def _text_scenes(episode: RecordedEpisode, cut: Cut) -> tuple[Iterator[Scene], str | None]:
    """The Environment's own text; or else the record, with the reason."""
    try:
        opening = next(scenes := drawn_scenes(episode, cut))
        if isinstance(opening.drawing, str):
            return chain([opening], scenes), None
        reason = "its Environment draws pictures, which a .gif or an .mp4 shows"
    except CannotDraw as error:
        reason = str(error)
    return recorded_scenes(episode, cut), f"These are the recorded observations: {reason}."


def _print(
    episode: RecordedEpisode,
    scenes: Iterator[Scene],
    note: str | None,
    file: TextIO,
    fps: float | None,
) -> None:
    def write(text: str) -> None:
        encoding = file.encoding or "utf-8"
        print(
            text.encode(encoding, "backslashreplace").decode(encoding), file=file, flush=bool(fps)
        )

    title = "\n".join(filter(None, (heading(episode), note and printable(note))))
    if not fps:
        write(title)
    due = time.monotonic()
    for scene in scenes:
        if fps:
            time.sleep(max(due - time.monotonic(), 0))
            due = time.monotonic() + 1 / fps
        write(f"{_CLEAR + title if fps else ''}\n{as_text(episode, scene)}")
    write(f"\n{ending(episode)}")
