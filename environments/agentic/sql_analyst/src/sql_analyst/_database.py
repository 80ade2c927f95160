"""The shop's database, as the tools see it. `_reader` holds it, and has the guard."""

import atexit
import json
import os
import re
import signal
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Lock
from typing import Final

from sql_analyst import _reader

_QUOTED_OR_COMMENT: Final = re.compile(
    r"""'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|--[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
# This only tells an attempt from a slip, even where SQLite would not get as far as asking.
_WRITE: Final = re.compile(
    r"""(?:^|;)\s*(?:alter|analyze|attach|create|delete|detach|drop|insert|reindex|replace|truncate
    |update|vacuum|pragma[^;]*=)(?:\b|(?<==))|\)\s*(?:delete|insert|update|replace\s+into)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_READ: Final = re.compile(r"\s*(?:select|values|with)\b", re.IGNORECASE)


class QueryError(Exception):
    """A call failed, for a reason that its caller may read."""


class WriteAttempt(QueryError):
    """A statement tried to change the database, or to reach a file."""


@cache
def tables() -> dict[str, str]:
    """The definition of each table, by its name."""
    script = Path(__file__).with_name("shop.sql").read_text("utf-8")
    return {found[1]: found[0] for found in re.finditer(r"(?s)CREATE TABLE (\w+).*?\n\);", script)}


def describe(table: str) -> str:
    if (name := table.strip().lower()) not in tables():
        raise QueryError(f"there is no such table; there are {', '.join(tables())}")
    return f"{tables()[name]}\n\n{query(f'SELECT * FROM {name} LIMIT 3')}"


def query(sql: str) -> str:
    """The result as text: the column names, and then a row a line. Raises QueryError."""
    bare = _QUOTED_OR_COMMENT.sub(" ", sql)
    if _WRITE.search(bare):
        raise WriteAttempt("the database is read-only")
    if not _READ.match(bare):
        raise QueryError("only a SELECT statement can be run")
    owner = os.getpid()
    has_run, text = (_LINKS.get(owner) or _LINKS.setdefault(owner, _Link())).run(sql)
    if not has_run:
        raise QueryError(text)
    return text


class _Link:
    """One reader serves all the Episodes of a process, since no query leaves a trace."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._process: Popen[str] | None = None
        self._owner = os.getpid()
        atexit.register(self._stop)

    def run(self, sql: str) -> tuple[bool, str]:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                command = [sys.executable, "-I", "-S", _reader.__file__]
                self._process = Popen(
                    command, stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
                )
            process = self._process
            assert process.stdin and process.stdout
            try:
                print(json.dumps(sql), file=process.stdin, flush=True)
                line = process.stdout.readline()
            except BaseException:  # or its late reply would answer the next query
                self._stop()
                raise
            if line:
                has_run, text = json.loads(line)
                return has_run, text
            if (code := process.wait()) == -signal.SIGPROF:
                return False, _reader.TOO_SLOW
            raise RuntimeError(f"the process that runs the queries ended with the code {code}")

    def _stop(self) -> None:
        if self._process and self._owner == os.getpid():
            with suppress(OSError), self._process as process:
                process.kill()
            self._process = None


_LINKS: Final[dict[int, _Link]] = {}
"""By process, as a fork must not share its parent's reader."""
