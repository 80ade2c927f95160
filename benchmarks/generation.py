"""The whole command against datamodel-code-generator: python benchmarks/generation.py SCHEMA...

Also gives each module's lines, the share of its fields that have the wide JSON type, how time grows
with a schema's size, and the lines generated for each distribution. Needs the `peers` extra.
"""

from __future__ import annotations

import ast
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ENVIRONMENTS = Path(__file__).parents[1] / "environments"


def seconds(*command: object) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def lines(module: Path) -> int:
    return module.read_bytes().count(b"\n")


def wide_fields(source: str) -> tuple[int, int]:
    annotations = [
        ast.unparse(statement.annotation)
        for cls in ast.parse(source).body
        if isinstance(cls, ast.ClassDef)
        for statement in cls.body
        if isinstance(statement, ast.AnnAssign) and ast.unparse(statement.target) != "extra"
    ]
    return sum("Json" in text.split(" | ") for text in annotations), len(annotations)


def diamond(depth: int) -> dict[str, object]:
    """Each level refers to the next twice, so there are 2**depth paths to the last."""
    levels: dict[str, object] = {f"L{depth}": {"type": "integer"}}
    for level in range(depth):
        below = {"$ref": f"#/$defs/L{level + 1}"}
        levels[f"L{level}"] = {"type": "object", "properties": {"left": below, "right": below}}
    return {"$ref": "#/$defs/L0", "$defs": levels}


def main(folder: Path) -> None:
    ours, theirs = folder / "ours.py", folder / "theirs.py"
    print("| Schema | Ours, s | datamodel-code-generator ÷ ours | Wide fields | Lines |")
    print("|---" * 5 + "|")
    for schema in map(Path, sys.argv[1:]):
        own = seconds("-m", "codegen", schema, "-o", ours)
        options = ("--input", schema, "--input-file-type", "jsonschema", "--output", theirs)
        peer = seconds("-m", "datamodel_code_generator", *options)
        wide, fields = wide_fields(ours.read_text("utf-8"))
        name = schema.parent.name if schema.stem == "schema" else schema.stem
        print(f"| {name} | {own:.2f} | {peer / own:.1f} | {wide} of {fields} | {lines(ours):,} |")
    for depth in (40, 400, 4000):
        (folder / "diamond.json").write_text(json.dumps(diamond(depth)))
        own = seconds("-m", "codegen", folder / "diamond.json", "-o", ours)
        print(f"| a diamond {depth} deep | {own:.2f} | | | {lines(ours):,} |")
    print("\n| Distribution | Public module, lines | Private module, lines |\n|---|---|---|")
    for private in sorted(ENVIRONMENTS.glob("**/src/*/_generated.py")):
        name = private.parent.name
        public = private.parents[1] / f"{name}_types/__init__.py"
        print(f"| {name} | {lines(public):,} | {lines(private):,} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
