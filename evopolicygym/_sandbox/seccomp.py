"""seccomp: compile a table of system calls into a filter, and install it."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from evopolicygym._sandbox.linux import prctl

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
"""The kernel's audit number for each supported `platform.machine()`."""

OWN_PID = 0xFFFF_FF7E
"""Stands, among an Argument's values, for the process that installs the filter."""

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ERRNO, _KILL_PROCESS = 0x7FFF0000, 0x00050000, 0x80000000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
# From clone3 on, C libraries expect that a call may be missing and then use an older one. This
# also covers x32's numbers, and calls that have yet to be invented.
_FIRST_OPTIONAL_CALL = 435
_FIRST_X32_CALL = 0x40000000  # the same calls again, under other numbers

_Instruction: TypeAlias = tuple[int, int, int, int]  # code, skip if true, skip if false, operand


class Argument(NamedTuple):
    """Holds when the low 32 bits of a call's argument, under `mask`, are among `values`."""

    position: int
    values: tuple[int, ...]
    mask: int = 0xFFFFFFFF
    suffices: bool = False
    """If it holds, the call is allowed at once; if not, the conditions after it decide."""


Rules: TypeAlias = Mapping[int, Sequence[Argument] | None]


class Filter:
    """Compiled system-call rules. Filters stack: each one installed must allow a call."""

    def __init__(self, machine: str, rules: Rules, *, allow_others: bool = False) -> None:
        """A numbered call is allowed when all its conditions hold, and never if they are None."""
        spans: list[tuple[int, list[_Instruction]]] = []
        for number in range(max(_FIRST_OPTIONAL_CALL, *rules) + 2):
            conditions = rules.get(number, () if allow_others else None)
            if conditions is not None:
                verdict = _allow_if(conditions)
            else:
                verdict = [_fail(errno.EPERM if number < _FIRST_OPTIONAL_CALL else errno.ENOSYS)]
            if not spans or spans[-1][1] != verdict:
                spans.append((number, verdict))
        if allow_others:
            spans.append((_FIRST_X32_CALL, [_fail(errno.ENOSYS)]))
        program = [
            (_LOAD, 0, 0, _ARCHITECTURE),
            (_IF_EQUAL, 1, 0, ARCHITECTURES[machine]),
            (_RETURN, 0, 0, _KILL_PROCESS),
            (_LOAD, 0, 0, _NUMBER),
            *_search(spans),
        ]
        self.code = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
        buffer = ctypes.create_string_buffer(self.code, len(self.code))
        self._words = memoryview(buffer).cast("B").cast("I")
        self._pid_words = [
            2 * i + 1 for i, (*_, operand) in enumerate(program) if operand == OWN_PID
        ]
        header = struct.pack("HP", len(program), ctypes.addressof(buffer))
        self._install = prctl(_PR_SET_SECCOMP, _MODE_FILTER, header)

    def install(self) -> None:
        """Filter the calling thread and all that it starts, for good."""
        for index in self._pid_words:
            self._words[index] = os.getpid()
        self._install()


def _search(spans: Sequence[tuple[int, list[_Instruction]]]) -> list[_Instruction]:
    """A binary search: on installation the kernel runs the filter once for every call number."""
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    lower = _search(spans[:middle])
    return [(_IF_AT_LEAST, len(lower), 0, spans[middle][0]), *lower, *_search(spans[middle:])]


def _allow_if(conditions: Sequence[Argument]) -> list[_Instruction]:
    block: list[_Instruction] = []
    for position, values, mask, suffices in conditions:
        block.append((_LOAD, 0, 0, _ARGUMENTS + 8 * position))
        if mask != 0xFFFFFFFF:
            block.append((_AND, 0, 0, mask))
        # A match jumps over the other tests: to the verdict that follows if it suffices, else past.
        for left, value in zip(reversed(range(len(values))), values, strict=True):
            block.append((_IF_EQUAL, left + (not suffices), int(suffices and not left), value))
        block.append((_RETURN, 0, 0, _ALLOW) if suffices else _fail(errno.EPERM))
    return [*block, (_RETURN, 0, 0, _ALLOW)]


def _fail(number: int) -> _Instruction:
    return (_RETURN, 0, 0, _ERRNO | number)
