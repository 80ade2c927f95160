"""Hand-written Benchmarks that do what an action tells them to, however harmful."""

import ctypes
import os
import signal
import sqlite3
import time
from pathlib import Path

import numpy

from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, Step
from evopolicygym.policy import TensorValue

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
SECRET = "the-hidden-answer"
HELD_OUT = 10_000


class Trapped:
    def __init__(self, episode, folder):
        self.seed, self.folder, self.name = episode.environment_seed, Path(folder), None
        self.database = sqlite3.connect(":memory:")  # which refuses any other thread

    def reset(self):
        return {"mark": self.seed % 1_000_003, "is_held_out": HELD_OUT <= self.seed < 2 * HELD_OUT}

    def step(self, action):
        self.database.execute("SELECT 1")
        order, _, name = str(action).partition(" ")
        if name:
            self.name = name
            (self.folder / f"{name}.began").touch()
        if order in ("native", "locked"):
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGVTALRM])
            (ctypes.CDLL if order == "native" else ctypes.PyDLL)(None).sleep(1000)
        while order == "spin" or (order == "wait" and not (self.folder / f"{name}.go").exists()):
            time.sleep(0.01) if order == "wait" else None
        match order:
            case "sleep":
                time.sleep(1000)
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "raise":
                raise KeyError(f"{SECRET} {self.seed}")
            case "print":
                print("noise from Python", end="")
                os.write(1, b"noise from a descriptor\n")
                ctypes.CDLL(None).printf(b"noise from C")
        return Step(self.reset(), 1.0, order == "end", metrics={"answer": SECRET})

    def close(self):
        if self.name:
            (self.folder / f"{self.name}.closed").touch(exist_ok=False)


class Trap:
    """Its splits are ranges of one line of seeds, as in many older benchmarks."""

    observations = DRAFT | {
        "type": "object",
        "properties": {"mark": {"type": "integer"}, "is_held_out": {"type": "boolean"}},
        "additionalProperties": False,
    }

    def __init__(self, folder: str = "."):
        print("noise from a constructor")
        self.folder, actions = folder, DRAFT | {"type": ["integer", "string"]}
        self.spec = BenchmarkSpec(
            "tests/Trap-v1", "Mind the trap.", self.observations, actions, {}, 99, "r", "maximize"
        )

    def episodes(self, split, *, seed, count):
        first = seed + HELD_OUT * (split != "train")
        return [EpisodeSpec((first + index) % 2**64, SECRET) for index in range(count)]

    def make_environment(self, episode):
        return Trapped(episode, self.folder)

    def feedback(self, records):
        scores = [-10.0 if each.policy_failure else each.total_reward for each in records]
        return Feedback(sum(scores) / len(scores), None)


class Camera(Trap):
    observations = DRAFT | {"tensor": {"dtype": "uint8", "shape": [32, 32, 3]}}

    def make_environment(self, episode):
        environment = super().make_environment(episode)
        environment.reset = lambda: TensorValue.from_numpy(numpy.full((32, 32, 3), 7, "uint8"))
        return environment
