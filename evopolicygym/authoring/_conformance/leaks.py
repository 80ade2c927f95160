"""Finding seeds, scenarios and Host paths in what is public.

Only what could not be there by chance counts: a seed of 7 proves nothing. Small values are found
by putting a marker in their place, and looking for that.
"""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TypeAlias

from evopolicygym._base.json_values import to_json
from evopolicygym._records import Feedback
from evopolicygym.artifacts import ARTIFACT_MAX_BYTES
from evopolicygym.benchmark import BenchmarkSpec
from evopolicygym.policy import PolicyValue

Texts: TypeAlias = dict[str, str]
"""Public text, by the name of the place that it is in."""

Path: TypeAlias = tuple[str | int, ...]

MARKER = 8_170_354_926_481
_SMALLEST_TELLING_NUMBER = 10**7
_SHORTEST_TELLING_TEXT = 12


def text_of(value: PolicyValue | Mapping[str, PolicyValue]) -> str:
    return json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))


def spec_texts(spec: BenchmarkSpec) -> Texts:
    fields = ("id", "description", "observation_space", "action_space", "metadata")
    return {
        f"spec.{name}": text_of(getattr(spec, name)) for name in (*fields, "environment_parameters")
    }


def feedback_texts(feedback: Feedback) -> Texts:
    texts = {"Feedback.content": text_of(feedback.content)}
    for artifact in feedback.artifacts:
        content = artifact.content
        with suppress(zlib.error):
            content = zlib.decompressobj(wbits=31).decompress(content, ARTIFACT_MAX_BYTES)  # gzip
        text = content.decode(errors="replace")
        texts[f"the Artifact {artifact.name!r}"] = f"{artifact.name}\n{text}"
    return texts


def is_telling(value: PolicyValue) -> bool:
    """Whether finding this scalar somewhere shows that it was copied there."""
    if type(value) is int:
        return abs(value) >= _SMALLEST_TELLING_NUMBER
    return isinstance(value, str | float) and len(str(value)) >= _SHORTEST_TELLING_TEXT


def find_value(texts: Texts, value: PolicyValue) -> str | None:
    """The place that shows `value`, written as JSON or by Python."""
    if isinstance(value, dict | list | tuple):
        spellings = {
            _squeeze(json.dumps(to_json(value), sort_keys=order)) for order in (False, True)
        }
        spellings.add(_squeeze(repr(value)))
        squeezed = ((place, _squeeze(text)) for place, text in texts.items())
        return next((place for place, text in squeezed if any(s in text for s in spellings)), None)
    spellings = {str(value), text_of(value).strip('"')}
    if type(value) is int and value >= 2**32:
        spellings.add(f"{value:x}")
    for place, text in texts.items():
        for spelling in spellings:
            # The plain search is far quicker, and rules out nearly everything.
            if spelling in text and re.search(
                rf"(?<![1-9])(?<!\d\.){re.escape(spelling)}(?!\d)", text
            ):
                return place
    return None


def _squeeze(text: str) -> str:
    return text.replace(" ", "").replace("\\", "")


def leaves(value: PolicyValue, path: Path = ()) -> Iterator[tuple[Path, PolicyValue]]:
    if isinstance(value, dict | list | tuple):
        items: Iterable[tuple[str | int, PolicyValue]]
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def marked(value: PolicyValue, paths: set[Path], path: Path = ()) -> PolicyValue:
    """`value` with the marker in place of the numbers and strings at `paths`."""
    if isinstance(value, dict):
        return {key: marked(item, paths, (*path, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(marked(item, paths, (*path, index)) for index, item in enumerate(value))
    markers: dict[type, PolicyValue] = {int: MARKER, float: float(MARKER), str: str(MARKER)}
    return markers.get(type(value), value) if path in paths else value


def find_host_path(texts: Texts, benchmark: object) -> tuple[str, str] | None:
    """The place that shows a path of this machine, and the path."""
    source = getattr(sys.modules.get(type(benchmark).__module__), "__file__", None) or "/"
    folders = (os.getcwd(), os.path.expanduser("~"), sys.prefix, tempfile.gettempdir())
    for root in sorted({*folders, os.path.dirname(source)} - {"/", ""}):
        pattern = re.compile(rf"(?<![\w./-]){re.escape(root)}(?![\w-])[\w./-]*")
        for place, text in texts.items():
            for path in set(pattern.findall(text)) if root in text else ():
                # A task may well speak of /tmp or /root/notes, and not mean this machine's.
                if root.count("/") > 1 or (path.rstrip("/.") != root and os.path.exists(path)):
                    return place, path
    return None
