"""Time an environment version in fresh processes, beside the import of the Benchmark itself."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

MEASURE = """
import json, sys
from time import perf_counter
from evopolicygym.trajectory import environment_version
from evopolicygym.catalog import load_named

times = [perf_counter()]
benchmark = load_named(sys.argv[1])
benchmark.spec
for _ in range(2):
    times.append(perf_counter())
    environment_version(benchmark)
times.append(perf_counter())
print(json.dumps([1000 * (end - start) for start, end in zip(times, times[1:])]))
"""
WITH_DATA = """
from pathlib import Path
from lookup_submit import LookupSubmitBenchmark

class Large(LookupSubmitBenchmark):
    data = Path(__file__).with_name("data.jsonl")
"""


def row(title: str, name: str, repeats: int, folder: str) -> None:
    command = [sys.executable, "-c", MEASURE, name]
    environment = os.environ | {"XDG_CACHE_HOME": folder}
    runs = [
        json.loads(subprocess.check_output(command, cwd=folder, env=environment))
        for _ in range(repeats)
    ]
    loading, first, again = map(median, zip(*runs, strict=True))
    print(f"| {title} | {first:.1f} | {again:.3f} | {first / loading:.2f} |")


def main() -> None:
    print(
        "| Benchmark | First call, ms | Later calls, ms | First call / loading it |\n|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in ("cartpole", "doorkey", "balatro"):
            row(name, name, 5, folder)
        Path(folder, "large.py").write_text(WITH_DATA)
        for megabytes in (50, 500):
            with Path(folder, "data.jsonl").open("wb") as file:
                file.writelines([b'{"question": "why?"}\n' * 47_620] * megabytes)
            time.sleep(2)  # the digest of a file that has only just changed is not kept
            row(f"{megabytes} MB of data, never seen", "large:Large", 1, folder)
            row(f"{megabytes} MB of data, seen before", "large:Large", 3, folder)


if __name__ == "__main__":
    main()
