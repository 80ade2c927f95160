"""Observations as text and pictures, and the words that explain them."""

from __future__ import annotations

import base64
import io
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from evopolicygym._base.extras import require_extra
from evopolicygym._dialogue._plain import Object, json_text, to_plain
from evopolicygym.policy import PolicyValue, TensorValue

if TYPE_CHECKING:
    from codegen import Resolved

# Smaller grids of bytes, such as MiniGrid's, hold codes and not colours.
_SMALLEST_SIDE: Final = 32
_MOST_FRAMES: Final = 8
_MOST_PLACES: Final = 2000
_SKIPPED: Final = "This call was not carried out. Make one call in each turn."
_SIGNATURES: Final = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


class Picture(NamedTuple):
    media_type: str
    base64: str


class Shown(NamedTuple):
    """An observation. Its text says `<picture 1>` where the first picture belongs."""

    text: str
    pictures: Sequence[Picture] = ()

    @property
    def content(self) -> str | list[Object]:
        """As the content of a chat message."""
        if not self.pictures:
            return self.text
        urls = [f"data:{each.media_type};base64,{each.base64}" for each in self.pictures]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        return [{"type": "text", "text": self.text}, *images]

    @staticmethod
    def refusal(reason: str) -> Shown:
        """What a model is told in place of an observation."""
        return Shown(f"The action was refused: {reason or 'it is not legal now'}")

    def messages(self, call_ids: Sequence[str] = ()) -> Iterator[Object]:
        """As the answer to a reply with these calls, of which the first was carried out."""
        for number, call_id in enumerate(call_ids):
            text = _SKIPPED if number else self.text
            yield {"role": "tool", "tool_call_id": call_id, "content": text}
        if not call_ids:
            yield {"role": "user", "content": self.content}
        elif self.pictures:  # which a tool's message cannot hold
            yield from self._replace(text="These are the pictures of that result.").messages()


def show(observation: PolicyValue, space: Resolved | None) -> Shown:
    pictures: list[Picture] = []
    plain = _with_pictures(observation, [space] if space else [], pictures)
    return Shown(plain if isinstance(plain, str) else json_text(plain), pictures)


def _with_pictures(value: PolicyValue, places: list[Resolved], pictures: list[Picture]) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    forms = [form for place in places for form in place.forms]
    found: list[Picture] = []
    match value:
        case dict():
            objects = [form for form in forms if form.kind == "object"]
            return {
                key: _with_pictures(item, [form.at(key) for form in objects], pictures)
                for key, item in value.items()
            }
        case list() | tuple():
            rows = [form for form in forms if form.kind in ("array", "tuple")]
            return [
                _with_pictures(item, [form.item(at) for form in rows], pictures)
                for at, item in enumerate(value)
            ]
        case bytes():
            kinds = [kind for start, kind in _SIGNATURES.items() if value.startswith(start)]
            found = [Picture(kind, to_plain(value)) for kind in kinds]
        case TensorValue(dtype="uint8"):
            tops = [form.tensor.maximum for form in forms if form.kind == "tensor" and form.tensor]
            if not any(isinstance(top, int | float) and top < 255 for top in tops):
                found = list(map(_png, _frames(value.to_numpy())))
    if not found:
        return to_plain(value)
    pictures += found
    return " ".join(f"<picture {len(pictures) - back}>" for back in reversed(range(len(found))))


def _frames(array: Any) -> list[Any]:
    """One picture, a short stack of them, or none."""
    match array.shape:
        case (height, width) | (height, width, 3 | 4) if min(height, width) >= _SMALLEST_SIDE:
            return [array]
        case (_, _, 1):
            return _frames(array[..., 0])
        case (count, _, _) | (count, _, _, _) if count <= _MOST_FRAMES:
            return [frame for each in array for frame in _frames(each)]
    return []


def _png(array: Any) -> Picture:
    require_extra("showing a picture to a model", "PIL")
    from PIL import Image

    Image.fromarray(array).save(file := io.BytesIO(), "PNG")
    return Picture("image/png", base64.b64encode(file.getvalue()).decode())


def glossary(space: Resolved) -> Iterator[str]:
    """A line for each part that has a title or a description, the outermost first."""
    waiting, seen, said = deque([("", space)]), {space}, set[tuple[str, str]]()
    while waiting:
        path, place = waiting.popleft()
        inner: list[tuple[str, Resolved]] = []
        for form in place.intended_forms:
            text = ": ".join(filter(None, (form.title if path else None, form.description)))
            if text and (key := (path.rpartition(".")[2], text)) not in said:
                said.add(key)
                yield f"- {path.removeprefix('.')}: {text}" if path else text
            if form.kind == "object":
                inner += [(f"{path}.{name}", at) for name, at in form.properties.items()]
                inner.append((f"{path}.*", form.others))
            elif form.kind in ("array", "tuple"):
                inner += [(f"{path}[{index}]", at) for index, at in enumerate(form.prefix)]
                inner.append((f"{path}[]", form.items))
        for entry in inner:
            if not (entry[1] in seen or len(seen) > _MOST_PLACES):
                seen.add(entry[1])
                waiting.append(entry)
