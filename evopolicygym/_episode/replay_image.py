"""The replay of default Feedback: a few drawings of one Episode, as files of bounded size."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Final

from evopolicygym._base.text import clip
from evopolicygym._episode.animation import captioned, write_gif
from evopolicygym._episode.drawing import Drawing
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.results import Refusal
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.sinks import Sink
from evopolicygym._records import Artifact, EpisodeSpec, Step
from evopolicygym.policy import PolicyValue

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_STEPS: Final = 10_000
"""Of a longer Episode, only the start is replayed."""

_LONGEST_SIDE: Final = 320
_MILLISECONDS: Final = 200
_SHEET_COLUMNS, _SHEET_FRAMES = 4, 12
_MOST_CHARACTERS: Final = 4096
_PRIVATE: Final = re.compile(r"\S*[/\\]\S*|\d{6,}")  # a path, or a seed


class Actions(Sink):
    """What a replay needs of an Episode."""

    def __init__(self) -> None:
        self.taken: list[PolicyValue] = []

    def step(self, action: PolicyValue, step: Step) -> None:
        if len(self.taken) < MOST_STEPS:
            self.taken.append(action)


def replay_artifacts(
    rules: Rules, spec: EpisodeSpec, actions: Sequence[PolicyValue], frames: int
) -> list[Artifact]:
    """Play the actions again, and draw up to `frames` moments, from the first to the last."""
    texts: list[str] = []
    pictures: list[Image] = []
    with Episode(rules, spec) as episode:
        # Nothing is scored here, so a wrapped simulator needs no twin to draw from.
        getattr(episode.open(), "draw_in_place", bool)()
        episode.start()
        for moment in _walk(episode, actions, _spread(len(actions) + 1, frames)):
            drawing: Drawing | None = episode.draw()
            if isinstance(drawing, str):
                texts.append(f"--- step {moment} ---\n{clip(drawing, _MOST_CHARACTERS)}\n")
            elif drawing:
                pictures.append(captioned(drawing, f"step {moment}", _LONGEST_SIDE))
        problem = episode.drawing_problem
    if problem or not (texts or pictures):
        return [missing(problem or "the Environment drew nothing")]
    if not pictures:
        return [Artifact("replay.txt", "text/plain", "".join(texts).encode())]
    return [_animation(pictures), _sheet(pictures)]


def missing(cause: str) -> Artifact:
    cause = _PRIVATE.sub("...", clip(cause, 500))
    text = f"There is no replay: {cause}\nThe score does not depend on it.\n"
    return Artifact("replay-missing.txt", "text/plain", text.encode(errors="replace"))


def _spread(count: int, most: int) -> list[int]:
    """Up to `most` of `count` positions, evenly, with the last."""
    return sorted({(count - 1) - round(at * (count - 1) / max(most - 1, 1)) for at in range(most)})


def _walk(episode: Episode, actions: Sequence[PolicyValue], moments: list[int]) -> Iterator[int]:
    for moment in moments:
        for action in actions[episode.steps : moment]:
            if episode.done or isinstance(episode.advance(action), Refusal):
                return
        yield moment


def _animation(pictures: list[Image]) -> Artifact:
    file = io.BytesIO()
    write_gif(file, pictures, _MILLISECONDS)
    return Artifact("replay.gif", "image/gif", file.getvalue(), "bulk")


def _sheet(pictures: list[Image]) -> Artifact:
    """Moments side by side, since a model that opens a GIF sees only its first frame."""
    from PIL import Image

    chosen = [pictures[at] for at in _spread(len(pictures), _SHEET_FRAMES)]
    width, height = (max(each.size[side] for each in chosen) + 2 for side in (0, 1))
    columns = min(_SHEET_COLUMNS, len(chosen))
    sheet = Image.new("RGB", (width * columns, height * -(-len(chosen) // columns)))
    for at, picture in enumerate(chosen):
        sheet.paste(picture, (at % columns * width + 1, at // columns * height + 1))
    file = io.BytesIO()
    sheet.quantize(method=Image.Quantize.FASTOCTREE).save(file, "PNG")
    return Artifact("replay.png", "image/png", file.getvalue(), "bulk")
