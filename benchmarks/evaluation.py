"""Confined evaluation against its floors, in one run: python benchmarks/evaluation.py [CASE...]

The cases are long, short, command, payloads, nested and memory; the default is all. Ours is the
whole command, start-up included, with every value validated, default Feedback and a Policy that
imports NumPy. Needs the CartPole distribution.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy
from msgspec import msgpack
from numpy.typing import NDArray

ROUNDS = 3
BALANCE = "int(0.1 * o[0] + 0.5 * o[1] + 10 * o[2] + 2 * o[3] > 0)"
POLICY = """\
import numpy

class Policy:
    def act(self, o):
        return {action}

def make_policy(context):
    return Policy()
"""


class Measurement(NamedTuple):
    seconds: float
    steps: int
    peak_megabytes: float


def evaluate(benchmark: str, action: str, episodes: int, *options: object) -> Measurement:
    with tempfile.TemporaryDirectory() as program:
        Path(program, "policy.py").write_text(POLICY.format(action=action))
        words = ("evaluate", benchmark, program, "--json", "--episodes", episodes, *options)
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "evopolicygym", *map(str, words)],
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parent,
        ) as process:
            assert process.stdout
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
    results = json.loads(output)["episodes"]
    assert [each["status"] for each in results] == ["completed"] * episodes, results[:1]
    return Measurement(seconds, sum(each["steps"] for each in results), usage.ru_maxrss / 1024)


def python_seconds(source: str, runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", source], check=True)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def balance(o: list[float]) -> int:
    return int(0.1 * o[0] + 0.5 * o[1] + 10 * o[2] + 2 * o[3] > 0)


def bare_rate(episodes: int = 60) -> float:
    """Steps a second with the Policy inline: no process, no check, no record, no start-up."""
    environment, steps = gymnasium.make("CartPole-v1"), 0
    start = time.perf_counter()
    for seed in range(episodes):
        observation, done = environment.reset(seed=seed)[0], False
        while not done:
            observation, _, terminated, truncated, _ = environment.step(
                balance(observation.tolist())
            )
            done, steps = terminated or truncated, steps + 1
    return steps / (time.perf_counter() - start)


def vector_rate(count: int, steps: int = 5_000) -> float:
    vector = gymnasium.vector.AsyncVectorEnv([partial(gymnasium.make, "CartPole-v1")] * count)
    observations: NDArray[numpy.float32] = vector.reset(seed=0)[0]
    start = time.perf_counter()
    for _ in range(steps):
        observations = vector.step(numpy.array([balance(o) for o in observations.tolist()]))[0]
    seconds = time.perf_counter() - start
    vector.close()
    return count * steps / seconds


def step_rate(benchmark: str, action: str, episodes: int, workers: int) -> float:
    measured = evaluate(benchmark, action, episodes, "--workers", workers)
    return measured.steps / measured.seconds


def episode_rate(episodes: int, workers: int) -> float:
    return episodes / evaluate("cartpole", "0", episodes, "--workers", workers).seconds


def compare(title: str, rates: dict[str, Callable[[], float]]) -> None:
    """A table of median rates, and their ratios to the first. Rounds take turns, to share noise."""
    rounds = [[rate() for rate in rates.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print(f"\n| {title} | A second | Ratio |\n|---|---|---|")
    for name, median in zip(rates, medians, strict=True):
        print(f"| {name} | {median:,.0f} | {median / medians[0]:.3g} |", flush=True)


def long() -> None:
    compare(
        "Steps, in 300 long CartPole Episodes",
        {
            "Bare Gymnasium loop": bare_rate,
            "1 worker": partial(step_rate, "cartpole", BALANCE, 300, 1),
            "2 workers": partial(step_rate, "cartpole", BALANCE, 300, 2),
            "AsyncVectorEnv, 1 environment": partial(vector_rate, 1),
            "AsyncVectorEnv, 2 environments": partial(vector_rate, 2),
        },
    )


def short() -> None:
    compare(
        "Episodes, of 1,500 short ones",
        {
            "`python -c pass`": lambda: 1 / python_seconds("pass", 30),
            "1 worker": partial(episode_rate, 1_500, 1),
            "2 workers": partial(episode_rate, 1_500, 2),
        },
    )


def command() -> None:
    floor = python_seconds("import gymnasium", 9)
    ours = statistics.median(evaluate("cartpole", "0", 1).seconds for _ in range(9))
    print("\n| One command | Seconds | Ratio |\n|---|---|---|")
    print(f'| `python -c "import gymnasium"` | {floor:.2f} | 1 |')
    print(f"| `evaluate`, one Episode | {ours:.2f} | {ours / floor:.3g} |")


def payloads() -> None:
    compare(
        "Steps, on 1 worker",
        {
            "Bare Gymnasium loop": bare_rate,
            "Hand-written CartPole": partial(step_rate, "workloads:HandWritten", BALANCE, 150, 1),
            "96x96x3 tensors": partial(step_rate, "workloads:Images", "0", 200, 1),
            "10 KB nested observations": partial(step_rate, "workloads:Nested", "0", 50, 1),
        },
    )


def round_trip_rate(value: object, count: int = 5_000) -> float:
    start = time.perf_counter()
    for _ in range(count):
        msgpack.decode(msgpack.encode(value))
    return count / (time.perf_counter() - start)


def marginal_step_rate(benchmark: str, few: int, many: int) -> float:
    """Steps a second without start-up, from the difference between two evaluations."""
    first, second = (evaluate(benchmark, "0", count, "--workers", 1) for count in (few, many))
    return (second.steps - first.steps) / (second.seconds - first.seconds)


def nested() -> None:
    from workloads import Nested

    observation = Nested().create_environment(0, None).reset()
    compare(
        "10 KB nested observations",
        {
            "A whole step, without start-up": partial(
                marginal_step_rate, "workloads:Nested", 8, 48
            ),
            "Its MessagePack round trip": partial(round_trip_rate, observation),
        },
    )


def memory() -> None:
    print("\n| Peak memory of the largest process | MB | Ten times the Episodes | Ratio |")
    print("|---|---|---|---|")
    for name, benchmark, action, episodes in (
        ("30 long CartPole Episodes", "cartpole", BALANCE, 30),
        ("1,500 short CartPole Episodes", "cartpole", "0", 1_500),
        ("80 Episodes of 200 images", "workloads:Images", "0", 80),
    ):
        few, many = (
            evaluate(benchmark, action, n).peak_megabytes for n in (episodes, 10 * episodes)
        )
        print(f"| {name} | {few:.0f} | {many:.0f} | {many / few:.2f} |", flush=True)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (long, short, command, payloads, nested, memory)}
    for chosen in sys.argv[1:] or cases:
        cases[chosen]()
