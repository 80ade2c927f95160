"""Pictures with captions, and a GIF of them that is written a picture at a time."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import IO, TYPE_CHECKING, Final

from evopolicygym.policy import TensorValue

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST_SIDE: Final = 320
_CAPTION_HEIGHT: Final = 14
_TRAILER: Final = b";"


def captioned(picture: TensorValue, caption: str, longest_side: int) -> Image:
    """A small picture is enlarged, and a large one reduced, by a whole factor."""
    from PIL import Image, ImageDraw

    height, width, _ = picture.shape
    image = Image.frombytes("RGB", (width, height), picture.data)
    if (factor := _SMALLEST_SIDE // max(width, height)) > 1:
        image = image.resize((width * factor, height * factor), Image.Resampling.NEAREST)
    elif max(width, height) > longest_side:
        image = image.reduce(-(-max(width, height) // longest_side))
    framed = Image.new("RGB", (image.width, image.height + _CAPTION_HEIGHT))
    framed.paste(image, (0, _CAPTION_HEIGHT))
    ImageDraw.Draw(framed).text((3, 1), caption, "white")
    return framed


def of_size(picture: Image, size: tuple[int, int]) -> Image:
    """An animation has one size, though an Environment's pictures need not."""
    from PIL import ImageOps

    return picture if picture.size == size else ImageOps.pad(picture, size, centering=(0, 0))


def write_gif(
    file: IO[bytes], pictures: Iterable[Image], milliseconds: int, pause: int = 0
) -> None:
    """Write one RGB picture or more as a loop, which rests on the last for `pause` milliseconds.

    Pillow's own `save` holds every picture until the end, so its encoder is called for each.
    """
    from PIL import GifImagePlugin, Image, ImageChops

    before = None
    for picture, following in pairwise(chain(pictures, [None])):
        assert picture is not None
        box: tuple[int, int, int, int] = (0, 0, *picture.size)
        if before is not None:
            picture = of_size(picture, before.size)
            box = ImageChops.difference(before, picture).getbbox() or (0, 0, 1, 1)
        changed = picture.crop(box).quantize(method=Image.Quantize.FASTOCTREE)
        if before is None:
            file.writelines(GifImagePlugin.getheader(changed, info={"loop": 0})[0])
        duration = milliseconds + pause * (following is None)
        parts = GifImagePlugin.getdata(
            changed, box[:2], duration=duration, disposal=1, include_color_table=True
        )
        file.writelines(parts)
        parts.clear()  # the list is part of a cycle, which would hold it until a collection
        before = picture
    file.write(_TRAILER)
