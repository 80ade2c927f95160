"""The trajectory store against its peers, in one run: python benchmarks/trajectories.py [CASE...]

The cases are storage, returns, claims, groups, memory and long; the default is all. `claims` and
`groups` each fill a store of a million trajectories, which takes a few minutes and 1 GB, and `long`
takes 5 GB of disk. Needs the CartPole and LookupSubmit
distributions and the `minari` and `parquet` extras.
"""

from __future__ import annotations

import gc
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import attrs
import gymnasium
import minari
import numpy
from minari.data_collector import EpisodeBuffer

from evopolicygym.authoring import EpisodeRecord, EpisodeSpec, Transition
from evopolicygym.catalog import load_benchmark
from evopolicygym.trajectory import (
    Recorder,
    Store,
    Trajectory,
    Transitions,
    compute_batch_returns,
    rollout_actions,
    to_record,
)

ROUNDS = 5


def race(**contestants: Callable[[], object]) -> dict[str, float]:
    """Median milliseconds, with the contestants taking turns."""
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(ROUNDS):
        for name, work in contestants.items():
            start = time.perf_counter()
            work()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(each) for name, each in times.items()}


def cartpole_records(count: int, *, balance: bool) -> list[EpisodeRecord]:
    benchmark, records = load_benchmark("cartpole"), []
    for episode in benchmark.episodes("train", seed=0, count=count):
        environment = benchmark.make_environment(episode)
        first = state = environment.reset()
        transitions: list[Transition] = []
        while not (transitions and transitions[-1].step.done):
            action = int(not balance or numpy.dot([0.1, 0.5, 10, 2], numpy.array(state)) > 0)
            transitions.append(Transition(action, environment.step(action)))
            state = transitions[-1].step.observation
        records.append(EpisodeRecord(episode, 0, first, transitions))
    return records


def buffer_of(record: EpisodeRecord) -> EpisodeBuffer:
    steps = [transition.step for transition in record.transitions]
    observations = [record.initial_observation, *(step.observation for step in steps)]
    return EpisodeBuffer(
        observations=numpy.array(observations, numpy.float32),
        actions=numpy.array([transition.action for transition in record.transitions]),
        rewards=[step.reward for step in steps],
        terminations=[step.terminated for step in steps],
        truncations=[step.truncated for step in steps],
    )


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def storage_case(folder: Path, records: list[EpisodeRecord]) -> None:
    """Ours starts from EpisodeRecords, and scores, seals, admits and syncs. Minari gets arrays."""
    benchmark, simulator = load_benchmark("cartpole"), gymnasium.make("CartPole-v1")
    buffers = list(map(buffer_of, records))
    ours, theirs = folder / "ours", folder / "minari"
    os.environ["MINARI_DATASETS_PATH"] = str(theirs)
    gc.collect()
    gc.freeze()  # or both sides would pay for sweeping the inputs

    def write() -> None:
        shutil.rmtree(ours, ignore_errors=True)
        ours.mkdir()
        with Recorder(ours / "store.db", benchmark) as recorder:
            for record in records:
                recorder.on_record(record)

    def write_minari() -> None:
        shutil.rmtree(theirs, ignore_errors=True)
        with warnings.catch_warnings(action="ignore"):
            minari.create_dataset_from_buffers("cartpole-v0", buffers, env=simulator)

    def read() -> int:
        with Store(ours / "store.db") as store:
            return sum(len(each.transitions.column("observation")) for each in store)

    def read_objects() -> int:
        with Store(ours / "store.db") as store:
            return sum(len(list(each.transitions)) for each in store)

    def read_minari() -> int:
        return sum(len(episode.rewards) for episode in minari.load_dataset("cartpole-v0"))

    ms = race(write=write, write_minari=write_minari, read=read, read_minari=read_minari)
    ms |= race(objects=read_objects)
    steps = sum(record.steps for record in records)
    assert read() == read_minari() == steps
    print(f"{len(records):,} Episodes, {steps:,} steps")
    for job in ("write", "read"):
        peer = ms[f"{job}_minari"]
        print(f"  {job}: {ms[job]:.0f} ms, Minari {peer:.0f} ms: {peer / ms[job]:.1f}x")
    print(f"  read, with an object for each step: {ms['objects']:.0f} ms")
    size, peer = megabytes(ours), megabytes(theirs)
    print(f"  space: {size:.1f} MB, Minari {peer:.1f} MB: {size / peer:.2f} of it")


def storage(folder: Path) -> None:
    storage_case(folder, cartpole_records(200, balance=True))
    storage_case(folder, cartpole_records(2000, balance=False))


def sample() -> Trajectory:
    actions = ["lookup", "submit:4"]
    benchmark = load_benchmark("lookup_submit")
    return rollout_actions(benchmark, EpisodeSpec(0), actions, policy_version=0)


def plain_returns(episodes: list[list[float]], gamma: float) -> list[list[float]]:
    results = []
    for rewards in episodes:
        running, returns = 0.0, []
        for reward in reversed(rewards):
            running = reward + gamma * running
            returns.append(running)
        results.append(returns[::-1])
    return results


def returns_case(count: int, length: int) -> None:
    episodes = [[random.random() for _ in range(length)] for _ in range(count)]
    model = sample()
    batch = [
        attrs.evolve(model, transitions=Transitions(length, {"task": tuple(rewards)}))
        for rewards in episodes
    ]
    assert numpy.allclose(compute_batch_returns(batch, 0.99)[0], plain_returns(episodes, 0.99)[0])
    gc.collect()
    gc.freeze()
    ms = race(
        ours=lambda: compute_batch_returns(batch, 0.99), loop=lambda: plain_returns(episodes, 0.99)
    )
    print(
        f"returns, {count:,} x {length:,} steps: {ms['ours']:.1f} ms, "
        f"a plain loop {ms['loop']:.0f} ms: {ms['loop'] / ms['ours']:.1f}x"
    )


def returns(folder: Path) -> None:
    for count, length in ((1, 1_000_000), (2000, 500), (20_000, 50), (100_000, 10)):
        returns_case(count, length)


def copies(start: int, stop: int, policy_version: Callable[[int], int]) -> Iterator[Trajectory]:
    model = attrs.evolve(sample(), digest=None, environment_version="v1")
    for number in range(start, stop):
        yield attrs.evolve(
            model, trajectory_id=f"t{number:09}", policy_version=policy_version(number)
        )


def claims(folder: Path) -> None:
    """The store is mostly stale, over 100 policy versions, which a scan would have to pass."""
    with Store(folder / "claims.db", create=True) as store:
        for size in (1000, 10_000, 100_000, 1_000_000):
            store.add(copies(len(store), size - 640, lambda number: number % 100))
            store.add(copies(size - 640, size, lambda number: 100))
            times = []
            for update in range(10):
                start = time.perf_counter()
                claim = store.claim(
                    f"{size}-{update}", environment_version="v1", policy_version=100, limit=64
                )
                times.append(1000 * (time.perf_counter() - start))
                assert len(claim.trajectories) == 64
            print(f"a claim of 64 among {size:,}: {statistics.median(times):.1f} ms")


def grouped(start: int, stop: int, *, claimable: bool) -> Iterator[Trajectory]:
    """Groups of 8 or else, in turn, groups that are incomplete, all equal, and held out."""
    model = attrs.evolve(sample(), digest=None, environment_version="v1")
    for number in range(start, stop):
        kind = "claimable" if claimable else ("incomplete", "equal", "held out")[number // 8 % 3]
        yield attrs.evolve(
            model,
            trajectory_id=f"t{number:09}",
            task_id=f"{kind} {number // (4 if kind == 'incomplete' else 8)}",
            split="test" if kind == "held out" else "train",
            score=0.0 if kind == "equal" else float(number % 2),
        )


def groups(folder: Path) -> None:
    """All of one policy version, with the groups that can be claimed behind all the rest."""
    with Store(folder / "groups.db", create=True) as store:
        for size in (1000, 10_000, 100_000, 1_000_000):
            store.add(grouped(len(store), size - 640, claimable=False))
            store.add(grouped(size - 640, size, claimable=True))
            times = []
            for update in range(10):
                start = time.perf_counter()
                claim = store.claim(
                    f"{size}-{update}",
                    environment_version="v1",
                    policy_version=0,
                    limit=64,
                    group_size=8,
                    skip_equal=True,
                    reward="score",
                )
                times.append(1000 * (time.perf_counter() - start))
                assert len(claim.groups) == 8
            print(f"a claim of 8 groups of 8 among {size:,}: {statistics.median(times):.1f} ms")


# In a process of its own, since a child's peak starts from its parent's size.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def memory(folder: Path) -> None:
    for count in (10_000, 100_000):
        lines, store = folder / "in.jsonl", folder / f"{count}.db"
        with lines.open("w") as file:
            file.writelines(json.dumps(to_record(t)) + "\n" for t in copies(0, count, lambda _: 0))
        for words in (
            ("import", lines, store),
            ("export", store, folder / "out.jsonl"),
            ("export", store, folder / "out.parquet"),
        ):
            command = [sys.executable, "-m", "evopolicygym", "trajectories", *map(str, words)]
            start = time.perf_counter()
            peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *command])) / 1024
            seconds = time.perf_counter() - start
            print(f"{words[0]} {count:,} to {words[2].suffix}: {seconds:.1f} s, {peak:.0f} MB")


def long(folder: Path) -> None:
    """One Episode whose every observation is 100 KB of noise."""
    (policy := folder / "policy").mkdir()
    (policy / "policy.py").write_text(
        "class Policy:\n    def act(self, seen): return 0\ndef make_policy(_): return Policy()\n"
    )
    variables = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    for steps in (1000, 10_000):
        noise = f"tests.trajectory.noise:Noise --param size=100000 --param steps={steps}"
        for name, words in {
            "evaluate": f"evaluate {noise} policy --episodes 1",
            "evaluate --record": f"evaluate {noise} policy --episodes 1 --record {steps}.db",
            "replay": f"trajectories replay {steps}.db --benchmark {noise}",
            "export": f"trajectories export {steps}.db out.jsonl",
            "export, Parquet": f"trajectories export {steps}.db out.parquet",
        }.items():
            command = [sys.executable, "-c", PEAK, sys.executable, "-m", "evopolicygym"]
            peak = subprocess.check_output([*command, *words.split()], cwd=folder, env=variables)
            print(f"{name}, {steps:,} steps: {int(peak) / 1024:.0f} MB")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (storage, returns, claims, groups, memory, long)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or cases:
            cases[name](Path(scratch))
