"""Seeds and digests. Their encodings are those of EvoPolicyGym 0.3, so that results compare."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Mapping

from evopolicygym.policy import PolicyValue, TensorValue


class Hasher:
    """SHA-256 over a domain and then a sequence of unambiguous parts.

    A bare name such as `program` stands for the domain `evopolicygym/program/v1`. A name with a
    slash is the whole domain.
    """

    def __init__(self, name: str) -> None:
        domain = name if "/" in name else f"evopolicygym/{name}/v1"
        self._hash = hashlib.sha256(domain.encode() + b"\0")

    def raw(self, data: bytes) -> Hasher:
        """Add bytes as they are; their length must be fixed."""
        self._hash.update(data)
        return self

    def number(self, number: int) -> Hasher:
        """Add an unsigned 64-bit integer."""
        return self.raw(number.to_bytes(8, "big"))

    def sized(self, content: str | bytes) -> Hasher:
        """Add text or bytes, after their length."""
        data = content.encode() if isinstance(content, str) else content
        return self.number(len(data)).raw(data)

    def value(self, value: PolicyValue) -> Hasher:
        """Add a PolicyValue. Carriers count; the order of a dict's keys does not."""
        match value:
            case None:
                self.raw(b"N")
            case bool():
                self.raw(b"B1" if value else b"B0")
            case int():
                self.raw(b"I").sized(str(value))
            case float():
                self.raw(b"F" + struct.pack(">d", value))
            case str():
                self.raw(b"S").sized(value)
            case bytes():
                self.raw(b"Y").sized(value)
            case TensorValue():
                self.raw(b"T").sized(value.dtype).number(len(value.shape))
                for length in value.shape:
                    self.sized(str(length))
                self.sized(value.data)
            case list() | tuple():
                self.raw(b"L" if isinstance(value, list) else b"U").number(len(value))
                for item in value:
                    self.value(item)
            case dict():
                self.raw(b"M").number(len(value))
                for key in sorted(value):  # code points sort as their UTF-8 bytes do
                    self.sized(key).value(value[key])
        return self

    def digest(self) -> str:
        """`sha256:` and 64 hexadecimal digits."""
        return f"sha256:{self._hash.hexdigest()}"

    def seed(self) -> int:
        """The first 64 bits."""
        return int.from_bytes(self._hash.digest()[:8], "big")


def seed(name: str, *numbers: int) -> int:
    """Derive an unsigned 64-bit seed from unsigned 64-bit numbers, apart for each `name`."""
    hasher = Hasher(name)
    for number in numbers:
        hasher.number(number)
    return hasher.seed()


def environment_digest(parameters: Mapping[str, PolicyValue]) -> str:
    """The identity of a Benchmark's published parameters."""
    return Hasher("environment-parameters").value(dict(parameters)).digest()
