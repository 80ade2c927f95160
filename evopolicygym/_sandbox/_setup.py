"""What the Host and a template agree on. None of it is secret: a Policy can read it all.

They share two sockets. On the first, the Host sends one byte when the Setup is saved, and the
template a MESSAGE of STARTED or FAILED after its imports. Then the template takes
 a MESSAGE with an order and a child's pid:

    NEXT      kill that child, if any, and start another
    STATUS    the same, but first answer with the child's exit code
    DUMP      make the child print its stack and die

On the second, each new child takes its pipes and its Landlock ruleset. The end of the first socket,
however the Host goes, ends the children and the template.
"""

from __future__ import annotations

import os
import struct

import msgspec

STARTED, FAILED = b"r", b"f"
NEXT, STATUS, DUMP = b"n", b"s", b"d"
MESSAGE = struct.Struct("=ci")


class Setup(msgspec.Struct, frozen=True):
    root: str
    """A private folder that holds all the paths below, and goes with the template."""
    context: bytes
    """The PolicyContext's fields but the seed, encoded for the wire."""
    preload: tuple[str, ...]
    imports: tuple[str, ...]
    """The top-level names that the Program imports from outside the installation."""
    packages: tuple[str, ...]
    """The paths of packages that must be importable, wherever the Host found them."""
    hidden: tuple[str, ...]
    """The real paths that may not be read, even where they lie inside the installation."""
    stand_ins: dict[str, bytes]
    """Files to import in place of hidden ones, by their relative paths."""
    spawn: bool
    landlock_abi: int
    """0 for no confinement."""
    memory_limit_bytes: int
    scratch_limit_bytes: int

    @property
    def program(self) -> str:
        return os.path.join(self.root, "program")

    @property
    def scratch(self) -> str:
        return os.path.join(self.root, "scratch")

    @property
    def first_files(self) -> str:
        """What libraries put in the scratch folder as they were imported. Each Episode has a copy."""
        return os.path.join(self.root, "imported")

    @property
    def importing(self) -> str:
        """A file whose last line is the module that the template is importing, if it is."""
        return os.path.join(self.root, "importing")

    @property
    def seeded(self) -> str:
        """A file that names the libraries with global generators that have been imported."""
        return os.path.join(self.root, "seeded")

    @property
    def links(self) -> str:
        return os.path.join(self.root, "packages")

    def save(self) -> None:
        with open(os.path.join(self.root, "setup"), "wb") as file:
            file.write(msgspec.msgpack.encode(self))

    @classmethod
    def load(cls, root: str) -> Setup:
        with open(os.path.join(root, "setup"), "rb") as file:
            return msgspec.msgpack.decode(file.read(), type=cls)
