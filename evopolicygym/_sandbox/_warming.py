"""What some libraries leave until their first use, done once in the template instead.

None of this starts a thread or changes a result.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module


def _numba() -> None:
    """Its first compilation loads all its type rules and much of LLVM."""
    numba = import_module("numba")
    numba.njit(lambda values: values[0] + 1.0)(import_module("numpy").zeros(1))


def _jax() -> None:
    """Its backend has threads, so each Episode must start that for itself."""
    import_module("jaxlib.mlir.dialects.mhlo")
    import_module("jax._src.interpreters.mlir").make_ir_context()


def _encoding() -> None:
    """It loads the schema compiler when it reads its first space."""
    import_module("codegen").resolve_space({"type": "integer"})


WARM_UPS: dict[str, Callable[[], None]] = {
    "evopolicygym.encoding": _encoding,
    "jax": _jax,
    "numba": _numba,
}
