"""Real schemas with their own instances, against peers: python benchmarks/real_schemas.py DATA

Each folder in DATA has a schema.json and a valid.jsonl. The peers are fastjsonschema, and the
pydantic models that datamodel-code-generator writes with its defaults. A peer is compared on the
instances that it accepts. Needs the `peers` extra.
"""

from __future__ import annotations

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import fastjsonschema
from validation import Function, microseconds

_IMPORT = "from time import process_time as now; start = now(); import {}; print(now() - start)"
_WARM_UP = 100


def python(folder: Path, *arguments: object) -> str:
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout


def import_milliseconds(folder: Path, *modules: str) -> list[float]:
    """In a new process, from bytecode, with all that the module itself imports."""
    rounds = [[float(python(folder, "-c", _IMPORT.format(m))) for m in modules] for _ in range(4)]
    return [min(times) * 1e3 for times in zip(*rounds, strict=True)]


def accepts(function: Function, instance: object) -> bool:
    try:
        function(instance)
    except ValueError:
        return False
    return True


def compare(ours: Function, peer: Function, instances: list[object]) -> tuple[float, float, int]:
    """Our microseconds an instance, how many times as long the peer takes, and on how many."""
    shared = [instance for instance in instances if accepts(peer, instance)]
    for instance in shared[:1] * _WARM_UP:
        ours(instance)

    def on_all(function: Function) -> Function:
        return lambda batch: [function(instance) for instance in batch]

    took = microseconds({"ours": on_all(ours), "peer": on_all(peer)}, shared)
    return took["ours"] / len(shared), took["peer"] / took["ours"], len(shared)


def main(data: Path, folder: Path) -> None:
    sys.path.insert(0, str(folder))
    warnings.simplefilter("ignore")
    print(
        "| Schema | `is_valid`, µs | fastjsonschema ÷ ours | `structure`, µs | pydantic ÷ ours "
        "| Instances that pydantic accepts | Import, ms | ours ÷ pydantic |\n" + "|---" * 8 + "|"
    )
    means: dict[str, list[float]] = {"fastjsonschema": [], "pydantic": []}
    for number, schema in enumerate(sorted(data.resolve().glob("*/schema.json"))):
        ours, theirs = f"ours{number}", f"theirs{number}"
        python(folder, "-m", "codegen", schema, "-o", f"{ours}.py")
        options = ("--input-file-type", "jsonschema", "--class-name", "Whole")
        output = ("--output-model-type", "pydantic_v2.BaseModel", "--output", f"{theirs}.py")
        python(folder, "-m", "datamodel_code_generator", "--input", schema, *options, *output)
        importlib.invalidate_caches()
        module = importlib.import_module(ours)
        lines = schema.with_name("valid.jsonl").read_bytes().splitlines()
        instances = [json.loads(line) for line in lines]
        assert all(map(module.is_valid, instances))

        fast = fastjsonschema.compile(json.loads(schema.read_bytes()), use_default=False)
        check, gain, _ = compare(module.is_valid, fast, instances)
        means["fastjsonschema"].append(gain)
        row = f"| {schema.parent.name} | {check:.2f} | {gain:.1f} |"
        try:
            model = importlib.import_module(theirs).Whole
        except TypeError:
            print(f"{row} | | Its module fails to import | | |")
            continue
        build, gain, count = compare(module.structure, model.model_validate, instances)
        means["pydantic"].append(gain)
        own, peer = import_milliseconds(folder, ours, theirs)
        row += f" {build:.2f} | {gain:.2f} | {count} of {len(instances)} |"
        print(f"{row} {own:.0f} | {own / peer:.2f} |")
    print()
    for name, gains in means.items():
        print(f"{name} ÷ ours, geometric mean: {statistics.geometric_mean(gains):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
