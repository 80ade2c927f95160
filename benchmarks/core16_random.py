"""The uniform random policy beside the paper's: python benchmarks/core16_random.py [NAME...]

It takes about two minutes of CPU. The paper's scores seem to be means of 32 Episodes, so they have
an error of their own. The last column is the difference in units of the error of both means.
"""

from __future__ import annotations

import sys
from math import sqrt
from statistics import fmean, stdev

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.catalog import load_benchmark
from evopolicygym.statistics import mean_interval
from evopolicygym.suite import random_program

PAPERS_EPISODES = 32
PAPERS_FOUR_ROOMS_HORIZON = 100
# The score on the EvoPolicyGym leaderboard, and the Episodes that we can afford.
MEMBERS = {
    "acrobot": (-499.156, 128),
    "mountain_car_continuous": (-33.359, 64),
    "bipedal_walker": (-100.976, 64),
    "car_racing": (-29.627, 5),
    "reacher": (-43.772, 256),
    "half_cheetah": (-291.844, 64),
    "ant": (-34.602, 128),
    "pusher": (-147.462, 128),
    "doorkey": (0.0, 32),
    "keycorridor": (0.0, 64),
    "four_rooms": (0.042, 256),
    "obstructed_maze": (0.0, 64),
    "parking": (-47.448, 20),
    "roundabout": (7.188, 32),
    "fetch_push": (-46.031, 96),
    "fetch_pick_and_place": (-43.750, 96),
}


def row(label: str, scores: list[float], paper: float) -> str:
    mean, interval = fmean(scores), mean_interval(scores)
    error = stdev(scores) * sqrt(1 / len(scores) + 1 / PAPERS_EPISODES)
    _, low, high = interval or (mean, mean, mean)
    cells = (
        *(label, len(scores), f"{mean:.3f}"),
        f"{low:.3f} to {high:.3f}" if interval else "All equal",
        *(f"{paper:.3f}", "yes" if low <= paper <= high else "no"),
        f"{(paper - mean) / error:+.1f}" if error else "",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    print("| Member | Episodes | Ours | 95% interval | The paper | Inside | Errors apart |")
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or MEMBERS:
        paper, count = MEMBERS[name]
        benchmark = load_benchmark(name, {"size": 16} if name == "doorkey" else {})
        config = EvaluationConfig(split="test", seed=0, episodes=count)
        result = evaluate(random_program(), benchmark, config=config, replay=False)
        assert not any(each.failure for each in result.episodes)
        scores = [each.reward or 0.0 for each in result.episodes]
        print(row(f"`{name}`", scores, paper), flush=True)
        if name == "four_rooms":  # what the same walks would have earned under the paper's limit
            limit = PAPERS_FOUR_ROOMS_HORIZON
            steps = [each.steps for each in result.episodes]
            cut = [1 - 0.9 * taken / limit if taken <= limit else 0.0 for taken in steps]
            print(row(f"`{name}`, cut at {limit} steps", cut, paper), flush=True)


if __name__ == "__main__":
    main()
