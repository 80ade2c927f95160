"""Definitions as a reader wants to see them: with no private name where a value will do."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from griffe import (
    Attribute,
    Class,
    Expr,
    ExprCall,
    ExprKeyword,
    ExprLambda,
    ExprName,
    Function,
    Object,
    Parameter,
    ParameterKind,
    Parameters,
)

_WIDTH = 88
_KEYWORD, _EITHER = ParameterKind.keyword_only, ParameterKind.positional_or_keyword
_STARS = {ParameterKind.var_positional: "*", ParameterKind.var_keyword: "**"}
_PRIVATE = r'(?<![\w"])_(?=[A-Z])'
_CLASS_BUILDERS = ("attrs.", "dataclasses.")
_EMPTY = {"dict": "{}", "list": "[]", "tuple": "()"}


def signature(name: str, thing: Object) -> str:
    """A fence that says `py`, because the manual's tests run those that say `python`."""
    if isinstance(thing, Function):
        lines = [_call(name, each) for each in thing.overloads or [thing]]
    elif isinstance(thing, Class):
        bases = ", ".join(plain(base) for base in thing.bases if _is_telling(base))
        constructor = _constructor(thing)
        lines = [f"class {name}({bases})"] if bases else []
        lines += [_call(name, constructor)] if constructor else []
    else:
        assert isinstance(thing, Attribute)
        is_computed = re.search(rf"{_PRIVATE}| for ", str(thing.value))
        line = "" if is_computed else f"{name} = {plain(thing.value)}"
        lines = textwrap.wrap(line, _WIDTH, subsequent_indent="    ")
    return "\n".join(["```py", *lines, "```"]) if lines else ""


def plain(expression: Expr | str | None) -> str:
    """A private name loses its underscore, and strings have the double quotes of the source."""
    return re.sub(_PRIVATE, "", re.sub(r"'([^'\"]*)'", r'"\1"', str(expression or "")))


def default_of(field: Attribute) -> str:
    if "class-attribute" not in field.labels or "self." in str(field.value):
        return ""
    if (options := _options(field.value)) is None:
        return _value(field.value, field)
    if (factory := options.get("factory") or options.get("default_factory")) is None:
        return _value(options.get("default"), field)
    if isinstance(factory, ExprLambda):
        return plain(factory.body)
    return _EMPTY.get(str(factory), f"{factory}()")


def _options(call: Expr | str | None) -> dict[str, Expr | str] | None:
    """The arguments of `attrs.frozen(...)`, `field(...)` and the like; None for any other value."""
    if not (isinstance(call, ExprCall) and call.canonical_path.startswith(_CLASS_BUILDERS)):
        return None
    return dict(
        (each.name, each.value) if isinstance(each, ExprKeyword) else ("factory", each)
        for each in call.arguments
    )


def _value(expression: Expr | str | None, user: Object) -> str:
    """A constant's name is replaced with its value, if that is a literal or a bare `Class()`."""
    if isinstance(expression, ExprName) and expression.name.isupper():
        value = user.modules_collection[expression.canonical_path].value
        if not re.search(r"[A-Za-z_]", re.sub(r"'[^']*'|None|\w+\(\)", "", str(value))):
            return plain(value)
    return plain(expression)


def _constructor(thing: Class) -> Function | None:
    """The constructor that is written, or that attrs makes, unless it names no argument."""
    for owner in (thing, *thing.mro()):
        found = owner.members.get("__init__")
        if isinstance(found, Function):
            return (
                found if any(each.kind not in _STARS for each in [*found.parameters][1:]) else None
            )
        if any(each.callable_path.startswith("attrs.") for each in owner.decorators):
            bases = reversed([owner, *owner.mro()])
            fields = {each.name: each for base in bases for each in _attrs_fields(base)}.values()
            ordered = sorted(fields, key=lambda each: each.kind is _KEYWORD)
            return Function("__init__", parameters=Parameters(*ordered), parent=owner)
    return None


def _attrs_fields(owner: Class) -> Iterator[Parameter]:
    for decorator in owner.decorators:
        if not decorator.callable_path.startswith("attrs."):
            continue
        kw_only = (_options(decorator.value) or {}).get("kw_only")
        for name, field in owner.members.items():
            if isinstance(field, Attribute) and "instance-attribute" in field.labels:
                options = _options(field.value) or {}
                if options.get("init") != "False":
                    yield Parameter(
                        name.lstrip("_"),
                        annotation=field.annotation,
                        kind=_KEYWORD if options.get("kw_only", kw_only) == "True" else _EITHER,
                        default=default_of(field) or None,
                    )


def _is_telling(base: Expr | str) -> bool:
    """Whether a base says how the class is used, as a Protocol or an exception does."""
    pattern = r"(Protocol|Generic|NamedTuple|TypedDict|\w*(Error|Exception|Warning|Interrupt))\b"
    return bool(re.match(pattern, str(base)))


def _call(name: str, function: Function) -> str:
    words: list[str] = []
    before = None
    for each in function.parameters:
        if each.name in ("self", "cls"):
            continue
        if before is ParameterKind.positional_only and each.kind is not before:
            words.append("/")
        if each.kind is _KEYWORD and not any(word[0] == "*" for word in words):
            words.append("*")
        star = _STARS.get(each.kind, "") if each.kind else ""
        word = f"{star}{each.name}: {plain(each.annotation)}"
        has_default = each.default is not None and not star
        words.append(f"{word} = {_value(each.default, function)}" if has_default else word)
        before = each.kind
    if before is ParameterKind.positional_only:
        words.append("/")
    marks = [f"@{each}\n" for each in ("classmethod", "staticmethod") if each in function.labels]
    start, end = f"{name}(", ")"
    if function.name != "__init__":
        start = f"{'async ' * ('async' in function.labels)}def {start}"
        end += f" -> {plain(function.returns)}"
    if len(line := start + ", ".join(words) + end) > _WIDTH:
        line = "\n".join([start, *(f"    {word}," for word in words), end])
    return "".join([*marks, line])
