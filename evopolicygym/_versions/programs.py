"""What a Program runs on, outside its own files."""

from __future__ import annotations

from collections.abc import Collection
from importlib.util import find_spec

from evopolicygym._versions.data import files_under
from evopolicygym._versions.data_parts import named_data
from evopolicygym._versions.digests import file_digest
from evopolicygym._versions.mentions import Mentions, mentions_of
from evopolicygym._versions.modules import Code
from evopolicygym._versions.syntax import parse, short_digest
from evopolicygym.program import Program


def imported_digest(program: Program, needed: Collection[str]) -> str:
    """A digest of the top-level modules in `needed`, and of all that they import. Raises OSError.

    An installed library counts by its installer's list of hashes, and any other code by its files.
    """
    names = set(needed)
    for path in program.files:
        if path.endswith(".py") and (tree := parse(program.read_bytes(path))):
            names |= {n for n in mentions_of(tree).imports if n.partition(".")[0] in needed}
    code = Code()
    code.follow(names)
    files = {module.file: module.root for module in code.sources}
    # A package counts whole, since the Program may name any of its modules or data at run time.
    for root, top in {(module.root, module.name.partition(".")[0]) for module in code.sources}:
        files |= dict.fromkeys(files_under(root / top), root)
    parts = [
        *((f.relative_to(root).as_posix(), file_digest(f)) for f, root in files.items()),
        *named_data(code, Mentions(), is_script=False).items(),
        *((each.name, each.version + each.read("RECORD")) for each in code.libraries),
        *((name, "missing") for name in needed if _is_missing(name)),
    ]
    return short_digest(ascii(sorted(parts)))


def _is_missing(name: str) -> bool:
    try:
        return find_spec(name) is None
    except (ImportError, ValueError):
        return True
