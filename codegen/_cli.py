"""Generate attrs classes and validators from JSON Schemas and benchmark files."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from codegen import _outputs
from codegen._documents import display_name
from codegen._drafts import DRAFTS
from codegen._options import Options
from codegen._problems import Problem, SchemaError

_EXAMPLES = """examples:
  python -m codegen                               all that [tool.codegen] in ./pyproject.toml names
  python -m codegen --check                       exit 1 if one of those files is stale
  python -m codegen order.schema.json -o order.py
  python -m codegen openapi.yaml -o api.py
  python -m codegen package.json --map https://example.org/schemas/=vendor -o package.py"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m codegen",
        description=__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "schema", nargs="?", type=Path, metavar="SCHEMA", help="a JSON or YAML file"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT.py", help="default: standard output"
    )
    parser.add_argument("--check", action="store_true", help="write nothing; name each stale file")
    parser.add_argument(
        "--draft",
        choices=[draft.name for draft in DRAFTS],
        help="where $schema is absent (default: 2020-12)",
    )
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        type=_mapping,
        metavar="PREFIX=DIR",
        help="references that start with PREFIX are files in DIR; repeatable",
    )
    parser.add_argument(
        "--assert-formats",
        action=argparse.BooleanOptionalAction,
        help="whether `format` is checked (default: in drafts 4, 6 and 7, and in OpenAPI 3.0)",
    )
    arguments = parser.parse_args(argv)
    if not arguments.schema and (arguments.output or arguments.draft):
        parser.error("-o and --draft go with a SCHEMA")
    if arguments.schema and arguments.check and not arguments.output:
        parser.error("--check needs -o, to know which file to compare")
    try:
        options = Options(dict(arguments.map), arguments.assert_formats)
        return _run(arguments.schema, arguments.output, arguments.draft, arguments.check, options)
    except SchemaError as error:
        print(error, file=sys.stderr)
        return 2


def _mapping(text: str) -> tuple[str, Path]:
    prefix, _, folder = text.partition("=")
    if not (prefix and folder):
        example = "https://example.org/schemas/=vendor"
        raise argparse.ArgumentTypeError(f"expected PREFIX=DIR, such as {example}, not {text!r}")
    if not (path := Path(os.path.expanduser(folder))).exists():
        raise argparse.ArgumentTypeError(f"there is no folder {folder}")
    return prefix, path


def _warn(problem: Problem) -> None:
    print(f"warning: {problem}", file=sys.stderr)


def _run(
    schema: Path | None, output: Path | None, draft: str | None, check: bool, options: Options
) -> int:
    if schema is None:
        from codegen._project import generate_project

        texts = generate_project(Path("pyproject.toml"), _warn, options)
    elif schema.stem.endswith("benchmark") and not schema.name.endswith(".schema.json"):
        cause = (
            "is a benchmark file, which gives two modules: run `python -m codegen` with no "
            "arguments, beside a pyproject.toml that names it and them under "
            "[[tool.codegen.benchmarks]], as `source`, `public` and `private`"
        )
        raise SchemaError.about(schema, cause)
    else:
        from codegen._targets.schema import generate_from_files

        text = generate_from_files({schema: ""}, draft, _warn, options)[schema]
        if output is None:
            sys.stdout.buffer.write(text.encode())
            return 0
        texts = {output: text}
    if check:
        stale = _outputs.stale(texts)
        for path in stale:
            print(f"{display_name(path)} is stale: generate it again", file=sys.stderr)
        return 1 if stale else 0
    for path in _outputs.write(texts):
        print(f"wrote {display_name(path)}")
    return 0
