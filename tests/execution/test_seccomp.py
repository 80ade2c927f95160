"""The filters for both architectures, run on a model of the kernel's BPF machine."""

import errno
import re
import struct
from pathlib import Path

import pytest

from evopolicygym._sandbox._system_calls import NUMBERS, episode_rules, template_rules
from evopolicygym._sandbox.seccomp import ARCHITECTURES, OWN_PID, Argument, Filter

ALLOW, KILL = 0x7FFF0000, 0x80000000
EPERM, ENOSYS = 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
HEADERS = {
    "x86_64": Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h"),
    "aarch64": Path("/usr/include/asm-generic/unistd.h"),
}
each_machine = pytest.mark.parametrize(("column", "machine"), list(enumerate(HEADERS)))


def verdict(code, architecture, number, *arguments):
    data = struct.pack("<IIQ6Q", number, architecture, 0, *arguments, *[0] * (6 - len(arguments)))
    program, position, register = list(struct.iter_unpack("HBBI", code)), 0, 0
    while True:
        operation, if_true, if_false, operand = program[position]
        position += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            [register] = struct.unpack_from("<I", data, operand)
        elif operation == 0x54:
            register &= operand
        else:
            holds = {0x15: register == operand, 0x35: register >= operand}[operation]
            position += if_true if holds else if_false


@each_machine
def test_the_numbers_are_the_kernels(column, machine):
    if not HEADERS[machine].exists():
        pytest.skip(f"the kernel's headers for {machine} are not installed")
    defined = dict(re.findall(r"#define __NR(?:3264)?_(\w+) (\d+)", HEADERS[machine].read_text()))
    defined.setdefault("newfstatat", defined.get("fstatat"))
    for name, numbers in NUMBERS.items():
        assert str(numbers[column]) == defined.get(name, "None"), name


@each_machine
def test_a_policy_may_make_the_listed_calls_and_no_others(column, machine):
    filters = [
        Filter(machine, template_rules(machine)).code,
        Filter(machine, episode_rules(machine), allow_others=True).code,
    ]

    def call(name, *arguments):
        number = NUMBERS[name][column] if isinstance(name, str) else name
        return min(verdict(code, ARCHITECTURES[machine], number, *arguments) for code in filters)

    listed = {numbers[column] for numbers in NUMBERS.values()}
    for number in [*range(600), 0x40000000, 0x40000001]:
        if number not in listed:
            assert call(number) == (EPERM if number < 435 else ENOSYS)
    assert {call("read"), call("futex"), call("openat", 0, 0, 0o1101)} == {ALLOW}
    assert (call("clone", 0x3D0F00), call("clone", 17)) == (ALLOW, EPERM)
    assert (call("kill", OWN_PID), call("kill", 0), call("kill", 2**64 - 1)) == (
        ALLOW,
        EPERM,
        EPERM,
    )
    assert {call("openat", 0, 0, 0o1000), call("fchmodat"), call("ioctl", 0, 0x5412)} == {EPERM}
    assert verdict(filters[0], 0x40000003, 3) == KILL  # a 32-bit x86 call


def test_a_condition_that_suffices_is_an_alternative_to_those_after_it():
    rules = {41: [Argument(0, (2, 10), suffices=True), Argument(0, (1,)), Argument(1, (5,))]}
    code = Filter("x86_64", rules, allow_others=True).code
    cases = {(41, 2): ALLOW, (41, 10): ALLOW, (41, 1, 5): ALLOW, (41, 1, 1): EPERM}
    cases |= {(41, 3, 5): EPERM, (42,): ALLOW, (0x40000000 + 41,): ENOSYS}
    assert {call: verdict(code, ARCHITECTURES["x86_64"], *call) for call in cases} == cases
