"""Show an error to the author of the code that raised it, without this toolkit's own frames."""

from __future__ import annotations

import contextlib
import os
import traceback

from evopolicygym._base.text import clip

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_PLUMBING = (
    os.path.join(_ROOT, "evopolicygym", ""),
    os.path.join(_ROOT, "codegen", ""),
    contextlib.__file__,
    "<attrs",
    "<cattrs",
    "<frozen import",
)
_LONGEST_SUMMARY = 500


def is_plumbing(filename: str) -> bool:
    """Whether a frame is the toolkit's, or of what the toolkit calls an author's code through."""
    return filename.startswith(_PLUMBING)


def describe_error(error: BaseException) -> str:
    """Its type and the start of its message."""
    return clip(f"{type(error).__name__}: {error}".removesuffix(": "), _LONGEST_SUMMARY)


def authors_call(error: BaseException) -> str | None:
    """The call into the author's code that `error` came out of, if it did."""
    codes = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
    return next((f"{c.co_qualname}()" for c in codes if not is_plumbing(c.co_filename)), None)


def authors_traceback(error: BaseException) -> str:
    """The traceback of `error` and of all that led to it, without the plumbing."""
    summary = traceback.TracebackException.from_exception(error)
    links = [summary]
    for link in links:
        link.stack[:] = [frame for frame in link.stack if not is_plumbing(frame.filename)]
        links += filter(None, (link.__cause__, link.__context__, *(link.exceptions or ())))
    return "".join(summary.format())
