"""Generated classes inside a user's own classes, through cattrs."""

from __future__ import annotations

import types
import typing

from codegen.runtime.errors import ValidationError
from codegen.runtime.model import Model, plain

if typing.TYPE_CHECKING:
    import cattrs


def register_hooks(converter: cattrs.BaseConverter) -> None:
    """Make `converter` use the generated functions for generated classes and their unions."""
    converter.register_structure_hook_func(_is_generated, _structure)
    converter.register_unstructure_hook_func(_is_generated, plain)


def _is_generated(annotation: object) -> bool:
    return bool(_models_in(annotation))


def _models_in(annotation: object) -> tuple[type[Model], ...]:
    """The classes of `A`, `A | B` or `A | B | None`, if all of them are generated."""
    members: tuple[object, ...] = (annotation,)
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        members = tuple(arg for arg in typing.get_args(annotation) if arg is not types.NoneType)
    models = tuple(cls for cls in members if isinstance(cls, type) and issubclass(cls, Model))
    return models if len(models) == len(members) else ()


def _structure(value: object, annotation: object) -> Model | None:
    if value is None and types.NoneType in typing.get_args(annotation):
        return None
    errors = []
    for model in _models_in(annotation):
        try:
            return model.from_plain(value)
        except ValidationError as error:
            errors.append(error)
    if len(errors) == 1:
        raise errors[0]
    raise ValidationError("", "one alternative to fit: " + "; ".join(map(str, errors)), value)
