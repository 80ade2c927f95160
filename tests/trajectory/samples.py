"""Records and Benchmarks that the trajectory tests share."""

import json
import subprocess
import sys

from lookup_submit import LookupSubmitBenchmark

from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, Step
from evopolicygym.policy import TensorValue
from evopolicygym.trajectory import Sample, environment_version, rollout, rollout_actions

SOLVE = ["lookup", "submit:4"]
VERSION = environment_version(LookupSubmitBenchmark())


def played(actions=SOLVE, *, policy_version=3, seed=0, split=None, **parameters):
    benchmark = LookupSubmitBenchmark(**parameters)
    return rollout_actions(
        benchmark, EpisodeSpec(seed), actions, policy_version=policy_version, split=split
    )


def with_tokens(*prompts):
    """A solved task whose two actions are the tokens [10, 11] and [12]."""
    turns = iter(
        [
            Sample("lookup", token_ids=[10, 11], logprobs=[-0.1, -0.2], prompt_token_ids=[1, 2]),
            Sample(
                "submit:4",
                token_ids=[12],
                logprobs=[-0.3],
                prompt_token_ids=prompts or [1, 2, 10, 11, 3, 4, 5],
                events=["retried after a rate limit"],
            ),
        ]
    )
    return rollout(LookupSubmitBenchmark(), EpisodeSpec(0), lambda _: next(turns), policy_version=3)


def plain(name="t", **changes):
    """A solved task as another producer writes it: states, and no digest or seed."""
    states = [
        {"step_index": index, "known_value": 4 if index else None, "done": index == 2}
        for index in range(3)
    ]
    transitions = [
        {
            "state_before": dict(states[index]),
            "action": SOLVE[index],
            "observation": ["value=4", "accepted"][index],
            "state_after": dict(states[index + 1]),
            "reward_components": {
                "task": float(index),
                "process": [0.2, 0.0][index],
                "safety": 0.0,
                "cost": 0.05,
            },
            "action_mask": 1,
            "terminated": index == 1,
            "truncated": False,
            "termination_reason": [None, "success"][index],
        }
        for index in range(2)
    ]
    return {
        "trajectory_id": name,
        "task_id": "task",
        "environment_version": "env-v1",
        "policy_version": 3,
        "reward_status": "completed",
        "lifecycle_state": "rewarded",
        "consumed_by": None,
        "transitions": transitions,
        **changes,
    }


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def command(*words, status=0, **options):
    done = subprocess.run(
        [sys.executable, "-m", "evopolicygym", *map(str, words)],
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


class Showcase:
    """A hand-written Benchmark that shows the given observations, and earns 1 for each step."""

    def __init__(self, *observations, space="prose"):
        self._observations = observations
        self.spec = BenchmarkSpec(
            "test/Showcase-v1", "Shows values.", space, "prose", {}, 100, "return", "minimize"
        )

    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(987654321 + index, "hidden-goal") for index in range(count)]

    def make_environment(self, episode):
        return _Showing(self._observations)

    def feedback(self, episodes):
        return Feedback(sum(each.total_reward for each in episodes) / len(episodes), None)

    def sample(self, action=0):
        episode = self.episodes("train", seed=0, count=1)[0]
        return rollout(self, episode, lambda _: Sample(action), policy_version=0)


class _Showing:
    def __init__(self, observations):
        self._left = list(observations)

    def reset(self):
        return self._left.pop(0)

    def step(self, action):
        return Step(self._left.pop(0), 1, not self._left, metrics={"note": "private-metric"})

    def close(self):
        pass


CARRIERS = [
    None,
    {"b": (1, 2.0, {"z": 1, "a": ()}), "a": [b"\0\xff", True], "$type": "tuple"},
    TensorValue("uint8", (2, 1), b"\1\2"),
    [*range(20), (1,)],
    [2**64 - 1, -(2**63), -0.0, "汉字\u2028\0"],
]
