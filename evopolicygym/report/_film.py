"""An Episode's drawings, packed small: a picture is an earlier whole one with a patch over it."""

from __future__ import annotations

import base64
import io
import zlib
from typing import Final

from PIL import Image, ImageChops

from evopolicygym._base.json_values import Json
from evopolicygym.policy import TensorValue
from evopolicygym.report._drawing import draw_episode
from evopolicygym.report._recorded import RecordedEpisode

_LONGEST_SIDE: Final = 640
_FLAT_COLOURS: Final = 2_048  # a picture with more is like a photograph, and is not kept exactly
_LARGEST_PATCH: Final = 1 / 6  # of the whole picture
_TEXT_COST: Final = 1 / 10  # of a picture's


class Film:
    """Draws every step if the bytes and the pictures allow it, and otherwise steps all along."""

    def __init__(self, episode: RecordedEpisode, most_bytes: int, most_pictures: float) -> None:
        """Raises CannotDraw as `draw_episode` does."""
        self.pictures = 0.0
        self._bytes = 0
        self._most = most_bytes, most_pictures
        self._last_step = len(episode.moments) - 1
        self._frames: list[Json] = []
        self._images: dict[str, int] = {}
        self._size = (0, 0)
        self._whole: tuple[Image.Image, int] | None = None
        self._texts = zlib.compressobj()
        for step, drawing in draw_episode(episode, self._affords):
            if isinstance(drawing, str):
                self._add_text(step, drawing)
            else:
                self._add_picture(step, drawing)

    def as_json(self) -> Json:
        width, height = self._size
        images: list[Json] = list(self._images)
        return {"frames": self._frames, "images": images, "width": width, "height": height}

    def _affords(self, step: int) -> bool:
        share = step / (self._last_step or 1)
        is_on_pace = self._bytes <= self._most[0] * (0.1 + 0.8 * share)
        is_on_pace = is_on_pace and self.pictures <= (self._most[1] - 1) * share + 1e-6
        return is_on_pace or step in (0, self._last_step)

    def _add_text(self, step: int, text: str) -> None:
        self.pictures += _TEXT_COST
        packed = self._texts.compress(text.encode()) + self._texts.flush(zlib.Z_SYNC_FLUSH)
        self._bytes += len(packed)
        self._frames.append([step, text])

    def _add_picture(self, step: int, tensor: TensorValue) -> None:
        self.pictures += 1
        height, width, _ = tensor.shape
        picture = Image.frombytes("RGB", (width, height), tensor.data)
        if max(width, height) > _LONGEST_SIDE:
            picture = picture.reduce(-(-max(width, height) // _LONGEST_SIDE))
        if self._whole and self._whole[0].size == picture.size:
            whole, index = self._whole
            box = ImageChops.difference(whole, picture).getbbox()
            left, top, right, bottom = box or (0, 0, 0, 0)
            if (right - left) * (bottom - top) <= _LARGEST_PATCH * picture.width * picture.height:
                self._frames.append([step, index, box and self._keep(picture.crop(box)), left, top])
                return
        self._whole = picture, self._keep(picture)
        self._size = max(self._size[0], picture.width), max(self._size[1], picture.height)
        self._frames.append([step, self._whole[1], None, 0, 0])

    def _keep(self, picture: Image.Image) -> int:
        url = data_url(picture)
        if url not in self._images:
            self._images[url] = len(self._images)
            self._bytes += len(url) * 3 // 4
        return self._images[url]


def data_url(picture: Image.Image) -> str:
    file = io.BytesIO()
    is_flat = picture.getcolors(_FLAT_COLOURS) is not None
    picture.save(file, "WEBP", lossless=is_flat, quality=0 if is_flat else 70, method=0)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
