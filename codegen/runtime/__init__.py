"""What generated modules import. It loads quickly, since Policies import it too."""

from typing import TYPE_CHECKING

from codegen.runtime import _versions
from codegen.runtime._classes import bind, fill, functions_of, is_built, others, values_of
from codegen.runtime._errors import (
    Check,
    FieldError,
    Mismatch,
    ValidationError,
    any_of,
    index_of,
    missing,
    one_of,
    pointer,
    show,
    suggestion,
    too_deep,
    unexpected,
    validate,
    wrong_constant,
    wrong_tag,
)
from codegen.runtime._hooks import register_hooks
from codegen.runtime._model import (
    ABSENT,
    Absent,
    Build,
    Json,
    JsonModel,
    Model,
    NonObject,
    Unchecked,
    computed,
    draft_of,
    generic_record,
    given,
    plain,
    sole_config,
    to_json,
    unstructure,
)
from codegen.runtime._numpy_values import unboxed
from codegen.runtime._patterns import ecma_pattern
from codegen.runtime._predicates import (
    INT_MAX,
    INT_MIN,
    all_unique,
    element_check,
    identity,
    is_among,
    is_int64,
    is_multiple,
    is_whole,
    to_float,
    to_real,
    to_tuple,
)
from codegen.runtime._record import Record
from codegen.runtime._space import PlainPolicy, Space
from codegen.runtime._tagged import from_tagged, to_tagged
from codegen.runtime._versions import VERSION, StaleError, require_version

__all__ = [
    "ABSENT",
    "INT_MAX",
    "INT_MIN",
    "VERSION",
    "Absent",
    "Build",
    "Check",
    "FieldError",
    "Json",
    "JsonModel",
    "Mismatch",
    "Model",
    "NonObject",
    "PlainPolicy",
    "Record",
    "Space",
    "StaleError",
    "Unchecked",
    "ValidationError",
    "all_unique",
    "any_of",
    "bind",
    "computed",
    "draft_of",
    "ecma_pattern",
    "element_check",
    "fill",
    "from_tagged",
    "functions_of",
    "generic_record",
    "given",
    "identity",
    "index_of",
    "is_among",
    "is_built",
    "is_int64",
    "is_multiple",
    "is_whole",
    "missing",
    "one_of",
    "others",
    "plain",
    "pointer",
    "register_hooks",
    "require_version",
    "show",
    "sole_config",
    "suggestion",
    "to_float",
    "to_json",
    "to_real",
    "to_tagged",
    "to_tuple",
    "too_deep",
    "unboxed",
    "unexpected",
    "unstructure",
    "validate",
    "values_of",
    "wrong_constant",
    "wrong_tag",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _versions.RETIRED:
            raise _versions.outdated(VERSION - 1)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
