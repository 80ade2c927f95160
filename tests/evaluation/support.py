"""A hand-written Benchmark that tests bend, and Programs from a few lines of source."""

import os
import tempfile
import textwrap
import time
from pathlib import Path

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, InvalidAction, Step

FIRST_SEED = 987_654_321_000
ROOT = Path(__file__).parents[2]


class Echo:
    """Accepts any action but "illegal", for `steps` steps. Its Feedback lists the actions.

    A hook runs before the call of its name, with the Episode's index; a result replaces the call's.
    """

    def __init__(self, steps=1, observation=0, action_space="anything", **hooks):
        self.steps, self.observation, self.hooks = steps, observation, hooks
        self.closed = []
        self.spec = BenchmarkSpec(
            "test/Echo/v1",
            "Echoes.",
            "anything",
            action_space,
            {"b": (1,), "a": b"x"},
            steps,
            "mean_return",
            "maximize",
            {"steps": steps},
        )

    def episodes(self, split, *, seed, count):
        if split != "validation":
            raise ValueError("the only split is validation")
        return [EpisodeSpec(FIRST_SEED + index, "hidden-scenario") for index in range(count)]

    def make_environment(self, episode):
        return EchoEnvironment(self, episode.environment_seed - FIRST_SEED)

    def feedback(self, episodes):
        actions = [[each.action for each in record.transitions] for record in episodes]
        return Feedback(sum(record.total_reward for record in episodes) / len(episodes), actions)


class EchoEnvironment:
    def __init__(self, benchmark, index):
        self.benchmark, self.index, self.taken = benchmark, index, 0
        self.hook("make")

    def hook(self, name):
        return self.benchmark.hooks.get(name, lambda index: None)(self.index)

    def reset(self):
        replaced = self.hook("reset")
        return self.benchmark.observation if replaced is None else replaced

    def step(self, action):
        if action == "illegal":
            raise InvalidAction("that move is not allowed")
        self.taken += 1
        done = self.taken == self.benchmark.steps
        return self.hook("step") or Step(self.benchmark.observation, 1.0, done)

    def close(self):
        self.benchmark.closed.append(self.index)
        self.hook("close")


def source(act, top=""):
    """policy.py, with `act` as the body of act(self, observation), from line 3 on."""
    body = textwrap.indent(textwrap.dedent(act).strip(), " " * 8)
    return (
        f"class Policy:\n    def act(self, observation):\n{body}\n"
        "def make_policy(context):\n"
        "    policy = Policy()\n    policy.context = context\n    return policy\n"
        f"import os, sys, time\n{textwrap.dedent(top)}\n"
    )


def program_of(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        return Program.from_directory(folder)


def program(act="return 0", top=""):
    return program_of({"policy.py": source(act, top)})


def run(act="return 0", top="", benchmark=None, execution=None, timeout=20, **config):
    return evaluate(
        act if isinstance(act, Program) else program(act, top),
        benchmark or Echo(),
        execution=execution,
        config=EvaluationConfig(episode_timeout_seconds=timeout, **config),
    )


def answer(*arguments, **keywords):
    """The first action of an Episode that must complete."""
    result = run(*arguments, **keywords)
    assert result.episodes[0].status == "completed", result.episodes[0].detail
    return result.feedback.content[0][0]


def failure(*arguments, **keywords):
    """The summary of the first Episode, which must fail."""
    summary = run(*arguments, **keywords).episodes[0]
    assert (summary.status, summary.reward) == ("policy_failed", None)
    return summary


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            children = [int(child) for child in listing.read_text().split()]
        except OSError:
            continue
        for child in children:
            found += [child, *descendants(child)]
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except OSError:
        return False


def with_tests_importable(**variables):
    search_path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": search_path, **variables}
