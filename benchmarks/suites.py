"""Time `suite` and `render` at a usual size and at ten times that: python benchmarks/suites.py

A suite stands beside the same evaluations in one bare process, and a film beside a bare Gymnasium
loop that draws the same steps and saves them with Pillow. Start-up is included.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = ["-m", "evopolicygym"]
EPISODES = 5
EVALUATE = f"""
import sys
from cartpole import CartPoleBenchmark, baseline_program
from evopolicygym import EvaluationConfig, evaluate
config = EvaluationConfig(split="test", episodes={EPISODES})
for _ in range(int(sys.argv[1])):
    evaluate(baseline_program(), CartPoleBenchmark(), config=config, replay=False)
"""
FILM = """
import sys, gymnasium
from PIL import Image
env = gymnasium.make("CartPole-v1", render_mode="rgb_array")
seen, _ = env.reset(seed=0)
frames = [Image.fromarray(env.render())]
for _ in range(int(sys.argv[1])):
    seen, *_ = env.step(int(seen[2] + 0.5 * seen[3] > 0))
    frames.append(Image.fromarray(env.render()))
frames[0].save("bare.gif", save_all=True, append_images=frames[1:], duration=40, loop=0)
"""


def run(*arguments: object) -> tuple[float, float]:
    """The CPU-seconds, those of its children included, and the peak memory in megabytes."""
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def row(name: str, ours: tuple[float, float], bare: tuple[float, float] | None = None) -> None:
    beside = f"{bare[0]:.2f} | {bare[1]:.0f}" if bare else " | "
    print(f"| {name} | {ours[0]:.2f} | {ours[1]:.0f} | {beside} |", flush=True)


def main() -> None:
    print("| Job | CPU, s | MB | Bare: CPU, s | Bare: MB |\n|---|---|---|---|---|")
    for count in (3, 30):
        members = {f"m{number}": {"benchmark": "cartpole"} for number in range(count)}
        suite = {"episodes": EPISODES, "anchors": {"zero": 0, "one": 500}, "members": members}
        Path(file := f"{count}.json").write_text(json.dumps(suite))
        row(f"`suite`, {count} members", run(*COMMAND, "suite", file), run("-c", EVALUATE, count))
        row("Again, all kept, with its page", run(*COMMAND, "suite", file, "--page", "p.html"))
    run(*COMMAND, "evaluate", "cartpole", "--seed", 0, "--episodes", 3, "--record", "s.db")
    for steps in (50, 500):
        render = [*COMMAND, "render", "s.db", "--episode", "best", "--last", steps, "-o"]
        row(f"`render`, {steps} steps, GIF", run(*render, "a.gif"), run("-c", FILM, steps))
        row(f"`render`, {steps} steps, MP4", run(*render, "a.mp4"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
        main()
