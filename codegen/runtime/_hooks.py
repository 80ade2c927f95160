"""Generated classes inside a user's own classes, through cattrs."""

from __future__ import annotations

import functools
import types
import typing

from codegen.runtime._errors import ValidationError
from codegen.runtime._model import Model, Unchecked, plain

if typing.TYPE_CHECKING:
    import cattrs


def register_hooks(converter: cattrs.BaseConverter) -> None:
    """Make `converter` use the generated functions for generated classes and their unions."""
    converter.register_structure_hook_func(_has_model, functools.partial(_structure, converter))
    converter.register_unstructure_hook_func(_has_model, functools.partial(_unstructure, converter))


def _members(annotation: object) -> tuple[Unchecked, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def _is_model(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Model)


def _has_model(annotation: object) -> bool:
    return any(map(_is_model, _members(annotation)))


def _unstructure(converter: cattrs.BaseConverter, value: object) -> object:
    return plain(value) if isinstance(value, Model) else converter.unstructure(value)


def _structure(converter: cattrs.BaseConverter, value: object, annotation: object) -> object:
    errors = []
    for model in filter(_is_model, _members(annotation)):
        try:
            return model.from_plain(value)
        except ValidationError as error:
            errors.append(error)
    for member in _members(annotation):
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
