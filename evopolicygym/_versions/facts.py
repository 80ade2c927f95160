"""What a Benchmark states: its spec, its Contract and its generated types, without the wording."""

from __future__ import annotations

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
_ACCOUNTED: Final = _NOT_BEHAVIOUR | {
    *attrs.fields_dict(BenchmarkSpec),
    *("observation", "action", "action_carriers", "following_spaces", "parameters", "derived"),
    *("profiles", "failure_return", "tasks", "gymnasium", "layouts"),
}
"""The keys of a Contract that count by what they come to for the Benchmark's parameters."""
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
    contract = benchmark.contract
    yield "failure return", float(getattr(benchmark, "failure_return")())  # noqa: B009
    yield from ((f"tasks {split}", path) for split, path in contract.tasks.items())
    if simulator := simulator_of(benchmark):
        yield "simulator", simulator
        # A flat vector fills the fields in the order in which they are written.
        yield "order of fields", list(_keys(getattr(benchmark, "_layouts", None)))
    for field in attrs.fields(type(contract)):
        value = getattr(contract, field.name)
        if field.name == "formulas":
            value = {key: each for key, each in value.items() if key not in _ACCOUNTED}
        # One that is unset is left out, so that a toolkit with more keys gives the same version.
        if field.name not in _ACCOUNTED and value != _default(field):
            yield field.name.replace("_", " "), value


def simulator_of(benchmark: Benchmark) -> Mapping[str, Any]:
    """The `gymnasium` of its file, for its parameters. It is empty if the file has none."""
    if isinstance(benchmark, FileBenchmark) and benchmark.contract.gymnasium:
        return getattr(benchmark, "_simulator", benchmark.contract.gymnasium)
    return {}


def _default(field: attrs.Attribute[object]) -> object:
    factory = getattr(field.default, "factory", None)
    return factory() if factory else field.default


def _keys(layout: object) -> Iterator[str]:
    if isinstance(layout, dict):
        yield from layout
    if isinstance(layout, dict | list):
        for each in layout.values() if isinstance(layout, dict) else layout:
            yield from _keys(each)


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
                    if type(default := _default(field)) in (
                        bool,
                        int,
                        float,
                        str,
                        list,
                        dict,
                        tuple,
                    ):
                        yield f"{name}.{field.name}", shown(default)
            elif {name, "get_args"} <= mentions.names and get_origin(value) is Literal:
                yield name, shown(get_args(value))
            elif name in mentions.names and isinstance(value, Space) and value not in covered:
                yield name, shown(value)
