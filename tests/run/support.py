"""A quick hand-written Benchmark, and agents that are scripts in real processes."""

import json
import sys
import textwrap
from pathlib import Path

from evopolicygym import Program
from evopolicygym.agents import Command
from evopolicygym.authoring import Artifact, BenchmarkSpec, EpisodeSpec, Feedback, Step
from evopolicygym.run import RunConfig, start

PRELUDE = '''\
import json, os, subprocess, sys, time
from pathlib import Path

def session(*words):
    """The result of a command, or its error with the exit status."""
    done = subprocess.run(["evopolicygym-session", *words], capture_output=True, text=True)
    reply = json.loads(done.stderr or done.stdout)
    return reply.get("result") or {**reply["error"], "exit": done.returncode}

def submit(action=None, episodes="0"):
    if action is not None:
        Path("program/policy.py").write_text(
            "class Say:\\n    def act(self, observation):\\n"
            f"        return {action}\\n\\ndef make_policy(context):\\n    return Say()\\n"
        )
    return session("submit", "program", "--episodes", episodes)

def tell(value):
    print(json.dumps(value))

def attempt(function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        return type(error).__name__
    return "allowed"

'''


class Echo:
    """One step, whose reward is the action. Held-out Episodes pay `-action` above 100."""

    def __init__(self, direction="maximize", broken_split=None, bulk=0, artifact="trace.bin"):
        self.played = []
        self._broken_split, self._bulk, self._artifact = broken_split, bulk, artifact
        self.spec = BenchmarkSpec(
            "test/Echo-v1", "Say a number.", None, None, {}, 1, "mean", direction, {"bulk": bulk}
        )

    def episodes(self, split, *, seed, count):
        if split not in ("train", "validation", "test"):
            raise ValueError(f"no split {split}")
        return [EpisodeSpec((seed + i) % 2**64, f"hidden-{split}") for i in range(count)]

    def make_environment(self, episode):
        if episode.scenario == f"hidden-{self._broken_split}":
            raise RuntimeError(f"cannot open seed {episode.environment_seed}")
        return _Environment(episode.scenario == "hidden-train")

    def feedback(self, episodes):
        self.played.append([(each.episode.environment_seed, each.policy_seed) for each in episodes])
        score = sum(each.total_reward for each in episodes) / len(episodes)
        artifacts = [
            Artifact("notes/summary.txt", "text/plain", b"kept"),
            Artifact(self._artifact, "application/octet-stream", bytes(self._bulk), "bulk"),
        ]
        return Feedback(score, {"pair": (1, b"x")}, artifacts)


class _Environment:
    def __init__(self, is_training):
        self._is_training = is_training

    def reset(self):
        return None

    def step(self, action):
        return Step(None, action if self._is_training or action <= 100 else -action, True)

    def close(self):
        pass


def program(folder, source="def make_policy(context):\n    raise NotImplementedError\n"):
    folder.mkdir()
    (folder / "policy.py").write_text(source)
    return Program.from_directory(folder)


def script(path, body):
    path.write_text(PRELUDE + textwrap.dedent(body))
    return path


def scripted(folder, body, **options):
    return Command([sys.executable, "-S", str(script(folder / "agent.py", body))], **options)


def play(folder, body, benchmark=None, *, options=None, **config):
    """A whole Run in `folder`/run. Gives its record, and what the agent told."""
    options = {"record_to": folder / "run", **(options or {})}
    if "agent" not in options:
        options["agent"] = scripted(folder, body)
    stored = start(
        program(folder / "initial"), benchmark or Echo(), config=RunConfig(**config), **options
    )
    return stored, told(stored.path)


def told(record):
    logs = Path(record, "agent")
    assert (logs / "stderr.log").read_text() == ""
    return [json.loads(line) for line in (logs / "stdout.log").read_text().splitlines()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
