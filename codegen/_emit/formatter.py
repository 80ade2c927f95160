"""Gives generated source its final layout."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable

from codegen._emit.text import Lines
from codegen.files import GENERATED_HEADER

SPLIT = "\n# isort: split"
"""Parts imports that projects sort differently, according to which packages are their own."""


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
    for command in (["check", *imports], ["format"]):
        arguments = [find_ruff_bin(), *command, *common]
        data = subprocess.run(arguments, input=data, stdout=subprocess.PIPE, check=True).stdout
    return data.decode()
