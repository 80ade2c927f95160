"""How the files in `data/` were made: `python make.py`, in an empty folder, at commit 9940eef.

They stand for what users have stored, so they are never made again. A later release adds its own.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

from cartpole import CartPoleBenchmark, baseline_program
from lookup_submit import LookupSubmitBenchmark

from evopolicygym import run
from evopolicygym.agents.tuner import TUNER
from evopolicygym.trajectory import Sample, Store, environment_version, rollout, rollout_actions

DATA = Path("data")
POLICY = """\
class Policy:
    actions = {}

    def act(self, observation):
        return self.actions.pop(0)


def make_policy(context):
    return Policy()
"""
printed = {}


def command(name, words):
    line = [sys.executable, "-m", "evopolicygym", *words.split(), "--json"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    printed[name] = {"command": words, "stdout": done.stdout}


def program(name, actions):
    Path(name).mkdir()
    Path(name, "policy.py").write_text(POLICY.format(actions))


def conversation(forgets):
    context = []

    def act(observation):
        if forgets:
            context.clear()
        context.extend(observation.encode())
        prompt = list(context)
        action = "lookup" if observation == "ready" else observation.replace("value=", "submit:")
        tokens = list(action.encode())
        context.extend(tokens)
        return Sample(
            action,
            token_ids=tokens,
            logprobs=[-0.125] * len(tokens),
            prompt_token_ids=prompt,
            events=[{"retry": 1}] if forgets else [],
        )

    return act


def make_store():
    record = "--seed 1 --record store.db"
    program("crashes", [0, 1])
    program("refused", [1, 7])
    command("evaluate", f"evaluate lookup_submit --split train --episodes 3 {record}")
    command("evaluate tensors", f"evaluate doorkey --split train {record}")
    command("evaluate exception", f"evaluate cartpole crashes --split test {record}")
    command("evaluate invalid_action", f"evaluate cartpole refused {record}")
    benchmark = LookupSubmitBenchmark(random_value=True)
    episodes = benchmark.episodes("train", seed=0, count=3)
    with Store("store.db") as store:
        for index, episode in enumerate(episodes):
            store.add([rollout(benchmark, episode, conversation(index == 1), policy_version=3)])
        for actions in (["lookup"], ["lookup", 5], ["submit:wrong"]):
            store.add([rollout_actions(benchmark, episodes[0], actions, policy_version=3)])
    window = f"--environment-version {environment_version(benchmark)} --policy-version 3"
    command("claim", f"trajectories claim store.db --update-id first --limit 2 {window}")
    command("admit", f"trajectories admit store.db {window}")
    for name in ("list", "returns", "replay"):
        command(f"trajectories {name}", f"trajectories {name} store.db")
    for name in ("export.jsonl", "export.parquet", "export.trl.jsonl", "export.atif.jsonl"):
        command(name, f"trajectories export store.db {name}")
        (DATA / name).write_bytes(Path(name).read_bytes())
    command("import", "trajectories import export.jsonl copy.db")
    command("stage", "trajectories stage --baseline store.db --candidate copy.db")
    command("report store", "report store.db -o store.html")
    (DATA / "store.db").write_bytes(Path("store.db").read_bytes())


class Killer:
    def on_event(self, event):
        if event.name == "submission_started" and run.read_run("killed-run").submissions:
            os.kill(os.getpid(), signal.SIGKILL)


def make_runs():
    sizes = "--budget 10 --validation-episodes 2 --assessment-episodes 3"
    command("run", f"run cartpole --agent tuner --record-to run --seed 7 {sizes}")
    command("report run", "report run -o run.html")
    if not (host := os.fork()):
        config = run.RunConfig(
            episode_budget=10,
            seed=7,
            validation=run.ValidationConfig(episodes_per_candidate=2, max_candidates=3),
            assessment=run.AssessmentConfig(episodes=3),
        )
        options = {"agent": TUNER, "record_to": "killed-run", "observer": Killer()}
        run.start(baseline_program(), CartPoleBenchmark(), config=config, **options)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(host, 0)[1]) == -signal.SIGKILL
    for name in ("bin", "packages"):  # these point into the installation
        shutil.rmtree(f"killed-run/control/{name}")
    for name in ("run", "killed-run"):
        with tarfile.open(DATA / f"{name}.tar.gz", "w:gz") as archive:
            archive.add(name)


if __name__ == "__main__":
    DATA.mkdir()
    make_store()
    make_runs()
    command("list", "list")
    command("check", "check lookup_submit")
    command("compare", "compare cartpole baseline crashes --seed 1 --episodes 3")
    (DATA / "printed.json").write_text(json.dumps(printed, indent=1) + "\n")
