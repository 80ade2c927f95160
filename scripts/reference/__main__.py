"""Write docs/reference/, or with --check say how it has drifted.

Either way it fails if a public name, method, property or key is not described.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from scripts.reference._api import api_pages
from scripts.reference._keys import key_pages
from scripts.reference._markdown import Page, table

_OPENING = """\
These pages list every key of the files that you write, and every public name with its signature.
They are for looking things up. [The manual](../README.md) explains each job with examples, and
`evopolicygym COMMAND --help` lists a command's options."""
_MODULES = "Import a name from a module that lists it. Anything that is not listed may change."


def index(files: Sequence[Page], modules: Sequence[Page]) -> Page:
    def listed(what: str, pages: Sequence[Page]) -> str:
        rows = [(f"[{page.title}]({page.file})", page.summary) for page in pages]
        return table((what, "Summary"), rows)

    blocks = [_OPENING, "## Files", listed("Page", files)]
    blocks += ["## Python", _MODULES, listed("Module", modules)]
    return Page("README.md", "Reference", "", blocks)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.reference", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing")
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parents[2])
    arguments = parser.parse_args()
    root = arguments.root.resolve()
    folder = root / "docs/reference"

    files, modules = list(key_pages(root)), list(api_pages(root))
    pages = [index(files, modules), *files, *modules]
    problems = list(dict.fromkeys(line for page in pages for line in page.undescribed))
    wanted = {folder / page.file: page.text for page in pages}
    found = {path: path.read_text("utf-8") for path in folder.glob("*.md")}
    for path in sorted(path for path in {*wanted, *found} if wanted.get(path) != found.get(path)):
        if arguments.check:
            problems.append(f"{path.relative_to(root)} is out of date; run `make reference`")
        elif path in wanted:
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path], "utf-8")
        else:
            path.unlink()
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
