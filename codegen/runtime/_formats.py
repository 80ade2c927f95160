"""The `format` keyword, through jsonschema's format checkers.

jsonschema is slow to import, so it is loaded when the first string is tested. A few of its checkers
are wrong on values that people really write, or need a slow or GPL library; those are amended here.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TypeAlias

_Test: TypeAlias = Callable[[str], bool]

_ATOMS = r"[\w!#$%&'*+/=?^`{|}~-]+"
_MAILBOX = rf'(?a)(?:{_ATOMS}(?:\.{_ATOMS})*|"(?:[ !#-\[\]-~]|\\[ -~])*")'
_CLOCK = r"(?a)(\d\d):(\d\d):60(?:\.\d+)?(?:[Zz]|([+-]\d\d):(\d\d))$"
_TIME = r"T(?:\d+H(?:\d+M(?:\d+S)?)?|\d+M(?:\d+S)?|\d+S)"
_DURATION = rf"(?a)P(?:(?:\d+Y(?:\d+M(?:\d+D)?)?|\d+M(?:\d+D)?|\d+D)(?:{_TIME})?|{_TIME}|\d+W)"
_UUID = r"(?ai)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_VARIABLE = r"(?:\w|%[0-9A-Fa-f]{2})(?:\.?(?:\w|%[0-9A-Fa-f]{2}))*(?::[1-9]\d{0,3}|\*)?"
_EXPRESSION = rf"\{{[+#./;?&=,!@|]?{_VARIABLE}(?:,{_VARIABLE})*\}}"
_TEMPLATE = rf'(?a)(?:[^\0- "%<>\\^`{{|}}\x7f-\x9f]|%[0-9A-Fa-f]{{2}}|{_EXPRESSION})*'
_BEYOND_ASCII = "[\x80-\ud7ff\ue000-\U0010ffff]"

_in_use: set[str] = set()


def string_format(name: str) -> _Test:
    """Give a function that tells whether a text has this format."""
    _in_use.add(name)
    return lambda text: _test(name)(text)


def load_formats() -> None:
    """Load now what the first test of each format in use would."""
    for name in _in_use:
        _test(name)("a")


@functools.cache
def _test(name: str) -> _Test:
    return _AMENDED.get(name) or _library(name)


@functools.cache
def _library(name: str) -> _Test:
    from jsonschema import Draft202012Validator

    checker = Draft202012Validator.FORMAT_CHECKER
    if name not in checker.checkers:  # jsonschema would then let every text pass
        raise ImportError(f"the library for the format {name!r} is missing; reinstall evopolicygym")
    conforms, errors = checker.checkers[name]
    # Checkers whose expressions end in `$` overlook a final line break.
    allows_break = name == "json-pointer"

    def test(text: str) -> bool:
        try:
            return bool(conforms(text)) and (allows_break or text[-1:] != "\n")
        except errors:
            return False

    return test


def _with_leap_seconds(name: str) -> _Test:
    def test(text: str) -> bool:
        if ":60" in text and (clock := re.search(_CLOCK, text)):
            hour, minute, zone, zone_minutes = (part or "0" for part in clock.groups())
            offset = int(zone) * 60 + int(zone_minutes) * (-1 if zone[0] == "-" else 1)
            if (int(hour) * 60 + int(minute) - offset) % 1440 == 1439:  # 23:59 in UTC
                text = text.replace(":60", ":59", 1)
        return _library(name)(text)

    return test


def _with_ipv6_hosts(name: str) -> _Test:
    def test(text: str) -> bool:
        if "[" in text and (host := re.search(r"\[([^vV\]]*)\]", text)):
            return _library("ipv6")(host[1]) and _library(name)(text.replace(host[0], "[::]", 1))
        return _library(name)(text.replace("[V", "[v"))

    return test


def _as_uri(name: str) -> _Test:
    """An IRI is a URI once its other characters are percent-encoded."""
    return lambda text: _test(name)(re.sub(_BEYOND_ASCII, "%20", text))


def _is_relative_pointer(text: str) -> bool:
    parts = re.fullmatch(r"(?s)(?:0|[1-9][0-9]*)(.*)", text)
    return parts is not None and (parts[1] == "#" or _library("json-pointer")(parts[1]))


def _is_hostname(text: str) -> bool:
    if not (text.isascii() and _library("hostname")(text)) or text.endswith("."):
        return False
    encoded = (label for label in text.lower().split(".") if label.startswith("xn--"))
    return all(map(_library("idn-hostname"), encoded))


def _is_idn_hostname(text: str) -> bool:
    return _library("idn-hostname")(text) and text[-1] not in ".\u3002\uff0e\uff61"


def _is_email(text: str) -> bool:
    """The library asks only for an @."""
    mailbox, _, domain = text.rpartition("@")
    if not re.fullmatch(_MAILBOX, mailbox):
        return False
    if literal := re.fullmatch(r"\[(IPv6:)?(.*)\]", domain):
        return _library("ipv6" if literal[1] else "ipv4")(literal[2])
    return _is_hostname(domain)


def _is_regex(text: str) -> bool:
    """The library asks Python, whose syntax is not ECMA-262's. Any punctuation may be escaped."""
    import regress

    try:
        regress.Regex(re.sub(r"(?s)\\([^A-Za-z0-9])", lambda m: f"\\u{{{ord(m[1]):x}}}", text), "u")
    except (regress.RegressError, UnicodeEncodeError):
        return False
    return True


_AMENDED: dict[str, _Test] = {
    "date-time": _with_leap_seconds("date-time"),
    "duration": lambda text: bool(re.fullmatch(_DURATION, text)),
    "email": _is_email,
    "hostname": _is_hostname,
    "idn-email": lambda text: _is_email(re.sub(_BEYOND_ASCII, "a", text)),
    "idn-hostname": _is_idn_hostname,
    "iri": _as_uri("uri"),
    "iri-reference": _as_uri("uri-reference"),
    "regex": _is_regex,
    "relative-json-pointer": _is_relative_pointer,
    "time": _with_leap_seconds("time"),
    "uri": _with_ipv6_hosts("uri"),
    "uri-reference": _with_ipv6_hosts("uri-reference"),
    "uri-template": lambda text: bool(re.fullmatch(_TEMPLATE, text)),
    "uuid": lambda text: bool(re.fullmatch(_UUID, text)),
}
