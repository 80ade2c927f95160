"""Time `evopolicygym-session submit` from the agent's side, against `python -c pass`.

    python benchmarks/runs.py [--submissions N] [--trajectories]

Each submission is a new Program that plays one short CartPole Episode, in a confined Run.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

_WINDOW = 20
_POLICY = """\
class Left:  # version {}
    def act(self, observation):
        return 0


def make_policy(context):
    return Left()
"""


def _timed(*command: str) -> float:
    began = perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - began


def _be_the_agent(count: int) -> None:
    submits, floors = [], []
    for index in range(count):
        Path("program/policy.py").write_text(_POLICY.format(index))
        submits.append(
            _timed("evopolicygym-session", "submit", "program", "--episodes", f"{index}")
        )
        if not _WINDOW <= index < count - _WINDOW:
            floors.append(_timed(sys.executable, "-c", "pass"))
    print(json.dumps([submits, floors]))


def _measure(count: int, trajectories: bool) -> None:
    from evopolicygym.agents import Command
    from evopolicygym.catalog import load_benchmark
    from evopolicygym.program import Program
    from evopolicygym.run import RunConfig, start

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program").mkdir()
        (folder / "program/policy.py").write_text(_POLICY)
        stored = start(
            Program.from_directory(folder / "program"),
            load_benchmark("cartpole"),
            agent=Command([sys.executable, str(Path(__file__).resolve()), "--agent", f"{count}"]),
            record_to=folder / "run",
            config=RunConfig(episode_budget=count),
            trajectories=folder / "store.db" if trajectories else None,
        )
        assert len(stored.submissions) == count, stored.detail
        assert all(each.episodes[0].status == "completed" for each in stored.submissions)
        submits, floors = json.loads((stored.path / "agent/stdout.log").read_text())

    floor, early, late = median(floors), median(submits[:_WINDOW]), median(submits[-_WINDOW:])
    print("| | ms | x `python -c pass` |\n|---|---|---|")
    for label, seconds in (
        ("`python -c pass`", floor),
        ("The first `submit`", submits[0]),
        (f"The first {_WINDOW}, median", early),
        (f"The last {_WINDOW} of {count:,}, median", late),
    ):
        print(f"| {label} | {1000 * seconds:.1f} | {seconds / floor:.2f} |")
    print(f"\nThe last cost {late / early:.2f} times the first.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=1000)
    parser.add_argument("--trajectories", action="store_true", help="record the Episodes too")
    parser.add_argument("--agent", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.agent:
        _be_the_agent(arguments.agent)
    else:
        _measure(arguments.submissions, arguments.trajectories)
