"""Text as pictures, and pictures as an MP4."""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Final

from PIL import Image, ImageDraw, ImageFont

from evopolicygym._base.text import clip
from evopolicygym._episode.animation import of_size

_FONTS: Final = ("DejaVuSansMono.ttf", "Menlo.ttc", "LiberationMono-Regular.ttf")
_POINTS, _MARGIN = 14, 10
_PAPER, _INK, _CAPTION_INK = "#14171c", "#e7e9ee", "#84a2ff"
_MOST_COLUMNS, _MOST_ROWS = 120, 60


def typeset(texts: Iterable[str]) -> Iterator[Image.Image]:
    """Pictures of one size, which fits every text. Meanwhile the texts wait on the disk."""
    font, has_unicode = _font()
    line_height = math.ceil(font.getbbox("Mgy|")[3]) + 2

    @lru_cache(4 * _MOST_ROWS)
    def stencil(line: str) -> Image.Image:
        image = Image.new("L", (width, line_height))
        ImageDraw.Draw(image).text((0, 0), line, 255, font)
        return image

    with tempfile.TemporaryFile("w+") as waiting:
        columns = rows = 1
        for text in texts:
            lines = _fitted(text if has_unicode else text.encode("ascii", "replace").decode())
            columns, rows = max(columns, *map(len, lines)), max(rows, len(lines))
            print(json.dumps(lines), file=waiting)
        waiting.seek(0)
        width = math.ceil(font.getlength("M" * columns))
        for lines in map(json.loads, waiting):
            page = Image.new("RGB", (width + 2 * _MARGIN, rows * line_height + 2 * _MARGIN), _PAPER)
            for row, line in enumerate(lines):
                place = (_MARGIN, _MARGIN + row * line_height)
                page.paste(_INK if row else _CAPTION_INK, place, stencil(line))
            yield page


def write_mp4(path: Path, pictures: Iterable[Image.Image], fps: float) -> None:
    """H.264 in the pixel format that every player and browser takes."""
    import av
    import numpy

    first = next(rest := iter(pictures))
    size = (first.width + first.width % 2, first.height + first.height % 2)  # as yuv420p needs
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        rate = Fraction(fps).limit_denominator(100)
        stream = container.add_stream("h264", rate, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        for picture in chain([first], rest):
            pixels = numpy.asarray(of_size(picture, first.size).crop((0, 0, *size)).convert("RGB"))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def _fitted(text: str) -> list[str]:
    lines = [clip(line, _MOST_COLUMNS) for line in text.split("\n")]
    return lines if len(lines) <= _MOST_ROWS else [*lines[: _MOST_ROWS - 1], "..."]


def _font() -> tuple[ImageFont.FreeTypeFont | ImageFont.ImageFont, bool]:
    """Pillow's own font of fixed width is small, and has only Latin letters."""
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, _POINTS, layout_engine=ImageFont.Layout.BASIC), True
        except OSError:
            continue
    return ImageFont.load_default_imagefont(), False
