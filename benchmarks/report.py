"""Time `evopolicygym report` beside only reading its source, and time opening the page in Chromium.

The Episodes are those of a noisy CartPole Policy that sometimes fails, repeated in ten policy
versions that share their tasks. Give a folder to keep the sources for the next time.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from time import perf_counter

import attrs
from playwright.sync_api import sync_playwright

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
    "1000.jsonl": 1_000,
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
    run(*COMMAND, "evaluate", "cartpole", folder / "noisy", "--episodes=200", "--record", played)
    with Store(played) as store:
        episodes = list(store)
    for name, count in SOURCES.items():
        copies = (
            attrs.evolve(
                each,
                trajectory_id=f"e{n}",
                task_id=f"t{n % (count // 10)}",
                policy_version=10 * n // count,
            )
            for n, each in zip(range(count), cycle(episodes))
        )
        with Store(stored := folder / f"{count}.sqlite", create=True) as store:
            store.add(copies)
        if name.endswith(".jsonl"):
            export_trajectories(stored, folder / name)


def seconds_to_open(page: Path) -> float:
    """Until the list is filled and the first Episode is shown."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(offline=True)
        start = perf_counter()
        tab.goto(page.as_uri())
        tab.wait_for_selector("body[data-ready]")
        return perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(*sys.argv[1:] or [scratch])
        if not (folder / "noisy").exists():
            make_sources(folder)
        rows = []
        for name, count in SOURCES.items():
            source, page = folder / name, Path(scratch, f"{name}.html")
            bare, _ = run(*COMMAND, "report", source, "-o", page, "--no-replay")
            seconds, memory = run(*COMMAND, "report", source, "-o", page)
            floor, _ = run("-c", READ, source)
            kind = "JSON Lines" if name.endswith(".jsonl") else "Store"
            rows.append(
                f"| {kind}, {source.stat().st_size / 1e6:.3g} MB | {count:,} | {seconds:.2f} | {bare:.2f} "
                f"| {floor:.2f} | {memory:.0f} MB | {page.stat().st_size / 1e6:.2f} MB "
                f"| {seconds_to_open(page):.2f} |"
            )
        print(
            "| Source | Episodes | Seconds | `--no-replay` | Only reading it | Memory | Page | Opens in |"
        )
        print("|---|---|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
