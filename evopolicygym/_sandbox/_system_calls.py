"""The system calls that a confined Policy may make. Every other one fails.

The kernel takes 0.2 ms to compile a filter for all of them. So the template installs that one, with
room for its own few needs, and each Episode's process adds a small one that takes those away.
"""

from __future__ import annotations

from collections.abc import Mapping

from evopolicygym._sandbox.seccomp import OWN_PID, Argument, Rules

# Each call's number on x86-64 and on aarch64, which lacks the oldest ones.
NUMBERS: dict[str, tuple[int, int | None]] = {
    # Descriptors that the process already has.
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "pwrite64": (18, 68),
    "lseek": (8, 62),
    "close": (3, 57),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "pipe": (22, None),
    "pipe2": (293, 59),
    "fstat": (5, 80),
    "ftruncate": (77, 46),
    "fsync": (74, 82),
    "fdatasync": (75, 83),
    "flock": (73, 32),
    "getdents64": (217, 61),
    "sendfile": (40, 71),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    # Paths. Landlock decides which.
    "open": (2, None),
    "openat": (257, 56),
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getcwd": (79, 17),
    "chdir": (80, 49),
    "fchdir": (81, 50),
    "umask": (95, 166),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "rmdir": (84, None),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    # Memory.
    "brk": (12, 214),
    "mmap": (9, 222),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "msync": (26, 227),
    "membarrier": (324, 283),
    # Threads.
    "clone": (56, 220),
    "futex": (202, 98),
    "set_robust_list": (273, 99),
    "set_tid_address": (218, 96),
    "rseq": (334, 293),
    "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123),
    "getcpu": (309, 168),
    "prctl": (157, 167),
    "exit": (60, 93),
    "exit_group": (231, 94),
    # Signals and time.
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "rt_sigpending": (127, 136),
    "rt_sigsuspend": (130, 133),
    "rt_sigtimedwait": (128, 137),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "kill": (62, 129),
    "tgkill": (234, 131),
    "pause": (34, None),
    "alarm": (37, None),
    "getitimer": (36, 102),
    "setitimer": (38, 103),
    "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "gettimeofday": (96, 169),
    "time": (201, None),
    "times": (100, 153),
    # Waiting, and the connected pair of sockets that asyncio wakes itself with.
    "poll": (7, None),
    "ppoll": (271, 73),
    "select": (23, None),
    "pselect6": (270, 72),
    "epoll_create1": (291, 20),
    "epoll_ctl": (233, 21),
    "epoll_wait": (232, None),
    "epoll_pwait": (281, 22),
    "eventfd2": (290, 19),
    "socketpair": (53, 199),
    "getsockname": (51, 204),
    "sendto": (44, 206),
    "recvfrom": (45, 207),
    "sendmsg": (46, 211),
    "recvmsg": (47, 212),
    # Facts about itself.
    "getpid": (39, 172),
    "getppid": (110, 173),
    "gettid": (186, 178),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "getrusage": (98, 165),
    "getrlimit": (97, 163),
    "prlimit64": (302, 261),
    "getrandom": (318, 278),
    "uname": (63, 160),
    "sysinfo": (99, 179),
    # The template's alone.
    "wait4": (61, 260),
    "fchmodat": (268, 53),
    "chmod": (90, None),
    "landlock_create_ruleset": (444, 444),
    "landlock_add_rule": (445, 445),
    "landlock_restrict_self": (446, 446),
}

_O_RDONLY, _O_WRONLY, _O_RDWR, _O_ACCMODE, _O_TRUNC = 0, 1, 2, 3, 0o1000
_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
_AF_UNIX, _SOCK_STREAM, _SOCK_TYPE = 1, 1, 0xF

# Before ABI 3, Landlock lets O_RDONLY | O_TRUNC empty any file that may be read.
_OPEN_MODES = (_O_RDONLY, _O_WRONLY, _O_RDWR, _O_WRONLY | _O_TRUNC, _O_RDWR | _O_TRUNC)

_CONDITIONS = {
    "open": [Argument(1, _OPEN_MODES, _O_ACCMODE | _O_TRUNC)],
    "openat": [Argument(2, _OPEN_MODES, _O_ACCMODE | _O_TRUNC)],
    # F_DUPFD to F_SETLKW, and F_DUPFD_CLOEXEC. F_SETOWN would send signals to others.
    "fcntl": [Argument(1, (*range(8), 1030))],
    # TCGETS, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX.
    "ioctl": [Argument(1, (0x5401, 0x541B, 0x5421, 0x5450, 0x5451))],
    "prlimit64": [Argument(0, (0,))],
    # A datagram socket could send to any address, even as one of a pair.
    "socketpair": [Argument(0, (_AF_UNIX,)), Argument(1, (_SOCK_STREAM,), _SOCK_TYPE)],
}

# The template's wait4 and Landlock calls stay: they give a Policy nothing.
_EPISODE_CONDITIONS = {
    "clone": [Argument(0, (_CLONE_THREAD,), _CLONE_THREAD | _CLONE_NAMESPACES)],
    # PR_SET_NAME and PR_GET_NAME. PR_SET_PDEATHSIG would let it outlive the Host.
    "prctl": [Argument(0, (15, 16))],
    "kill": [Argument(0, (OWN_PID,))],
    "tgkill": [Argument(0, (OWN_PID,))],
    "chmod": None,
    "fchmodat": None,
}


def template_rules(machine: str) -> Rules:
    """All that is allowed."""
    return _by_number(machine, {name: _CONDITIONS.get(name, []) for name in NUMBERS})


def episode_rules(machine: str) -> Rules:
    """What is then narrowed."""
    return _by_number(machine, _EPISODE_CONDITIONS)


def _by_number(machine: str, rules: Mapping[str, list[Argument] | None]) -> Rules:
    column = ("x86_64", "aarch64").index(machine)
    numbered = ((NUMBERS[name][column], conditions) for name, conditions in rules.items())
    return {number: conditions for number, conditions in numbered if number is not None}
