"""The one writer of attrs classes.

Every object schema becomes a class here. What differs is its body: `model_bodies` gives that of a
class built from a checked plain value, and `record_bodies` that of one whose constructor converts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from codegen._emit.text import Lines, block, docstring
from codegen._naming import Namespace
from codegen._nodes import Node
from codegen._views import View
from codegen.runtime import Unchecked


class Declaration(NamedTuple):
    name: str
    type: str
    default: str | None
    description: Lines


class Body(NamedTuple):
    bases: str
    declarations: list[Declaration]
    methods: list[Lines]
    decorator: str = "runtime.frozen"
    is_keyword_only: bool = False


def define(name: str, view: View, body: Body) -> Lines:
    declarations: Lines = []
    for each in body.declarations if body.is_keyword_only else required_first(body.declarations):
        default = f" = {each.default}" if each.default else ""
        declarations += [f"{each.name}: {each.type}{default}", *each.description]
    sections = [description(view), declarations, *body.methods]
    lines = [line for section in sections if section for line in ("", *section)][1:]
    return [f"@{body.decorator}", *block(f"class {name}({body.bases})", lines)]


def required_first(declarations: Iterable[Declaration]) -> list[Declaration]:
    return sorted(declarations, key=lambda each: bool(each.default))


def attribute_names(wanted: Mapping[str, str], reserved: str) -> dict[str, str]:
    """A distinct name for each key, whatever their order. A key that is a good name keeps it."""
    names = Namespace(reserved.split())
    keys = sorted(wanted, key=lambda key: (wanted[key] != key, key))
    first_choices = {key: names.claim(wanted[key]) for key in keys if names.is_free(wanted[key])}
    return {key: first_choices.get(key) or names.claim(wanted[key]) for key in keys}


def annotated(nodes: Iterable[Node], keyword: str) -> list[Unchecked]:
    """The values of an annotation on a property, from its most specific schema on."""
    return [value for node in reversed([*nodes]) for value in node.annotations(keyword)]


def description(view: View) -> Lines:
    return docstring(view.site.schema.get("description")) if view.site else []
