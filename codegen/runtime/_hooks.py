"""Generated classes in a user's own cattrs converter."""

from __future__ import annotations

import functools
import typing

from codegen.runtime._errors import ValidationError
from codegen.runtime._model import Model, plain
from codegen.runtime._record_base import is_record, members

if typing.TYPE_CHECKING:
    import cattrs


def register_hooks(converter: cattrs.BaseConverter) -> None:
    """Make `converter` take generated classes, records and their unions to JSON and back.

    They are checked as strictly as their schemas say. How it treats other types does not change.
    """
    from codegen.runtime.converter import record_converter

    # This converter would take "1" for an int, so a strict one handles all that is in a record.
    strict = record_converter()
    converter.register_structure_hook_factory(
        _is_records, lambda kind: strict.get_structure_hook(kind)
    )
    converter.register_unstructure_hook_factory(
        _is_records, lambda kind: strict.get_unstructure_hook(kind)
    )
    converter.register_structure_hook_func(_has_model, functools.partial(_structure, converter))
    converter.register_unstructure_hook_func(_has_model, functools.partial(_unstructure, converter))


def _is_records(annotation: object) -> bool:
    kinds = [member for member in members(annotation) if member is not type(None)]
    return bool(kinds) and all(map(is_record, kinds))


def _is_model(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Model)


def _has_model(annotation: object) -> bool:
    return any(map(_is_model, members(annotation)))


def _unstructure(converter: cattrs.BaseConverter, value: object) -> object:
    return plain(value) if isinstance(value, Model) else converter.unstructure(value)


def _structure(converter: cattrs.BaseConverter, value: object, annotation: object) -> object:
    errors = []
    for model in filter(_is_model, members(annotation)):
        try:
            return model.from_plain(value)
        except ValidationError as error:
            errors.append(error)
    for member in members(annotation):
        origin: object = typing.get_origin(member)
        if origin is typing.Literal and value in typing.get_args(member):
            return converter.structure(value, member)
        if type(value) is member or (member is float and type(value) is int):
            return value
        if type(value) is origin:
            return converter.structure(value, member)
    if len(errors) == 1:
        raise errors[0]
    raise ValidationError("", "one alternative to fit: " + "; ".join(map(str, errors)), value)
