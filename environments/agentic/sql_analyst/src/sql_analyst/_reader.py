"""The process that runs SQL for which nobody vouches. A line of JSON comes in, and one goes out.

It is a process because SQLite's limit on memory holds for a whole one, and because nothing else can
stop a statement that is still being compiled. It is run as a script, on the standard library alone.

The database is in memory, so there is no file to damage. SQLite asks about every part of a
statement, and only reading and the functions below pass. Attaching, which is also how VACUUM reaches
a file, is switched off besides. Work is counted in instructions and bytes, so that a query gets the
same result however busy the machine is.
"""

import json
import resource
import signal
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Final

MOST_ROWS: Final = 30
MOST_CHARACTERS: Final = 3800
MOST_INSTRUCTIONS: Final = 5_000_000
MOST_BYTES: Final = 64 * 2**20
MOST_CPU_SECONDS: Final = 2.0  # for the rare query whose instructions are each slow
TODAY: Final = "2025-01-01"
TOO_SLOW: Final = "the query takes too long; make it do less"

_INSTRUCTIONS_A_CHECK: Final = 10_000
_LONGEST_CELL: Final = 200
_LONGEST_VALUE: Final = 100_000
_DATE_FUNCTIONS: Final = ("date", "datetime", "julianday", "strftime", "time")
# Left out is whatever reads chance, the clock or the machine.
_PURE_FUNCTIONS: Final = """
    abs avg ceil ceiling char coalesce count cume_dist dense_rank first_value floor format glob
    group_concat ifnull iif instr lag last_value lead length like lower ltrim max min mod nth_value
    ntile nullif percent_rank pow power printf rank replace round row_number rtrim sign sqrt substr
    substring sum total trim typeof unicode upper
"""
_FUNCTIONS: Final = frozenset([*_PURE_FUNCTIONS.split(), *_DATE_FUNCTIONS])
_READING: Final = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)


class Reader:
    def __init__(self, script: str) -> None:
        # A cached statement would carry its count of instructions over from an earlier Episode.
        connection = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        connection.executescript(f"{script}; PRAGMA temp_store = MEMORY; PRAGMA query_only = ON")
        for name in _DATE_FUNCTIONS:
            connection.create_function(name, -1, partial(self._date, name), deterministic=True)
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        connection.text_factory = partial(bytes.decode, errors="replace")
        connection.set_authorizer(_authorize)
        connection.set_progress_handler(self._is_spent, _INSTRUCTIONS_A_CHECK)
        self._connection = connection
        self._calendar = sqlite3.connect(":memory:")
        self._instructions = 0

    def run(self, sql: str) -> tuple[bool, str]:
        """Whether the statement ran, and its result or else the reason."""
        self._instructions = 0
        try:
            with closing(self._connection.execute(sql)) as cursor:
                header = [column[0] for column in cursor.description or ()]
                return True, _as_text([header, *cursor.fetchmany(MOST_ROWS + 1)])
        except MemoryError:
            return False, "the query needs too much memory; make it do less"
        except (sqlite3.Error, ValueError) as error:
            return False, TOO_SLOW if self._instructions > MOST_INSTRUCTIONS else _cell(error)

    def _is_spent(self) -> bool:
        self._instructions += _INSTRUCTIONS_A_CHECK
        return self._instructions > MOST_INSTRUCTIONS

    def _date(self, function: str, *arguments: object) -> str | float | None:
        """SQLite's own date function, on a fixed day and in no time zone."""
        words = [str(each).partition("\0")[0].lower() for each in arguments]
        given = [
            TODAY if word == "now" else each
            for each, word in zip(arguments, words, strict=True)
            if word not in ("localtime", "utc")
        ]
        if len(given) == (function == "strftime"):
            given.append(TODAY)
        call = f"SELECT {function}({', '.join('?' * len(given))})"
        result: str | float | None = self._calendar.execute(call, given).fetchone()[0]
        return result


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    is_allowed = second in _FUNCTIONS if action == sqlite3.SQLITE_FUNCTION else action in _READING
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _as_text(rows: list[list[object]]) -> str:
    lines, room = [], MOST_CHARACTERS
    for row in rows[: 1 + MOST_ROWS]:
        if room > 0:
            lines.append(" | ".join(map(_cell, row))[:room])
            room -= len(lines[-1]) + 1
    if len(rows) == 1:
        lines.append("(no rows)")
    elif len(lines) < len(rows) or room < 0:
        lines.append("(the result is cut off here)")
    return "\n".join(lines)


def _cell(value: object) -> str:
    text = "NULL" if value is None else f"{value:.12g}" if type(value) is float else str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."


def serve() -> None:
    with closing(sqlite3.connect(":memory:")) as any_connection:
        any_connection.execute(f"PRAGMA hard_heap_limit = {MOST_BYTES}")
    reader = Reader(Path(__file__).with_name("shop.sql").read_text("utf-8"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)  # which ends the process
        print(json.dumps(reader.run(json.loads(line))), flush=True)


if __name__ == "__main__":
    serve()
