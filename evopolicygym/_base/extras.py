"""Heavy libraries are optional, so a feature asks for its own before it begins."""

from __future__ import annotations

from importlib import import_module

from evopolicygym.errors import InputError

_DISTRIBUTIONS = {"PIL": "pillow"}


def require_extra(feature: str, *modules: str) -> None:
    """Import the modules, or raise InputError with the command that installs them."""
    try:
        for module in modules:
            import_module(module)
    except ImportError as error:
        names = " ".join(_DISTRIBUTIONS.get(module, module) for module in modules)
        raise InputError(
            f"{feature} needs a library that is missing ({error}); run: pip install {names}"
        ) from error
