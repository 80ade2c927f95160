"""Write what a Policy's author is told about a failure: short, and with nothing of the Host's."""

from __future__ import annotations

import os
import re
import signal
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress

from evopolicygym._base.text import clip, printable
from evopolicygym._sandbox._setup import Setup
from evopolicygym.program import Program

OUTPUT_HEADING = "\n\nLast output:\n"
_MAX_CAUSE = 5_000
_MAX_OUTPUT = 2_000
_MAX_STACK_FRAMES = 12
_MAX_LIBRARY_FRAMES = 6
_SMALLEST_HIDDEN_SEED = 100_000  # a smaller number turns up by chance, and hiding it would tell

_HIDDEN = (
    "Of a Benchmark and the modules beside it that it imports, a Policy gets only the public types."
)
_STACK_HEADING = "Stack (most recent call first):\n"
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_ESCAPE = re.compile(r"\\x([0-9a-f]{2})|\\u(?!d[89a-f])([0-9a-f]{4})|\\U(000[12][0-9a-f]{4})")
_FATAL_ERROR = re.compile(r"Fatal Python error: .*\n\n\Z")
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}")


def describe_exit(code: int) -> str:
    """How a process ended, from its exit code, as the end of a sentence."""
    if code >= 0:
        return f"exited with status {code}"
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-code).name}"
    return f"was killed by signal {-code}"


def write_detail(
    cause: str, output: str, setup: Setup, program: Program, seeds: Iterable[int]
) -> str:
    """`cause`, then where the Policy was if its `output` ends in a stack dump, then that output."""
    printed, heading, dump = output.rpartition(_STACK_HEADING)
    if heading:
        output = _FATAL_ERROR.sub("", printed)
        cause += _format_stack(dump, setup, program)
    elif setup.landlock_abi:
        cause += _confinement_hint(cause, setup)
    places = _places(setup)
    cause, output = (_scrub(text, places, seeds).strip("\n") for text in (cause, output))
    cause, output = clip(cause, _MAX_CAUSE, "ends"), clip(output, _MAX_OUTPUT, "end")
    return f"{cause}{OUTPUT_HEADING}{output}" if output else cause


def _confinement_hint(cause: str, setup: Setup) -> str:
    """The rule behind an error that the same code would not meet outside an evaluation."""
    error = cause.rstrip().rpartition("\n")[2].partition(":")[0]
    if error == "PermissionError":
        return (
            "A Policy is confined: it reads only its Program and the Python installation, writes "
            "only under tempfile.gettempdir(), and has no network and no other processes.\n"
            + _HIDDEN
        )
    missing = re.search(r"^ModuleNotFoundError: No module named '([\w.]+)'\s*\Z", cause, re.M)
    names = (os.path.basename(path).removesuffix(".py") for path in setup.hidden)
    if missing and missing[1].rpartition(".")[2] in names:
        return _HIDDEN
    if "File too large" in cause:
        return f"A Policy may keep {setup.scratch_limit_bytes / 2**20:,.0f} MiB of files."
    if error.endswith("MemoryError"):
        return f"A Policy has {setup.memory_limit_bytes / 2**20:,.0f} MiB of memory."
    return ""


def _format_stack(dump: str, setup: Setup, program: Program) -> str:
    frames = _FRAME.findall(_ESCAPE.sub(_unescape, dump))
    # However deep in a library the Policy is, its author needs the line that went there.
    own = next((n for n, each in enumerate(frames) if each[0].startswith(f"{setup.program}/")), 0)
    if own > _MAX_LIBRARY_FRAMES:
        del frames[: own - _MAX_LIBRARY_FRAMES]
    entries = []
    for path, number, function in frames[:_MAX_STACK_FRAMES]:
        if os.path.dirname(path) == os.path.dirname(__file__):
            break
        if path.startswith("<frozen import"):
            continue
        entry = f'\n  File "{path}", line {number}, in {function}'
        with suppress(KeyError, IndexError, ValueError):
            lines = program.read_bytes(path.removeprefix(f"{setup.program}/")).splitlines()
            entry += f"\n    {clip(lines[int(number) - 1].decode(errors='replace').strip(), 200)}"
        entries.append(entry)
    return "\nIt was here (most recent call last):" + "".join(entries[::-1]) if entries else ""


def _unescape(match: re.Match[str]) -> str:
    """A stack dump is ASCII, and an escaped path would be neither found nor masked."""
    return chr(int(match[0][2:], 16))


def _places(setup: Setup) -> dict[str, str]:
    """What stands for each of the Host's folders."""
    places = dict.fromkeys((os.path.expanduser("~"), tempfile.gettempdir(), setup.root), "<host>")
    with suppress(OSError):
        places[os.getcwd()] = "<host>"
    libraries = [sys.prefix, sys.base_prefix, *sys.path, *map(os.path.dirname, setup.packages)]
    with suppress(OSError):
        libraries += [entry.path for entry in os.scandir(setup.links)]
    places |= dict.fromkeys(filter(os.path.isabs, libraries), "<python>")
    places |= {os.path.realpath(path): name for path, name in places.items()}
    places.pop("/", None)
    return places | {setup.scratch: "<scratch>", setup.program: "."}


def _scrub(text: str, places: dict[str, str], seeds: Iterable[int]) -> str:
    folders = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    text = re.sub(rf"({folders})(?![\w-])(/?)", lambda match: _stand_in(match, places), text)
    for seed in seeds:
        if seed >= _SMALLEST_HIDDEN_SEED:
            text = text.replace(str(seed), "<seed>").replace(f"{seed:x}", "<seed>")
    return printable(_ADDRESS.sub("0x...", text).replace("\r\n", "\n"), keep="\n\t")


def _stand_in(match: re.Match[str], places: dict[str, str]) -> str:
    folder, slash = match.groups()
    if folder.count("/") == 1 and match.string[: match.start()][-1:].isalnum():
        return match[0]  # the middle of some other path, such as data/tmp
    name = places[folder]
    return "" if name == "." and slash else name + slash
