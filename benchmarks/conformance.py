"""Time `evopolicygym check cartpole` beside Gymnasium's own checker, start-up included."""

import subprocess
import sys
from statistics import median
from time import perf_counter

CHECK_ENV = """
import gymnasium
from gymnasium.utils.env_checker import check_env
check_env(gymnasium.make("CartPole-v1").unwrapped, skip_render_check=True)
"""
COMMANDS = {
    "Gymnasium's check_env": ["-c", CHECK_ENV],
    "evopolicygym check cartpole": ["-m", "evopolicygym", "check", "cartpole"],
}


def seconds(arguments: list[str]) -> float:
    start = perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return perf_counter() - start


def main() -> None:
    times = {name: median(seconds(each) for _ in range(7)) for name, each in COMMANDS.items()}
    peer = next(iter(times.values()))
    print("| | Seconds | Ratio |\n|---|---|---|")
    for name, time in times.items():
        print(f"| {name} | {time:.2f} | {time / peer:.1f}x |")


if __name__ == "__main__":
    main()
