"""How fast Balatro runs and how well its Programs play: python benchmarks/balatro_play.py [CASE...]

The cases are speed and strength; the default is both. Needs the Balatro distribution.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from balatro import BalatroBenchmark, baseline_program
from evaluation import bare_rate, compare

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring import EpisodeRecord

PLANNER = Path(__file__).parents[1] / "environments/cards/balatro/programs/planner"
GAMES = 200


def recorded(program: Program, episodes: int) -> list[EpisodeRecord]:
    records: list[EpisodeRecord] = []
    config = EvaluationConfig(split="test", episodes=episodes, workers=1)
    evaluate(program, BalatroBenchmark(), config=config, on_record=records.append)
    return records


REPLAY = """\
import json, sys, time
from balatro import BalatroBenchmark
from evopolicygym.authoring import EpisodeSpec

games, benchmark, start = json.load(sys.stdin), BalatroBenchmark(), time.perf_counter()
for seed, actions in games:
    environment = benchmark.make_environment(EpisodeSpec(seed))
    environment.reset()
    for action in actions:
        environment.step(action)
print(sum(len(actions) for _, actions in games) / (time.perf_counter() - start))
"""


def environment_rate(records: list[EpisodeRecord]) -> float:
    """Replay in a new process, so that no cache of the engine has seen these games."""
    games = [(r.episode.environment_seed, [t.action for t in r.transitions]) for r in records]
    command = [sys.executable, "-c", REPLAY]
    return float(subprocess.check_output(command, input=json.dumps(games), text=True))


def command_output(*words: object) -> str:
    command = ("evopolicygym", "evaluate", "balatro", *words, "--split", "test", "--json")
    return subprocess.check_output([sys.executable, "-m", *map(str, command)], text=True)


def command_rate(episodes: int) -> float:
    start = time.perf_counter()
    result = json.loads(command_output("--episodes", episodes, "--workers", 1))
    steps: int = sum(episode["steps"] for episode in result["episodes"])
    return steps / (time.perf_counter() - start)


def speed() -> None:
    short, long = recorded(baseline_program(), GAMES), recorded(Program.from_directory(PLANNER), 20)
    compare(
        "Steps, every value checked",
        {
            "Bare CartPole loop": bare_rate,
            "Environment alone, the baseline's games": partial(environment_rate, short),
            "Environment alone, the planner's games": partial(environment_rate, long),
            "`evaluate`, the baseline, 1 worker, start-up included": partial(command_rate, GAMES),
        },
    )


def strength() -> None:
    print(f"\n| {GAMES} test games | Blinds cleared | Wins | Score |\n|---|---|---|---|")
    for name, program in (("Baseline", ()), ("Planner", (PLANNER,))):
        content = json.loads(command_output(*program, "--episodes", GAMES))["content"]
        assert not content["policy_failures"]
        blinds, wins, score = map(content.get, ("mean_blinds_cleared", "wins", "mean_run_score"))
        print(f"| {name} | {blinds:.2f} | {wins} | {score:.2f} |", flush=True)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (speed, strength)}
    for chosen in sys.argv[1:] or cases:
        cases[chosen]()
