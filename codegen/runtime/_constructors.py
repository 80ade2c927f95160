"""The constructor of a generated class, and the plain form of one for a plain schema.

Like the methods of attrs itself, they are compiled from the fields; but only on first use, since
most classes of a large module are never called.

A constructor runs the check of the plain form, so that each constraint is written once. An
instance inside the new one was checked when it was made: its class is tested, and the check is
told not to descend into it. Making a tree of instances therefore checks each of them once.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable

import attrs

from codegen.runtime._errors import Mismatch
from codegen.runtime._model import ABSENT, JsonModel, Model, Unchecked, to_json
from codegen.runtime._numpy_values import unbox_or_refuse
from codegen.runtime._type_tests import Type, TypeReader


def complete(cls: Unchecked) -> None:
    """Give a bound class the methods that were left until now."""
    binding = cls.__binding__
    reader = TypeReader(binding.schema.check.__globals__)
    types = {field: reader.read(field.type) for field in attrs.fields(cls)}
    if issubclass(cls, JsonModel):
        cls.to_plain = _plain_form(cls, types, ())
    outline = vars(cls).get("__outline__")
    if binding.parts:
        outline = _plain_form(cls, types, binding.parts)
    cls.__attrs_post_init__ = _post_init(cls, types, outline)
    cls.__init__ = _quick_init(cls)


def _compile(name: str, parameters: str, body: Iterable[str], **names: object) -> Unchecked:
    namespace: dict[str, Unchecked] = {"ABSENT": ABSENT, **names}
    source = "\n    ".join([f"def {name}({parameters}):", *body])
    exec(compile(source, f"<generated {name}>", "exec"), namespace)
    return namespace[name]


def _plain_form(cls: Unchecked, types: dict[Unchecked, Type], kept: tuple[str, ...]) -> Unchecked:
    """`to_plain`, except that the attributes in `kept` are left as they are."""
    always, lines, result = [], [], "plain"
    for field, kind in types.items():
        key, value = cls.__binding__.keys.get(field.alias, field.alias), f"self.{field.name}"
        if field.name == "extra":
            result = "to_json(self.extra) | plain if self.extra else plain"
            continue
        # A required constant has itself as its default, and may be null.
        is_optional = field.default is ABSENT or (field.default is None and field.type != "None")
        absent = field.default if is_optional else ABSENT
        plain = value if field.alias in kept else _to_plain(value, kind, absent)
        if is_optional:
            lines.append(f"if {value} is not {field.default!r}: plain[{key!r}] = {plain}")
        else:
            always.append(f"{key!r}: {plain}")
    body = [f"plain = {{{', '.join(always)}}}", *lines, f"return {result}"]
    return _compile("to_plain", "self", body, to_json=to_json)


def _to_plain(value: str, kind: Type, absent: object) -> str:
    """An expression for the plain form of a value that is present."""
    if kind.is_scalar:
        return value
    classes = [each for each in kind.classes if each is not type(absent)]
    if kind.is_built and not kind.items and all(issubclass(each, Model) for each in classes):
        return f"{value}.to_plain()"
    if kind.is_built and not classes and [container for container, _ in kind.items] == [list]:
        return f"[{_to_plain('item', kind.items[0][1], ABSENT)} for item in {value}]"
    return f"to_json({value})"


def _post_init(cls: Unchecked, types: dict[Unchecked, Type], outline: Unchecked) -> Unchecked:
    def refuse_type(self: Unchecked, name: str) -> None:
        field = attrs.fields_dict(cls)[name]
        unbox_or_refuse(self, Mismatch(str(field.type), getattr(self, name), str(field.alias)))

    built = {field.name: kind for field, kind in types.items() if kind.is_built}
    names = {f"{role}_{n}": getattr(built[n], role) for n in built for role in ("classes", "holds")}
    lines = []
    for name, kind in built.items():
        test = f"isinstance(self.{name}, classes_{name}) or holds_{name}(self.{name})"
        test = f"self.{name} is None or {test}" if type(None) in kind.classes else test
        lines.append(f"if not ({test}): return refuse_type(self, {name!r})")
    call = "check(outline(self), False)" if outline else "check(to_plain(self))"
    if outline and "extra" in attrs.fields_dict(cls):
        # An extra property may have the key of a part, and so stand in its place.
        call = f"check(to_plain(self)) if self.extra else {call}"
    return _compile(
        "__attrs_post_init__",
        "self",
        [*lines, f"if mismatch := {call}: refuse(self, mismatch)"],
        check=cls.__binding__.schema.check,
        outline=outline,
        to_plain=cls.to_plain,
        refuse=unbox_or_refuse,
        refuse_type=refuse_type,
        **names,
    )


def _quick_init(cls: Unchecked) -> Unchecked:
    """The `__init__` of attrs, but it fills the instance while that is of the writable twin."""
    original, fields = getattr(cls.__init__, "__wrapped__", cls.__init__), attrs.fields(cls)
    if len(fields) < 2:
        return original
    names = [field.alias for field in fields if not field.kw_only]
    keywords = [field.alias for field in fields if field.kw_only]
    passed = ", ".join([*names, *(f"{name}={name}" for name in keywords)])
    lines = [f"if _type(self) is not _cls: return _original(self, {passed})"]
    factories = {}
    for field in fields:
        if factory := getattr(field.default, "factory", None):
            factories[f"_new_{field.alias}"] = factory
            lines.append(f"if {field.alias} is _NOTHING: {field.alias} = _new_{field.alias}()")
    lines.append("_setattr(self, '__class__', _draft)")
    lines += [f"self.{field.name} = {field.alias}" for field in fields]
    lines += ["self.__class__ = _cls", "self.__attrs_post_init__()"]
    init = _compile(
        "__init__",
        ", ".join(["self", *names, *["*"] * bool(keywords), *keywords]),
        lines,
        _type=type,
        _cls=cls,
        _draft=cls.__binding__.draft,
        _original=original,
        _setattr=object.__setattr__,
        _NOTHING=attrs.NOTHING,
        **factories,
    )
    init.__defaults__, init.__kwdefaults__ = original.__defaults__, original.__kwdefaults__
    return functools.update_wrapper(init, original)
