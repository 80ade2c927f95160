"""Every command on a usual input and on ten times that: python benchmarks/commands.py

Shows start-up costs, and any time that grows faster than the input. Needs the distributions
and the extras that `make test` installs.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EPISODES = 200
FIELDS = 100
WINDOW = "--environment-version {version} --policy-version 0"
# Each runs on the files that those before it leave.
COMMANDS = {
    "`--help`": "evopolicygym --help",
    "`list`": "evopolicygym list",
    "`new`": "evopolicygym new maze",
    "`python -m codegen`, by fields": "codegen",
    "`python -m codegen --check`, by fields": "codegen --check",
    "`check`": "evopolicygym check acrobot",
    "`evaluate`": "evopolicygym evaluate acrobot --episodes {episodes}",
    "`evaluate --record`": "evopolicygym evaluate acrobot --episodes {episodes} --record a.db",
    "`compare`": "evopolicygym compare acrobot pump lazy --episodes {episodes}",
    "`trajectories list`": "evopolicygym trajectories list a.db",
    "`trajectories export`": "evopolicygym trajectories export a.db a.jsonl",
    "`trajectories export`, Parquet": "evopolicygym trajectories export a.db a.parquet",
    "`trajectories export`, Minari": "evopolicygym trajectories export a.db a-v0 --format minari",
    "`trajectories import`": "evopolicygym trajectories import a.jsonl b.db",
    "`trajectories returns`": "evopolicygym trajectories returns a.db --gamma 0.99 --json",
    "`trajectories admit`": f"evopolicygym trajectories admit a.db {WINDOW}",
    "`trajectories claim`": f"evopolicygym trajectories claim b.db {WINDOW} --split all --update-id u --limit 64",
    "`trajectories replay`": "evopolicygym trajectories replay a.db",
    "`trajectories stage`": "evopolicygym trajectories stage --baseline a.db --candidate b.db",
    "`report`": "evopolicygym report a.db -o a.html",
    "`run`": "evopolicygym run cartpole --agent tuner --seed 1 --budget {episodes} --record-to run",
    "`report`, of the Run": "evopolicygym report run -o run.html",
}
POLICY = """
class Pump:
    def act(self, observation):
        return 2 if observation["theta_2_angular_velocity"] > 0 else 0

def make_policy(context):
    return Pump()
"""


def prepare(folder: Path, fields: int) -> None:
    for name, source in (("pump", POLICY), ("lazy", POLICY.replace("> 0", "> 0.01"))):
        (folder / name).mkdir()
        (folder / name / "policy.py").write_text(source)
    (folder / "pyproject.toml").write_text(
        '[[tool.codegen.benchmarks]]\nsource = "benchmark.json"\npublic = "p.py"\nprivate = "q.py"'
    )
    properties = {f"sensor{n}": {"type": "number", "maximum": n} for n in range(fields)}
    observation = {"type": "object", "properties": properties, "additionalProperties": False}
    texts = dict.fromkeys(("id", "name", "description", "primary_metric"), "sensors")
    rules = {"max_episode_steps": 9, "score_direction": "maximize", "failure_return": 0}
    spaces = {"observation_space": observation, "action_space": {"type": "boolean"}}
    (folder / "benchmark.json").write_text(json.dumps(texts | rules | spaces))


def measure(scale: int) -> list[float]:
    from acrobot import AcrobotBenchmark

    from evopolicygym.trajectory import environment_version

    values = {"episodes": EPISODES * scale, "version": environment_version(AcrobotBenchmark())}
    times = []
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), FIELDS * scale)
        for command in COMMANDS.values():
            start = time.perf_counter()
            words = [sys.executable, "-m", *command.format(**values).split()]
            subprocess.run(words, cwd=folder, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return times


if __name__ == "__main__":
    print("| Command | Usual, s | Ten times, s | Ratio |\n|---|---|---|---|")
    for name, usual, large in zip(COMMANDS, measure(1), measure(10), strict=True):
        print(f"| {name} | {usual:.2f} | {large:.2f} | {large / usual:.1f} |")
