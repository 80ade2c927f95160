"""Every command on a usual input and on ten times that: python benchmarks/commands.py

Shows start-up costs, and any time that grows faster than the input. Needs the distributions
and the extras that `make test` installs. An argument replaces the usual number of Episodes.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EPISODES = 48
GROUP = 4
FIELDS = 100
WINDOW = "--environment-version {version} --policy-version 0"
# Each runs on the files that those before it leave.
COMMANDS = {
    "`--help`": "evopolicygym --help",
    "`list`": "evopolicygym list",
    "`new`": "evopolicygym new maze",
    "`python -m codegen`, by fields": "codegen",
    "`python -m codegen --check`, by fields": "codegen --check",
    "`diff`, by fields": "evopolicygym diff benchmark.json edited.json",
    "`check`": "evopolicygym check acrobot",
    "`evaluate`": "evopolicygym evaluate acrobot --episodes {episodes}",
    "`evaluate --record`": "evopolicygym evaluate acrobot --episodes {episodes} --record a.db",
    "`evaluate --samples --record`": f"evopolicygym evaluate acrobot --episodes {{groups}} --samples {GROUP} --record g.db",
    "`suite`": "evopolicygym suite suite.json --episodes {episodes}",
    "`suite`, with its score kept": "evopolicygym suite suite.json --episodes {episodes}",
    "`compare`": "evopolicygym compare acrobot pump lazy --episodes {episodes}",
    "`trajectories list`": "evopolicygym trajectories list a.db",
    "`trajectories export`": "evopolicygym trajectories export a.db a.jsonl",
    "`trajectories export`, Parquet": "evopolicygym trajectories export a.db a.parquet",
    "`trajectories export`, Minari": "evopolicygym trajectories export a.db a-v0 --format minari",
    "`trajectories export`, sft": "evopolicygym trajectories export a.db a.sft.jsonl --split all --all",
    "`trajectories import`": "evopolicygym trajectories import a.jsonl b.db",
    "`trajectories returns`": "evopolicygym trajectories returns a.db --gamma 0.99 --json",
    "`trajectories admit`": f"evopolicygym trajectories admit a.db {WINDOW} --split all",
    "`trajectories claim`": f"evopolicygym trajectories claim b.db {WINDOW} --split all --update-id u --limit 32",
    "`trajectories advantages`": "evopolicygym trajectories advantages g.db --split all --json",
    "`trajectories judge`": "evopolicygym trajectories judge g.db rewards.jsonl --judge j",
    "`trajectories claim --group-size`": f"evopolicygym trajectories claim g.db {WINDOW} --split all --update-id u --limit 32 --group-size {GROUP}",
    "`trajectories replay`": "evopolicygym trajectories replay a.db",
    "`trajectories stage`": "evopolicygym trajectories stage --baseline a.db --candidate b.db",
    "`render`": "evopolicygym render a.db --last 20 -o a.gif",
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
    properties["sensor0"]["description"] = "The first sensor."
    (folder / "edited.json").write_text(json.dumps(texts | rules | spaces))
    (folder / "suite.json").write_text(json.dumps({"members": {"acrobot": {}}}))


def write_rewards(folder: Path) -> None:
    from evopolicygym.trajectory import read_summaries

    rewards = (
        {"trajectory_id": each.trajectory_id, "reward": number % GROUP}
        for number, each in enumerate(read_summaries(folder / "g.db"))
    )
    (folder / "rewards.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in rewards))


def measure(episodes: int, fields: int) -> list[float]:
    from acrobot import AcrobotBenchmark

    from evopolicygym.trajectory import environment_version

    version = environment_version(AcrobotBenchmark())
    values = {"episodes": episodes, "groups": max(episodes // GROUP, 1), "version": version}
    times = []
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), fields)
        for command in COMMANDS.values():
            if "rewards.jsonl" in command:
                write_rewards(Path(folder))
            start = time.perf_counter()
            words = [sys.executable, "-m", *command.format(**values).split()]
            subprocess.run(words, cwd=folder, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return times


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else EPISODES
    both = measure(size, FIELDS), measure(10 * size, 10 * FIELDS)
    print("| Command | Usual, s | Ten times, s | Ratio |\n|---|---|---|---|")
    for name, usual, large in zip(COMMANDS, *both, strict=True):
        print(f"| {name} | {usual:.2f} | {large:.2f} | {large / usual:.1f} |")
