"""Time `evopolicygym report` on large sources, beside only reading them, start-up included.

The Episodes are those of a noisy CartPole Policy that sometimes fails, repeated as new tasks and
spread over ten policy versions. Give a folder to keep the sources for the next time.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from time import perf_counter

import attrs

from evopolicygym.trajectory import Store, export_trajectories

POLICY = """
import random

class Noisy:
    def act(self, observation):
        if random.random() < 0.001:
            raise ValueError(f"lost at {observation[0]}")
        return int(observation[2] + random.gauss(0, 0.1) > 0)

def make_policy(context):
    return Noisy()
"""
READ = """
import sys
from evopolicygym.trajectory import read_summaries
sum(1 for _ in read_summaries(sys.argv[1]))
"""
COMMAND = ["-m", "evopolicygym"]
SOURCES = {
    "100.sqlite": 100,
    "10000.sqlite": 10_000,
    "100000.sqlite": 100_000,
    "10000.jsonl": 10_000,
}


def run(*arguments: str | Path) -> tuple[float, float]:
    """Seconds, and the most memory in MB."""
    start = perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return perf_counter() - start, usage.ru_maxrss / 1000


def make_sources(folder: Path) -> None:
    (folder / "noisy").mkdir(parents=True)
    (folder / "noisy/policy.py").write_text(POLICY)
    played = folder / "played.sqlite"
    run(*COMMAND, "evaluate", "cartpole", folder / "noisy", "--episodes=500", "--record", played)
    with Store(played) as store:
        episodes = list(store)
    for name, count in SOURCES.items():
        copies = (
            attrs.evolve(
                each, trajectory_id=f"e{n}", task_id=f"t{n}", policy_version=10 * n // count
            )
            for n, each in zip(range(count), cycle(episodes))
        )
        if name.endswith(".jsonl"):
            export_trajectories(folder / f"{count}.sqlite", folder / name)
        else:
            with Store(folder / name, create=True) as store:
                store.add(copies)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, page = Path(*sys.argv[1:] or [scratch]), Path(scratch, "report.html")
        if not (folder / "noisy").exists():
            make_sources(folder)
        print("| Source | Episodes | Seconds | Only reading it | Memory | Page |")
        print("|---|---|---|---|---|---|")
        for name, count in SOURCES.items():
            source = folder / name
            seconds, memory = min(run(*COMMAND, "report", source, "-o", page) for _ in range(2))
            floor, _ = min(run("-c", READ, source) for _ in range(2))
            kind = "JSON Lines" if name.endswith(".jsonl") else "Store"
            print(
                f"| {kind}, {source.stat().st_size / 1e6:.3g} MB | {count:,} | {seconds:.2f} "
                f"| {floor:.2f} | {memory:.0f} MB | {page.stat().st_size / 1e6:.2f} MB |"
            )


if __name__ == "__main__":
    main()
