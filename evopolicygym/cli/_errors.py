"""An error as a few lines: what failed, its cause, and the line of the author's code it came from."""

from __future__ import annotations

import linecache
import os
import re
import traceback

from codegen.files import GENERATED_HEADER
from evopolicygym._base.tracebacks import describe_error, is_plumbing
from evopolicygym.errors import InputError

_FRAME = re.compile(r'^  File "(.+)", line (\d+), in (.+)$', re.MULTILINE)
_STDLIB = os.path.dirname(os.__file__)


def describe(error: BaseException, *, full: bool) -> str:
    if full:
        return "".join(traceback.format_exception(error)).rstrip()
    if isinstance(error, OSError) and error.filename:
        return f"evopolicygym: error: {error.filename}: {error.strerror}"
    lines = [f"evopolicygym: error: {error}"]
    cause = error.__cause__
    if cause is not None and (not str(cause) or str(cause) not in str(error)):
        if isinstance(error, InputError):
            return f"{lines[0]}: {cause}"
        lines.append(f"  {describe_error(cause)}")
        # Read from the text, because a cause from a worker has its traceback as a note.
        frames = _FRAME.findall("".join(traceback.format_exception(cause, chain=False)))
        if isinstance(cause, SyntaxError) and cause.filename:
            lines.append(f"  at {cause.filename}:{cause.lineno}")
        elif authors := [frame for frame in frames if _is_authors(frame[0])]:
            lines.append("  at {}:{}, in {} (--traceback shows more)".format(*authors[-1]))
    return "\n".join(lines)


def _is_authors(path: str) -> bool:
    in_stdlib = path.startswith(_STDLIB) and "-packages" not in path
    is_generated = linecache.getline(path, 1).startswith(GENERATED_HEADER)
    return not (in_stdlib or is_generated or is_plumbing(path) or path.startswith("<"))
