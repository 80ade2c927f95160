"""Landlock: an unprivileged process gives up access to all files but those that it lists.

    ruleset = Ruleset(READ | WRITE, abi=abi_version())
    ruleset.allow("/usr", READ)
    linux.drop_privileges()
    ruleset.enforce()

Rights that the given ABI does not know are left out, and so stay open: truncation before ABI 3,
TCP before 4, device ioctls before 5, signals and abstract sockets before 6. No ABI covers
`stat`, `chmod`, `utime` or UDP. A seccomp filter can close those.
"""

from __future__ import annotations

import os
import stat
import struct
import sys
from collections.abc import Callable

from evopolicygym._sandbox.linux import syscall

EXECUTE = 1 << 0
WRITE_FILE = 1 << 1
READ_FILE = 1 << 2
READ_DIR = 1 << 3
REMOVE_DIR = 1 << 4
REMOVE_FILE = 1 << 5
MAKE_CHAR = 1 << 6
MAKE_DIR = 1 << 7
MAKE_REG = 1 << 8
MAKE_SOCK = 1 << 9
MAKE_FIFO = 1 << 10
MAKE_BLOCK = 1 << 11
MAKE_SYM = 1 << 12
REFER = 1 << 13  # moving or linking between folders; every ruleset denies it unless it allows it
TRUNCATE = 1 << 14
IOCTL_DEV = 1 << 15

READ = READ_FILE | READ_DIR
MAKE = MAKE_DIR | MAKE_REG | MAKE_SOCK | MAKE_FIFO | MAKE_SYM
WRITE = WRITE_FILE | TRUNCATE | REMOVE_DIR | REMOVE_FILE | MAKE | REFER
EVERYTHING = (1 << 16) - 1

O_PATH = 0o10000000  # `os` lacks it on other systems, where this module must still type-check

_FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV
_KNOWN_RIGHTS = {1: REFER - 1, 2: TRUNCATE - 1, 3: IOCTL_DEV - 1, 4: IOCTL_DEV - 1}
_NEWEST_ABI = 6
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture


def abi_version() -> int:
    """The newest Landlock ABI that both the kernel and this module know; 0 if there is none."""
    if sys.platform != "linux":
        return 0
    try:
        return min(syscall(_CREATE_RULESET, 0, 0, 1)(), _NEWEST_ABI)
    except OSError:
        return 0


class Ruleset:
    """Denies the `handled` rights wherever `allow` has not granted them.

    `deny_tcp` also denies binding and connecting. `isolate` denies signals and abstract-socket
    connections to processes outside the ruleset. Rulesets stack: each one enforced must agree.
    """

    def __init__(
        self, handled: int, *, abi: int, deny_tcp: bool = False, isolate: bool = False
    ) -> None:
        self._handled = handled & _KNOWN_RIGHTS.get(abi, EVERYTHING)
        network = 0b11 if deny_tcp and abi >= 4 else 0
        scopes = 0b11 if isolate and abi >= 6 else 0
        attributes = struct.pack("QQQ", self._handled, network, scopes)
        self.descriptor = syscall(_CREATE_RULESET, attributes, len(attributes), 0)()

    def allow(self, path: str | os.PathLike[str], rights: int) -> None:
        """Grant `rights` on a file, or on all beneath a folder. Links are followed.

        A path that cannot be reached is skipped, which only denies more.
        """
        try:
            target = os.open(path, O_PATH)
        except OSError:
            return
        try:
            if not stat.S_ISDIR(os.fstat(target).st_mode):
                rights &= _FILE_RIGHTS
            if rights := rights & self._handled:
                syscall(_ADD_RULE, self.descriptor, 1, struct.pack("=Qi", rights, target), 0)()
        finally:
            os.close(target)

    def enforce(self) -> None:
        """Restrict the calling thread and all that it starts, for good; then close the ruleset."""
        enforcement(self.descriptor)()
        self.close()

    def close(self) -> None:
        os.close(self.descriptor)


def enforcement(descriptor: int) -> Callable[[], int]:
    """A call that enforces whichever ruleset has this descriptor by then."""
    return syscall(_RESTRICT_SELF, descriptor, 0)
