"""Each member of Core16 against a bare Gymnasium loop: python benchmarks/core16_speed.py [NAME...]

The bare loop makes an environment for each Episode, and is given its actions ready-made. Ours is a
confined evaluation on one worker, with every value validated and default Feedback but no replay.
Both play the same Episodes with the same actions, which the script checks. They take turns,
and the best round of each counts. So start-up is left out, except in CarRacing's only round.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Sequence
from itertools import cycle
from math import fsum
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import gymnasium
import numpy

from evopolicygym import EvaluationConfig, Program
from evopolicygym.catalog import load_benchmark
from evopolicygym.evaluation import Evaluator

_T = TypeVar("_T")
LEAST_SHARE, MOST_MICROSECONDS = 0.8, 25
POLICY = """\
from itertools import cycle

class Policy:
    actions = cycle({actions})

    def act(self, observation):
        return next(self.actions)

def make_policy(context):
    return Policy()
"""


class Member(NamedTuple):
    simulator: str
    episodes: int
    options: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    rounds: int = 3


MEMBERS = {
    "acrobot": Member("Acrobot-v1", 32),
    "mountain_car_continuous": Member("MountainCarContinuous-v0", 32),
    "bipedal_walker": Member("BipedalWalker-v3", 32),
    "car_racing": Member("CarRacing-v3", 1, rounds=1),
    "reacher": Member("Reacher-v5", 64),
    "half_cheetah": Member("HalfCheetah-v5", 16, rounds=2),
    "ant": Member("Ant-v5", 32),
    "pusher": Member("Pusher-v5", 64),
    "doorkey": Member("minigrid:MiniGrid-DoorKey-16x16-v0", 4),
    "keycorridor": Member("minigrid:MiniGrid-KeyCorridorS4R3-v0", 16),
    "four_rooms": Member("minigrid:MiniGrid-FourRooms-v0", 32, {"max_steps": 256}),
    "obstructed_maze": Member("minigrid:MiniGrid-ObstructedMaze-1Q-v1", 12),
    "parking": Member("highway_env:parking-v0", 2, rounds=2),
    "roundabout": Member("highway_env:roundabout-v1", 4, rounds=2),
    "fetch_push": Member("gymnasium_robotics:FetchPush-v4", 8, rounds=2),
    "fetch_pick_and_place": Member("gymnasium_robotics:FetchPickAndPlace-v4", 8, rounds=2),
}


def action_tables(name: str, member: Member) -> tuple[list[Any], list[Any]]:
    """Random actions as a Policy gives them, and as the simulator is to get them."""
    space = gymnasium.make(member.simulator, **member.options).action_space
    space.seed(0)
    drawn = [numpy.asarray(space.sample()) for _ in range(37)]
    plain = [action.tolist() for action in drawn]
    if name == "mountain_car_continuous":
        return [force for (force,) in plain], list(map(tuple, plain))
    return plain, plain if name == "bipedal_walker" or not space.shape else drawn


def bare_loop(member: Member, seeds: Sequence[int], actions: list[Any]) -> list[tuple[int, float]]:
    results = []
    for seed in seeds:
        env, rewards = gymnasium.make(member.simulator, **member.options), []
        env.reset(seed=seed)
        for action in cycle(actions):
            _, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            if terminated or truncated:
                break
        env.close()
        results.append((len(rewards), fsum(rewards)))
    return results


def timed(play: Callable[[], _T]) -> tuple[float, _T]:
    start = perf_counter()
    results = play()
    return perf_counter() - start, results


def measure(name: str, folder: Path) -> str:
    member = MEMBERS[name]
    benchmark = load_benchmark(name, {"size": 16} if name == "doorkey" else {})
    ours, theirs = action_tables(name, member)
    (folder / "policy.py").write_text(POLICY.format(actions=ours))
    program = Program.from_directory(folder)
    plan = benchmark.episodes("validation", seed=0, count=member.episodes)
    seeds = [episode.environment_seed for episode in plan]
    config = EvaluationConfig(split="validation", seed=0, episodes=member.episodes, workers=1)
    bare_times, our_times = [], []
    with Evaluator(benchmark, config=config) as evaluator:
        for _ in range(member.rounds):
            seconds, wanted = timed(lambda: bare_loop(member, seeds, theirs))
            bare_times.append(seconds)
            seconds, found = timed(
                lambda: [(each.steps, each.reward) for each in evaluator.evaluate(program).episodes]
            )
            our_times.append(seconds)
            assert found == wanted, (found, wanted)
    steps = sum(count for count, _ in wanted)
    bare, confined = (1e6 * min(times) / steps for times in (bare_times, our_times))
    is_met = bare / confined >= LEAST_SHARE or confined - bare <= MOST_MICROSECONDS
    cells = f"{bare:,.0f} | {confined:,.0f} | {bare / confined:.0%} | {confined - bare:+,.0f}"
    return f"| `{name}` | {member.episodes} | {cells} | {'yes' if is_met else 'no'} |"


def main() -> None:
    print("| Member | Episodes | Bare, µs a step | Ours | Speed | Difference | Met |")
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or MEMBERS:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(name, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
