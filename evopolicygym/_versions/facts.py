"""What a Benchmark states: its spec, its Contract and its generated types, without the wording."""

from __future__ import annotations

import enum
import importlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Final, Literal, get_args, get_origin

import attrs

from codegen.runtime import Space
from evopolicygym._episode.rules import FileBenchmark
from evopolicygym._records import BenchmarkSpec
from evopolicygym._versions.digests import file_digest
from evopolicygym._versions.mentions import Mentions
from evopolicygym._versions.modules import Code
from evopolicygym._versions.objects import Objects
from evopolicygym._versions.syntax import short_digest
from evopolicygym.benchmark import Benchmark

_NOT_BEHAVIOUR: Final = frozenset({"name", "description", "fixtures", "public_module", "keywords"})
_IN_SPEC: Final = frozenset(
    {"observation", "action", "action_carriers", "parameters", *attrs.fields_dict(BenchmarkSpec)}
)
_WORDING: Final = {"description": str, "title": str, "$comment": str, "examples": list}
_LONGEST_SHOWN: Final = 40


def stated_facts(benchmark: Benchmark, spec: BenchmarkSpec) -> Iterator[tuple[str, object]]:
    """Every field of the spec and of the Contract, so that a new one cannot be forgotten."""
    for field in attrs.fields(BenchmarkSpec):
        value = getattr(spec, field.name)
        if field.name == "environment_parameters":
            yield from ((f"parameter {name}", each) for name, each in value.items())
        elif field.name.endswith("_space"):
            yield field.name.replace("_", " "), _unworded(value)
        elif field.name not in _NOT_BEHAVIOUR and value:
            yield field.name.replace("max_episode_steps", "horizon").replace("_", " "), value
    if not isinstance(benchmark, FileBenchmark):
        return
    for field in attrs.fields(type(benchmark.contract)):
        value, default = getattr(benchmark.contract, field.name), field.default
        # One that is unset is left out, so that a toolkit with more keys gives the same version.
        unset = default.factory() if hasattr(default, "factory") else default
        if field.name == "tasks":
            yield from ((f"tasks {split}", path) for split, path in value.items())
        elif field.name not in _NOT_BEHAVIOUR | _IN_SPEC and value != unset:
            yield field.name.replace("_", " "), value


def _plain(value: Any) -> object:
    """For `json.dumps`: a fact that is not JSON."""
    if isinstance(value, Space):
        return _unworded(value.schema)
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, Mapping):
        return dict(value)
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    return Objects(Code()).digest(value, "")


def shown(fact: object) -> str:
    """A short fact as it is, so that a message can give it."""
    if type(fact) is float and fact.is_integer() and abs(fact) < 2**53:
        fact = int(fact)
    text = json.dumps(fact, sort_keys=True, default=_plain)
    is_short = isinstance(fact, int | float | str | None) and len(text) <= _LONGEST_SHOWN
    return text if is_short else short_digest(text)


def _unworded(schema: object) -> object:
    """A property that is called `title` holds a schema, and so stays."""
    if isinstance(schema, list | tuple):
        return [_unworded(each) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: value if key in ("const", "enum", "default") else _unworded(value)
        for key, value in schema.items()
        if not isinstance(value, _WORDING.get(key, ()))
    }


def generated_facts(
    code: Code, mentions: Mentions, benchmark: Benchmark
) -> Iterator[tuple[str, str]]:
    """What generated code does beyond the Contract. Its text changes with the generator."""
    names = {module.name for module, source in code.sources.items() if source.digest is None}
    covered: tuple[object, ...] = ()
    if isinstance(benchmark, FileBenchmark):
        names.add(benchmark.contract.public_module)
        covered = attrs.astuple(benchmark.contract, recurse=False)
    for module in map(importlib.import_module, names):
        for name, value in vars(module).items():
            if isinstance(value, type) and value.__module__ in names and attrs.has(value):
                for field in attrs.fields(value) if name != "Parameters" else ():
                    default = getattr(field.default, "factory", lambda: field.default)()  # noqa: B023
                    if isinstance(
                        default, int | float | str | list | dict | tuple
                    ) and not isinstance(default, enum.Enum):
                        yield f"{name}.{field.name}", shown(default)
            elif {name, "get_args"} <= mentions.names and get_origin(value) is Literal:
                yield name, shown(get_args(value))
            elif name in mentions.names and isinstance(value, Space) and value not in covered:
                yield name, shown(value)
