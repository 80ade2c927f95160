"""What is in memory and in no module: constructor arguments, and the definitions of a script.

A script or a notebook also holds the training loop, so its text cannot count as a whole. From the
Benchmark's class, each function, class and value that it reaches counts, and nothing else.
"""

from __future__ import annotations

import dataclasses
import dis
import enum
import functools
import json
import os
import random
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Final, TypeAlias

import attrs

from evopolicygym._versions.arguments import argument_attributes, state_of
from evopolicygym._versions.data import OUTPUT_NAME, is_system, is_workplace
from evopolicygym._versions.mentions import Mentions, compiled_mentions, mentions_of
from evopolicygym._versions.modules import Code, absolute, is_given, is_on_disk
from evopolicygym._versions.syntax import definition_of, short_digest, tree_digest

Watched: TypeAlias = tuple[Mapping[str, object], str, object]

_MANY: Final = 100
_DEEPEST: Final = 40
_BY_TEXT: Final = ("decimal", "fractions", "datetime", "uuid")


class Objects:
    """Takes the digests of values, and notes what else they lead to."""

    def __init__(self, code: Code) -> None:
        self._is_own = functools.cache(code.is_own)
        self.definitions: dict[str, str] = {}
        """The digest of each name of a script that was reached."""
        self.modules: set[str] = set()
        self.mentions = Mentions()
        self.paths: list[tuple[str, Path]] = []
        """The files and folders that values name, each with the variable that holds it."""
        self.watched: list[Watched] = []
        """Where each value was found, to tell later whether another has taken its place."""
        self.wrapped: list[tuple[str, Any]] = []
        """The other Benchmarks among the values, each with the variable that holds it."""
        self._is_finishing = False
        self._open: list[object] = []
        self._reached: dict[str, object] = {}

    def digest(self, value: object, holder: str) -> str:
        return short_digest(ascii(self._form(value, holder)))

    def finish(self) -> None:
        """Take the names that were reached. One that the code changes is state, such as a cache."""
        self._is_finishing = True
        taken: dict[str, str] = {}
        while fresh := sorted(self._reached.keys() - taken.keys()):
            taken |= {name: self.digest(self._reached[name], name) for name in fresh}
        for package in (
            tuple(self.modules) if taken else ()
        ):  # as in `import suite.rules`, which binds `suite`
            self.modules.update(
                name
                for name in tuple(sys.modules)
                if name.startswith(f"{package}.") and {*name.split(".")} <= self.mentions.names
            )
        self.definitions = {n: d for n, d in taken.items() if n not in self.mentions.changed}
        self.watched = [each for each in self.watched if each[1] not in self.mentions.changed]

    def _form(self, value: Any, holder: str) -> object:
        """Lists and texts that say all about the value that is the same in every process."""
        if value is None or type(value) in (bool, float, complex, range):
            return repr(value)
        if type(value) is int:
            return hex(value)
        if isinstance(value, bytes | bytearray):
            return short_digest(bytes(value))
        if isinstance(value, str | PurePath) and not isinstance(value, enum.Enum):
            return self._text(value, holder)
        if len(self._open) > _DEEPEST or any(value is each for each in self._open):
            return "again"
        self._open.append(value)
        try:
            return self._compound(value, holder)
        finally:
            self._open.pop()

    def _text(self, value: str | PurePath, holder: str) -> object:
        text = str(value)
        if len(text) >= 4096 or "\0" in text:
            return ["text", text]
        is_path = isinstance(value, PurePath) or re.search(r"/|\w\.[A-Za-z]\w*$", text)
        if is_path and not is_system(text):
            if os.path.exists(text):
                if not is_workplace(text):
                    self.paths.append((holder, Path(os.path.abspath(text))))
                return "a path"
            if OUTPUT_NAME.search(holder) or isinstance(value, Path):
                return "a path"  # of an output that is still to be written
        self.mentions.add_word(text.replace("*", ""))
        return ["text", text]

    def _compound(self, value: Any, holder: str) -> object:
        def form(inner: object) -> object:
            return self._form(inner, holder)

        # A script's own generator is drawn from as it runs; one that was given stands for a seed.
        kind, is_argument = type(value), not self._is_finishing
        if kind in (list, tuple, dict) and len(value) > _MANY:
            try:  # many times quicker, for a list of tasks
                return short_digest(json.dumps(value))
            except (TypeError, ValueError, RecursionError):
                pass
        match value:
            case ModuleType():
                self.modules.add(value.__name__)
                return value.__name__
            case type():
                return self._class(value)
            case FunctionType():
                return self._function(value)
            case enum.Enum():
                return [form(kind), value.name, form(value.value)]
            case Mapping() if kind is not type(os.environ):
                return [
                    [form(key), self._form(each, key if isinstance(key, str) else holder)]
                    for key, each in value.items()
                ]
            case set() | frozenset():
                return ["set", *sorted(map(form, value), key=ascii)]
            case list() | tuple():
                return [form(each) for each in value]
            case MethodType():
                return [form(value.__func__), form(value.__self__)]
            case functools.partial():
                return [form(value.func), form(value.args), form(value.keywords)]
            case property():
                return form(value.fget)
            case functools.cached_property():
                return form(value.func)
            case random.Random() if not isinstance(value, random.SystemRandom) and is_argument:
                return form(value.getstate())
            case re.Pattern():
                return [value.pattern, value.flags]
        if hasattr(kind, "make_environment"):  # a Benchmark that another one wraps
            self.wrapped.append((holder, value))
            return "a Benchmark"
        if kind.__module__ in _BY_TEXT:
            return str(value)
        if hasattr(kind, "bit_generator") and is_argument:  # of NumPy
            return form(value.bit_generator.state)
        if hasattr(kind, "__array__"):
            import numpy

            array = numpy.asarray(value)
            content = array.tolist() if array.dtype.hasobject else array.tobytes()
            return [str(array.dtype), array.shape, form(content)]
        if hasattr(kind, "__call__") or kind in (staticmethod, classmethod):  # noqa: B004
            if wrapped := getattr(value, "__wrapped__", None):
                return form(wrapped)
            if isinstance(name := getattr(value, "__name__", None), str):  # as of `math.sin`
                return name
        return [form(kind), *([n, self._form(each, n)] for n, each in self._fields(value))]

    def _fields(self, value: object) -> list[tuple[str, object]]:
        """What an object was made of. One of a library may be a connection, and has only a type."""
        kind, state = type(value), state_of(value)
        if kind.__name__ in ("SimpleNamespace", "Namespace"):
            return sorted(state.items())
        is_record = (
            dataclasses.is_dataclass(kind) or attrs.has(kind) or hasattr(kind, "model_fields")
        )
        if not (is_record or self._is_own(kind.__module__)):
            return []
        return [(name, state[name]) for name in argument_attributes(value)]

    def _class(self, kind: type[Any]) -> object:
        module = kind.__module__
        is_local = "<locals>" in kind.__qualname__  # so it may hold its function's arguments
        if is_given(module) or (self._follow(module) and not (is_local and self._is_own(module))):
            return kind.__name__
        members: dict[str, object] = {
            name: member
            for name, member in vars(kind).items()
            if not re.fullmatch(r"_\w*_|_abc_impl|_is_\w*protocol", name)
            or _is_written(member, kind)
        }
        if issubclass(kind, enum.Enum):
            members = {name: each for name, each in members.items() if not name.startswith("_")}
            members |= {each.name: each.value for each in kind}
        elif dataclasses.is_dataclass(kind):
            members |= {f.name: [f.default, f.default_factory] for f in dataclasses.fields(kind)}
        elif attrs.has(kind):
            members |= {
                field.name: [field.default, field.converter] for field in attrs.fields(kind)
            }
        return [
            kind.__name__,
            self._form(kind.__bases__, ""),
            *([name, self._form(members[name], name)] for name in sorted(members)),
        ]

    def _function(self, function: FunctionType) -> object:
        code, scope = function.__code__, function.__globals__
        module = str(scope.get("__name__"))
        if is_given(module) or (self._follow(module) and not self._is_own(module)):
            return [function.__name__, self._form(getattr(function, "__wrapped__", None), "")]
        tree = definition_of(code)
        mentions = mentions_of(tree) if tree else compiled_mentions(code)
        if not is_on_disk(module):
            self.mentions.add(mentions)
            relative = (name for name in mentions.imports if name.startswith("."))
            self.modules.update(absolute(name, str(scope.get("__package__"))) for name in relative)
            for name in set(_globals(code)) & scope.keys():
                if not name.startswith("__"):
                    self._reached.setdefault(name, scope[name])
                    self.watched.append((scope, name, scope[name]))
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if name not in {*mentions.changed, "__class__"} and cell != type(cell)():
                cells[name] = cell.cell_contents
        self.mentions.read |= mentions.read
        self.mentions.written |= mentions.written
        given = [function.__defaults__, function.__kwdefaults__, cells]
        return [tree_digest(tree) if tree else _compiled(code), self._form(given, "")]

    def _follow(self, module: str) -> bool:
        """Whether the module is on the disk, where it counts as a file or as a library."""
        if found := is_on_disk(module):
            self.modules.add(module)
        return found


def _is_written(member: object, kind: type) -> bool:
    """Whether it is a method from the class's own body, unlike one that a decorator made."""
    function = getattr(member, "fget", None) or getattr(member, "__wrapped__", member)
    return (
        isinstance(function, FunctionType) and f"{kind.__name__}." in function.__code__.co_qualname
    )


def _globals(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals(inner)


def _compiled(code: CodeType) -> object:
    """For a function that was typed at the prompt. This alone depends on the Python version."""
    constants = [
        _compiled(each)
        if isinstance(each, CodeType)
        else sorted(map(ascii, each))
        if isinstance(each, frozenset)
        else each
        for each in code.co_consts
    ]
    return [code.co_code, code.co_names, constants]
