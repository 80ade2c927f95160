"""Records to JSON and back, through cattrs. Only what needs JSON imports this module.

cattrs writes each record's two functions, from the record's `JsonForm`. The hooks here make it
strict: it coerces nothing, so that the record's constructor judges the values as they were
written, and each fault becomes one ValidationError with a JSON Pointer.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Final, Literal, TypeAlias, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import homogenous_tuple_structure_factory, list_structure_factory
from cattrs.errors import AttributeValidationNote, BaseValidationError, IterableValidationNote
from cattrs.fns import identity
from cattrs.gen import (
    make_dict_structure_fn_from_attrs,
    make_dict_unstructure_fn_from_attrs,
    override,
)

from codegen.runtime._errors import (
    FieldError,
    ValidationError,
    missing,
    pointer,
    too_deep,
    unexpected,
)
from codegen.runtime._model import Unchecked
from codegen.runtime._record_base import is_record, members
from codegen.runtime.records import Codec, JsonForm

_Hook: TypeAlias = Callable[[Unchecked, Unchecked], Unchecked]

_EXACT: Final = 2**53  # a larger float, such as a seed that JavaScript wrote, has lost digits
_LEAVES: Final = (object, str, bool, int, float, type(None), Literal)


class RuleError(ValidationError):
    """The value at `pointer` breaks a rule beyond its schema, which `expected` words."""

    def __str__(self) -> str:
        return f"{self.pointer}: {self.expected}" if self.pointer else self.expected


def record_converter() -> cattrs.Converter:
    """A new converter for records, and for tuples, lists, mappings and unions of them."""
    converter = cattrs.Converter(unstruct_collection_overrides={tuple: list})
    for applies, reader in [
        (lambda kind: len(members(kind)) > 1, _union_reader),
        (_is_container, _container_reader),
        (is_record, _record_reader),
    ]:
        converter.register_structure_hook_factory(applies, partial(_placing, reader))
    converter.register_structure_hook_factory(_has_codec, _codec_reader)
    converter.register_structure_hook_factory(_is_leaf, _leaf_reader)
    for kind in (str, bool, int, float):  # cattrs looks a class up before it asks any factory
        converter.register_structure_hook(kind, _leaf_reader(kind))
    converter.register_unstructure_hook_func(_is_leaf, identity)
    converter.register_unstructure_hook_factory(_has_codec, lambda kind: _codec(kind).to_json)
    converter.register_unstructure_hook_factory(is_record, _record_writer)
    return converter


def _placing(reader: Callable[..., _Hook], kind: object, converter: cattrs.Converter) -> _Hook:
    """The reader's hook, with whatever it raises turned into one error that has a place."""
    hook = reader(kind, converter)

    def placed(value: object, _: object) -> object:
        try:
            return hook(value, kind)
        except RecursionError:
            raise too_deep(value) from None
        except (BaseValidationError, ValueError, TypeError) as error:
            raise _first_fault(error, kind) from None

    return placed


def _first_fault(error: Exception, kind: Unchecked) -> ValidationError:
    """The first of the errors that cattrs gathered, under the key or index that it noted."""
    if isinstance(error, BaseValidationError):
        error = error.exceptions[0]
    path: list[object] = []
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, AttributeValidationNote):
            path.append(note.name)
        elif isinstance(note, IterableValidationNote):
            path.append(note.index)
    inner = error.pointer if isinstance(error, ValidationError) else ""
    if isinstance(error, FieldError):
        path, inner = [*path, *inner.split(".")[1:]], ""
    if path and is_record(kind):
        keys = {name: key for key, name in kind._json_form().names.items()}
        path[0] = keys.get(path[0], path[0])
    if not isinstance(error, ValidationError):
        return RuleError(pointer(path), str(error), None)
    fault = RuleError if isinstance(error, RuleError) else ValidationError
    return fault(pointer(path) + inner, error.expected, error.found)


def _origin(kind: object) -> Unchecked:
    return get_origin(kind) or kind


def _is_leaf(kind: object) -> bool:
    return all(_origin(member) in _LEAVES for member in members(kind))


def _is_container(kind: object) -> bool:
    origin = get_origin(kind)
    return origin in (list, Mapping) or (origin is tuple and get_args(kind)[1:] == (...,))


def _has_codec(kind: object) -> bool:
    return get_origin(kind) is Annotated and isinstance(get_args(kind)[-1], Codec)


def _codec(kind: object) -> Codec:
    codec: Codec = get_args(kind)[-1]
    return codec


def _codec_reader(kind: object) -> _Hook:
    from_json = _codec(kind).from_json
    return lambda value, _: from_json(value)


def _leaf_reader(kind: object) -> _Hook:
    return _whole if int in members(kind) else _same


def _same(value: object, _: object) -> object:
    return value


def _whole(value: object, _: object) -> object:
    """As JSON Schema has it, 1.0 is an integer."""
    if type(value) is float and value.is_integer() and abs(value) < _EXACT:
        return int(value)
    return value


def _container_reader(kind: Unchecked, converter: cattrs.Converter) -> _Hook:
    """cattrs' own hook, which alone would take a string or an object for an array."""
    accepted: tuple[type, ...] = (list, tuple)
    expected = "an array"
    hook: Unchecked
    if _origin(kind) is Mapping:
        accepted, expected, hook = (Mapping,), "an object", converter.gen_structure_mapping(kind)
    elif _origin(kind) is tuple:
        hook = homogenous_tuple_structure_factory(kind, converter)
    else:
        hook = list_structure_factory(kind, converter)

    def read(value: Unchecked, _: object) -> object:
        if not isinstance(value, accepted):
            raise ValidationError("", expected, value)
        return hook(value, kind)

    return read


def _union_reader(kind: object, converter: cattrs.Converter) -> _Hook:
    """Read with the first member that fits, and else blame the one that got furthest."""
    is_optional = type(None) in members(kind)
    has_leaves = any(_is_leaf(member) for member in members(kind) if member is not type(None))
    others = [
        (member, converter.get_structure_hook(member), _tags(member))
        for member in members(kind)
        if not _is_leaf(member)
    ]

    def read(value: object, _: object) -> object:
        if (is_optional and value is None) or (has_leaves and not isinstance(value, dict | list)):
            return value
        entries = value if isinstance(value, dict) else {}
        tagged = [
            (member, hook)
            for member, hook, tags in others
            if all(entries.get(key) == tag for key, tag in tags.items())
        ]
        errors = []
        for member, hook in tagged or [(member, hook) for member, hook, _ in others]:
            try:
                return hook(value, member)
            except ValidationError as error:
                errors.append(error)
        best = max(errors, key=lambda error: error.pointer.count("/"))
        if tagged:
            raise best
        wishes = dict.fromkeys(error.expected for error in errors if error.pointer == best.pointer)
        raise ValidationError(best.pointer, " or ".join(wishes), best.found)

    return read


def _tags(kind: Unchecked) -> dict[str, object]:
    if not is_record(kind):
        return {}
    form = kind._json_form()
    return {key: getattr(kind, form.names.get(key, key)) for key in form.tags}


def _attributes(kind: type, form: JsonForm) -> dict[str, attrs.Attribute[object]]:
    """An attribute for each key, typed as cattrs is to take it."""
    fields = attrs.fields_dict(kind)
    attributes = {}
    for key, annotation in form.types.items():
        name = form.names.get(key, key)
        field = fields.get(name) or attrs.fields(attrs.make_class("Derived", [name]))[0]
        # cattrs spends no call on reading an attribute that claims to have a converter.
        is_plain = _is_leaf(annotation) and _leaf_reader(annotation) is _same
        attributes[key] = field.evolve(type=annotation, converter=identity if is_plain else None)
    return attributes


def _record_writer(annotation: Unchecked, converter: cattrs.Converter) -> Callable[..., object]:
    kind = _origin(annotation)
    form = kind._json_form()
    attributes = _attributes(kind, form)
    # cattrs puts the keys that may be omitted last; stored files have them in the schema's order.
    overrides: Unchecked = {each.name: override(rename=key) for key, each in attributes.items()}
    write = make_dict_unstructure_fn_from_attrs(
        [*attributes.values()], kind, converter, **overrides
    )
    omitted = [(key, attributes[key].name, attributes[key].default) for key in form.omitted]

    def write_and_omit(record: object) -> object:
        document = write(record)
        for key, name, default in omitted:
            value = getattr(record, name)
            if value is default or (default is not None and value == default):
                del document[key]
        return document

    return write_and_omit if omitted else write


def _record_reader(annotation: Unchecked, converter: cattrs.Converter) -> _Hook:
    kind = _origin(annotation)
    form, tags, names = kind._json_form(), _tags(kind), attrs.fields_dict(kind)
    fields = {key: each for key, each in _attributes(kind, form).items() if each.name in names}
    overrides: Unchecked = {each.name: override(rename=key) for key, each in fields.items()}
    # cattrs wants every type variable bound, though the form has the types of those fields.
    bound = {variable.__name__: object for variable in getattr(kind, "__parameters__", ())}
    hook = make_dict_structure_fn_from_attrs(
        [*fields.values()],
        kind,
        converter,
        bound,
        _cattrs_prefer_attrib_converters=True,
        **overrides,
    )
    known = frozenset(form.types)
    required = {key: None for key, each in fields.items() if each.default is attrs.NOTHING}

    def read(document: object, _: object) -> object:
        if type(document) is not dict and not isinstance(document, Mapping):
            raise ValidationError("", "an object", document)
        for key, tag in tags.items():  # first, since another version may differ in every way
            if key not in document:
                raise missing(document, key).error()
            if document[key] != tag or isinstance(document[key], bool) != isinstance(tag, bool):
                raise ValidationError(pointer([key]), repr(tag), document[key])
        if not (form.is_open or known.issuperset(document)):
            raise unexpected(document, known).error()
        if not required.keys() <= document.keys():
            raise missing(document, next(key for key in required if key not in document)).error()
        return hook(document, kind)

    return read
