"""`evaluate` against another checkout's: python benchmarks/regression.py CHECKOUT [CASE...]

CHECKOUT needs a .venv with the same libraries as this one's. The two take turns, and the figure
is the median of the rounds' ratios. Neither is given a seed, as by default.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from evaluation import BALANCE, POLICY

HERE = Path(__file__).resolve().parents[1]


class Case(NamedTuple):
    title: str
    benchmark: str
    action: str | None
    """None for the Benchmark's baseline."""
    episodes: int
    workers: int | None
    rounds: int = 7


CASES = {
    "command": Case("One short Episode", "cartpole", "0", 1, None, 41),
    "demo": Case("100 Episodes of CartPole's baseline", "cartpole", None, 100, None, 15),
    "short": Case("1,500 short Episodes, 1 worker", "cartpole", "0", 1_500, 1),
    "short2": Case("1,500 short Episodes, 2 workers", "cartpole", "0", 1_500, 2),
    "long": Case("300 long Episodes, 1 worker", "cartpole", BALANCE, 300, 1),
    "long2": Case("300 long Episodes, 2 workers", "cartpole", BALANCE, 300, 2),
    "handwritten": Case("Hand-written CartPole", "workloads:HandWritten", BALANCE, 150, 1),
    "images": Case("96x96x3 tensors", "workloads:Images", "0", 200, 1),
    "nested": Case("10 KB nested observations", "workloads:Nested", "0", 50, 1),
    "balatro": Case("150 Episodes of Balatro's baseline", "balatro", None, 150, None),
}


def seconds(checkout: Path, case: Case, program: str) -> float:
    words = ["evaluate", case.benchmark, *([program] if case.action else []), "--json"]
    words += ["--episodes", str(case.episodes)]
    words += ["--workers", str(case.workers)] if case.workers else []
    command = [str(checkout / ".venv/bin/python"), "-m", "evopolicygym", *words]
    start = time.perf_counter()
    subprocess.run(command, cwd=checkout / "benchmarks", stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main(other: Path, names: list[str]) -> None:
    print("| `evaluate` | The other, s | This, s | Speed |\n|---|---|---|---|")
    for case in map(CASES.__getitem__, names or CASES):
        with tempfile.TemporaryDirectory() as program:
            Path(program, "policy.py").write_text(POLICY.format(action=case.action))
            rounds = [
                [seconds(checkout, case, program) for checkout in (other, HERE)]
                for _ in range(1 + case.rounds)
            ][1:]  # the first writes bytecode
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        speed = statistics.median(first / second for first, second in rounds)
        print(f"| {case.title} | {theirs:.3f} | {ours:.3f} | {speed:.2f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
