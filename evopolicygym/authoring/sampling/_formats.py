"""Strings of the formats that a space can ask for."""

from __future__ import annotations

import string
import uuid
from random import Random


def formatted_text(name: str, random: Random) -> str:
    def word() -> str:
        return "".join(random.choices(string.ascii_lowercase, k=random.randint(1, 4)))

    def numbers(separator: str, *ends: int, style: str = "02") -> str:
        return separator.join(format(random.randrange(end), style) for end in ends)

    match name.removeprefix("idn-"):
        case "date":
            year, month, day = (random.randint(*ends) for ends in ((1970, 2069), (1, 12), (1, 28)))
            return f"{year}-{month:02}-{day:02}"
        case "time":
            return f"{numbers(':', 24, 60, 60)}Z"
        case "date-time":
            return f"{formatted_text('date', random)}T{formatted_text('time', random)}"
        case "duration":
            return f"P{random.randrange(100)}{random.choice('YMWD')}"
        case "email":
            return f"{word()}@{word()}.example"
        case "hostname":
            return f"{word()}.example"
        case "ipv4":
            return numbers(".", 256, 256, 256, 256, style="d")
        case "ipv6":
            return numbers(":", *[2**16] * 8, style="x")
        case "uri" | "iri":
            return f"https://{word()}.example/{word()}"
        case "uuid":
            return str(uuid.UUID(int=random.getrandbits(128), version=4))
        case "json-pointer":
            return f"/{word()}"
        case "relative-json-pointer":
            return f"{random.randrange(3)}/{word()}"
    return word()  # a regex, a reference or a template
