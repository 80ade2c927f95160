"""Stage 1, load: JSON and YAML files as plain values that remember their lines."""

from __future__ import annotations

import functools
import json
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from codegen._problems import Problem, SchemaError
from codegen.runtime import Unchecked, pointer, show

if TYPE_CHECKING:
    from ruamel.yaml.nodes import Node as YamlNode

MAX_FILE_BYTES = 32 * 2**20
MAX_VALUES = 2_000_000
MAX_DEPTH = 128

Location: TypeAlias = tuple[str | int, ...]
_Lines: TypeAlias = dict[Location, int]

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep, or cyclic"
_JSON_TOKEN = r'"(?:[^"\\]|\\.)*"|[{}\[\],:\n]|[^\s{}\[\],:"]+'
_YAML_TAG = "tag:yaml.org,2002:"
_YAML_REMEDIES = {
    "found character '\\t'": "indent with spaces, not tabs",
    "mapping values are not allowed": (
        "quote text that holds `: `, or else check the indentation, and that a space follows each "
        "key's colon here and in the line above"
    ),
    "but found '<block ": "this line or one above it is indented wrongly",
}


class Document:
    """The content of one file, or of one value given to the API."""

    def __init__(
        self, name: str, uri: str, content: object, lines: Callable[[], _Lines] = dict
    ) -> None:
        self.name = name
        self.uri = uri
        self.problems: list[Problem] = []
        self.moved: dict[Location, Location] = {}
        """Where the author wrote what has been put elsewhere. The first that fits applies."""
        self._lines = functools.cache(lines)
        self._values = 0
        self.content = self._copy(content, ())

    def problem(self, location: Location, cause: str) -> Problem:
        for here, written in self.moved.items():
            if location[: len(here)] == here:
                location = (*written, *location[len(here) :])
                break
        lines = self._lines()
        prefixes = (location[:length] for length in range(len(location), -1, -1))
        line = next((lines[prefix] for prefix in prefixes if prefix in lines), None)
        return Problem(self.name, line, pointer(location), cause)

    def _copy(self, value: object, location: Location) -> Unchecked:
        """Make a tree of JSON values, in which no container stands in two places."""
        self._values += 1
        if self._values > MAX_VALUES:
            raise SchemaError.about(self.name, f"has more than {MAX_VALUES:,} values")
        if len(location) > MAX_DEPTH:
            raise SchemaError([self.problem(location[:4], _TOO_DEEP)])
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {key: self._copy(item, (*location, key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._copy(item, (*location, index)) for index, item in enumerate(value)]
        if isinstance(value, float):
            if math.isfinite(value):
                return float(value)
            cause = f"{value} is not a JSON number; for no bound, leave the keyword out"
            raise SchemaError([self.problem(location, cause)])
        if value is None or type(value) in (bool, int):
            return value
        raise SchemaError([self.problem(location, f"{show(value)} is not a JSON value")])


def load(path: Path) -> Document:
    """Read a file: YAML 1.2 if it is named so, else JSON."""
    name = display_name(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise SchemaError.about(name, f"is larger than {MAX_FILE_BYTES >> 20} MiB")
        text = data.decode(json.detect_encoding(data))
        if not text.strip():
            raise SchemaError.about(name, "is empty")
        parse = _parse_yaml if path.suffix.lower() in (".yaml", ".yml") else _parse_json
        content, lines, duplicates = parse(name, text)
    except OSError as error:
        raise SchemaError.about(name, f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SchemaError.about(name, "is not UTF-8 text; save it as UTF-8", line) from None
    except RecursionError:
        raise SchemaError.about(name, _TOO_DEEP) from None
    document = Document(name, path.resolve().as_uri(), content, lines)
    document.problems += [
        Problem(name, line, pointer(location), f"the key {location[-1]!r} is given twice")
        for location, line in duplicates
    ]
    return document


def display_name(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


_Parsed: TypeAlias = tuple[object, Callable[[], _Lines], list[tuple[Location, int]]]


def _parse_json(name: str, text: str) -> _Parsed:
    repeated = False

    def to_dict(pairs: list[tuple[str, object]]) -> dict[str, object]:
        nonlocal repeated
        mapping = dict(pairs)
        repeated |= len(mapping) < len(pairs)
        return mapping

    try:
        content = json.loads(text, object_pairs_hook=to_dict)
    except json.JSONDecodeError as error:
        cause = f"is not JSON: {error.msg} (column {error.colno})"
        before, after = text[: error.pos].rstrip(), text[error.pos :]
        if after.startswith(("//", "/*", "#")):
            cause += "; JSON has no comments"
        elif (before[-1:] + after.lstrip()[:1]) in (",}", ",]"):
            cause += "; remove the comma after the last entry"
        raise SchemaError.about(name, cause, error.lineno) from None
    except ValueError:
        raise SchemaError.about(name, "has an integer that is too long to read") from None

    duplicates: list[tuple[Location, int]] = []
    if repeated:
        seen = set()
        for location, line in _json_lines(text):
            inside_duplicate = (
                duplicates and location[: len(duplicates[-1][0])] == duplicates[-1][0]
            )
            if location in seen and not inside_duplicate:
                duplicates.append((location, line))
            seen.add(location)
    return content, lambda: dict(_json_lines(text)), duplicates


def _json_lines(text: str) -> Iterator[tuple[Location, int]]:
    """The line of each key and item of valid JSON. Only a report of mistakes needs it."""
    yield (), 1
    line, previous = 1, ""
    location: list[str | int] = []
    for token in re.findall(_JSON_TOKEN, text):
        if token == "\n":
            line += 1
            continue
        if token in ("]", "}"):
            location.pop()
        elif previous in ("{", "[", ","):
            place = location[-1]
            location[-1] = place + 1 if isinstance(place, int) else json.loads(token)
            yield tuple(location), line
        if token in ("[", "{"):
            location.append(-1 if token == "[" else "")
        previous = token


def _parse_yaml(name: str, text: str) -> _Parsed:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

    yaml = YAML(typ="safe", pure=True)
    lines: _Lines = {(): 1}
    duplicates: list[tuple[Location, int]] = []
    converted: dict[int, object] = {}

    def refuse(node: YamlNode, location: Location, cause: str) -> SchemaError:
        return SchemaError([Problem(name, node.start_mark.line + 1, pointer(location), cause)])

    def convert(node: YamlNode, location: Location) -> Unchecked:
        # An alias is converted once here; Document counts what it expands to.
        if id(node) not in converted:
            converted[id(node)] = convert_anew(node, location)
        return converted[id(node)]

    def convert_anew(node: YamlNode, location: Location) -> object:
        tag = str(node.tag).removeprefix(_YAML_TAG)
        if isinstance(node, MappingNode) and tag == "map":
            return convert_mapping(node, location)
        if isinstance(node, SequenceNode) and tag == "seq":
            for index, item in enumerate(node.value):
                lines[(*location, index)] = item.start_mark.line + 1
            return [convert(item, (*location, index)) for index, item in enumerate(node.value)]
        if isinstance(node, ScalarNode) and tag in ("str", "timestamp", "value", "merge"):
            return node.value
        if tag in ("null", "bool", "int", "float"):
            try:
                return yaml.constructor.construct_object(node)
            except (ValueError, KeyError, IndexError):
                raise refuse(node, location, f"cannot be read as {tag}; quote it") from None
        raise refuse(node, location, f"the tag {tag!r} has no JSON form")

    def convert_mapping(node: MappingNode, location: Location) -> dict[str, object]:
        merged: dict[str, object] = {}
        mapping: dict[str, object] = {}
        for key, item in node.value:
            if not isinstance(key, ScalarNode):
                raise refuse(key, location, "a key must be text")
            if key.tag == _YAML_TAG + "merge":
                sources = convert(item, location)
                for source in sources if isinstance(sources, list) else [sources]:
                    if not isinstance(source, dict):
                        raise refuse(item, location, "`<<` merges mappings only")
                    merged = source | merged
                continue
            if key.value in mapping:
                duplicates.append(((*location, key.value), key.start_mark.line + 1))
            lines[(*location, key.value)] = key.start_mark.line + 1
            mapping[key.value] = convert(item, (*location, key.value))
        return merged | mapping

    try:
        root = yaml.compose(text)
        if root is None:
            raise SchemaError.about(name, "is empty")
        return convert(root, ()), lambda: lines, duplicates
    except MarkedYAMLError as error:
        mark = error.problem_mark
        cause = f"is not YAML: {error.problem} (column {mark.column + 1})"
        if error.context and error.context_mark:
            cause += f", {error.context} from line {error.context_mark.line + 1}"
        cause += "".join(f"; {fix}" for sign, fix in _YAML_REMEDIES.items() if sign in cause)
        raise SchemaError.about(name, cause, mark.line + 1) from None
    except YAMLError as error:
        raise SchemaError.about(name, f"is not YAML: {str(error).splitlines()[0]}") from None
