"""Gives generated source its final layout."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterable

from codegen._emit.text import LINE_WIDTH, Lines
from codegen.files import GENERATED_HEADER

SPLIT = "\n# isort: split"
"""Parts imports that projects sort differently, according to which packages are their own."""


_LONG_LIST = re.compile(
    r"""^(?P<start>__all__ = \[|\w+: TypeAlias = Literal\[|\w+ = frozenset\(\n    \{)\n"""
    r"""(?P<items>(?: +(?:"[^"\\\n]*"|-?\d+),\n)+)(?P<end>\]|    \}\n\))$""",
    re.MULTILINE,
)


def format_module(sections: Iterable[Lines]) -> str:
    """Join the sections, drop the imports that they do not use, and wrap long lines."""
    from ruff.__main__ import find_ruff_bin

    source = "\n\n".join("\n".join(section) for section in sections if section)
    common = [
        "--isolated",
        "--no-cache",
        "--quiet",
        "--target-version=py311",
        "--stdin-filename=m.py",
    ]
    imports = ["--fix-only", "--select=F401,I,RUF022", "--config=src=[]"]
    data = f"{GENERATED_HEADER}\n{source}\n".encode()
    for command in (["check", *imports], ["format", f"--line-length={LINE_WIDTH}"]):
        arguments = [find_ruff_bin(), *command, *common]
        data = subprocess.run(arguments, input=data, stdout=subprocess.PIPE, check=True).stdout
    # Whatever a project's formatter prefers, it must leave the text that `--check` expects.
    return _LONG_LIST.sub(_pack, data.decode()).replace("\n", "\n# fmt: off\n", 1)


def _pack(match: re.Match[str]) -> str:
    """Fill the lines of a long list of names, where ruff gives each name its own."""
    start, end = ("".join(map(str.strip, match[part].split("\n"))) for part in ("start", "end"))
    lines = [""]
    for item in match["items"].split("\n")[:-1]:
        if lines[-1] and len(lines[-1]) + len(item.strip()) >= LINE_WIDTH:
            lines.append("")
        lines[-1] += f" {item.strip()}" if lines[-1] else f"    {item.strip()}"
    return "\n".join([start, *lines, end])
