"""The Corridor with one mistake in each class. `code` is the issue that the checker must report."""
# ruff: noqa: RUF012

import gzip
import itertools
import json
import random
import time

import attrs

from evopolicygym.authoring import Artifact, EpisodeSpec, Feedback, Step
from tests.authoring.corridor import DRAFT, Corridor, SchemaCorridor, Walk


class NoFeedback(Corridor):
    code = "benchmark.interface"
    feedback = None


class SpecIsADict(Corridor):
    code = "spec.invalid"
    spec = {"id": "corridor"}


class SpecRaises(Corridor):
    code = "spec.invalid"
    horizon = 0


class MisspeltSchema(Corridor):
    code = "spec.space"
    action_space = {"$schema": DRAFT, "type": "int"}


class ClockInSpec(Corridor):
    code = "spec.unstable"

    def metadata(self):
        return {"built": time.monotonic_ns()}


class PathInSpec(Corridor):
    code = "spec.leak"

    def metadata(self):
        return {"source": __file__}


class SeedsInSpec(Corridor):
    code = "spec.leak"

    def metadata(self):
        return {"example": self.seed("test", 0, 0)}


class LengthIgnored(Corridor):
    code = "parameters.mismatch"

    def __init__(self, length=5):
        super().__init__()


class IgnoresTheFloor(Corridor):
    """Found only when the checker is told what was passed: it cannot guess another floor."""

    def __init__(self, floor="stone"):
        super().__init__()

    @property
    def spec(self):
        return attrs.evolve(super().spec, environment_parameters={"floor": "stone"})


class PlansLazily(Corridor):
    code = "planning.error"

    def episodes(self, split, *, seed, count):
        return iter(super().episodes(split, seed=seed, count=count))


class PlansOneTooMany(Corridor):
    code = "planning.count"

    def episodes(self, split, *, seed, count):
        return super().episodes(split, seed=seed, count=count + 1)


class PlansByChance(Corridor):
    code = "planning.nondeterministic"

    def seed(self, split, seed, index):
        return random.getrandbits(64)


class PlansWithHash(Corridor):
    code = "planning.process_dependent"

    def seed(self, split, seed, index):
        return hash((split, seed, index)) % 2**64


class SaltedWhenBuilt(Corridor):
    code = "planning.process_dependent"

    def __init__(self):
        super().__init__()
        self.salt = random.getrandbits(32)

    def seed(self, split, seed, index):
        return super().seed(split, seed + self.salt, index)


class SplitsOverlap(Corridor):
    code = "planning.overlap"

    def seed(self, split, seed, index):
        return seed + index + len(split)


class AnySplit(Corridor):
    code = "planning.unknown_split"

    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(self.seed(split, seed, index)) for index in range(count)]


class PlansByPlaying(Corridor):
    code = "planning.opens_environment"

    def scenario(self, seed):
        return {"wind": Walk(EpisodeSpec(seed), 5, 5).reset()["position"]}


class CrashesAtTheWall(Corridor):
    code = "environment.replay"

    class environment(Walk):
        def step(self, action):
            if self.position == 0 and self.validate(action) == 0:
                return self.walls[0]
            return super().step(action)


class TestSplitCannotOpen(Corridor):
    code = "environment.replay"

    def make_environment(self, episode):
        if episode in self.episodes("test", seed=0, count=1):
            raise FileNotFoundError("held-out levels")
        return super().make_environment(episode)


class GymnasiumTuple(Corridor):
    code = "environment.replay"

    class environment(Walk):
        def step(self, action):
            step = super().step(action)
            return step.observation, step.reward, step.terminated, step.truncated, {}


class SetAsObservation(Corridor):
    code = "environment.replay"

    class environment(Walk):
        def reset(self):
            return {self.position}


class Unseeded(Corridor):
    code = "environment.nondeterministic"

    class environment(Walk):
        def observe(self):
            return {"position": self.position, "noise": random.random()}


class UnseededLate(SchemaCorridor):
    code = "environment.nondeterministic"

    class environment(Walk):
        def observe(self):
            return {"position": self.position, "noise": random.random() * (self.steps > 12)}


class Cached(Corridor):
    code = "environment.reused"
    walk = Walk(EpisodeSpec(0), 5, 20)

    def make_environment(self, episode):
        self.walk.__init__(episode, self.length, self.horizon)
        return self.walk


class SharedGenerator(Corridor):
    code = "environment.shared_state"

    class environment(Walk):
        shared = random.Random()

        def reset(self):
            self.shared.seed(self.random.random())
            self.random = self.shared
            return super().reset()


class NeverTruncates(Corridor):
    code = "environment.horizon"

    def make_environment(self, episode):
        return Walk(episode, self.length, self.horizon + 1)


class ClosesOnlyAfterReset(Corridor):
    code = "environment.close"

    class environment(Walk):
        def reset(self):
            self.window = []
            return super().reset()

        def close(self):
            self.window.clear()


class ClosesOnlyOnce(Corridor):
    code = "environment.close"

    class environment(Walk):
        def close(self):
            del self.random


class WalksThroughTheWall(SchemaCorridor):
    code = "observation.space"

    class environment(Walk):
        def step(self, action):
            self.position += 1 if self.validate(action) else -1
            self.steps += 1
            return Step(self.observe(), -1, self.position >= 5, self.steps >= self.horizon)


class ReturnsItsOwnState(Corridor):
    code = "observation.mutated"

    class environment(Walk):
        def observe(self):
            state = vars(self).setdefault("state", {})
            state.update(super().observe())
            return state


class Clipping(Walk):
    def validate(self, action):
        return super().validate(min(max(action, 0), 1) if type(action) is int else action)


class ClipsUnderASchema(SchemaCorridor):
    code = "action.accepted"
    environment = Clipping


class ClipsUnderProse(Corridor):
    code = "action.accepted"
    environment = Clipping


class IndexesWithTheAction(Corridor):
    code = "action.crash"

    class environment(Walk):
        def validate(self, action):
            return (0, 1)[action]


class ScoreIsAFloat(Corridor):
    code = "feedback.error"

    def feedback(self, records):
        return super().feedback(records).score


class NeedsALastStep(Corridor):
    code = "feedback.failed_episode"

    def content(self, records):
        return [record.transitions[-1].step.truncated for record in records]


class CountsItsCalls(Corridor):
    code = "feedback.nondeterministic"
    calls = itertools.count()

    def content(self, records):
        return {"call": next(self.calls)}


class HugeContent(Corridor):
    code = "feedback.unbounded"

    def content(self, records):
        return "x" * 5_000_000


class GrowingContent(SchemaCorridor):
    code = "feedback.unbounded"

    def content(self, records):
        return ["frame " * 2000 for _ in records]


class SeedInContent(Corridor):
    code = "feedback.seed_leak"

    def content(self, records):
        return f"The worst Episode had seed {records[0].episode.environment_seed}."


class SeedInACompressedArtifact(Corridor):
    code = "feedback.seed_leak"

    def artifacts(self, records):
        seeds = json.dumps([hex(record.episode.environment_seed) for record in records])
        return [Artifact("seeds.json.gz", "application/gzip", gzip.compress(seeds.encode()))]


class SmallSeedInAnArtifactName(Corridor):
    code = "feedback.seed_leak"

    def seed(self, split, seed, index):
        return 100 * len(split) + index

    def artifacts(self, records):
        return [Artifact(f"episode-{records[0].episode.environment_seed}.txt", "text/plain", b"")]


class ScenarioInContent(Corridor):
    code = "feedback.scenario_leak"

    def content(self, records):
        return [record.episode.scenario for record in records]


class SmallPartOfAScenario(Corridor):
    code = "feedback.scenario_leak"

    def content(self, records):
        return {"hint": records[0].episode.scenario["wind"]}


class SecretInAnArtifact(Corridor):
    code = "feedback.scenario_leak"

    def scenario(self, seed):
        return {"password": "correct horse battery"}

    def artifacts(self, records):
        text = f"try {records[0].episode.scenario['password']}"
        return [Artifact("hint.txt", "text/plain", text.encode())]


class PathInContent(Corridor):
    code = "feedback.path_leak"

    def content(self, records):
        return {"log": f"written by {__file__}"}


class FailureCostsNothing(Corridor):
    code = "scoring.failure_rewarded"
    failure_return = 0


class FailureIsPaid(Corridor):
    code = "scoring.failure_rewarded"
    failure_return = 1


class HangsOnALevel(SchemaCorridor):
    """Tested apart, with less patience."""

    class environment(Walk):
        def reset(self):
            while self.random.random() != 2:
                pass


class WrongDirection(SchemaCorridor):
    code = "scoring.failure_rewarded"

    def feedback(self, records):
        return Feedback(-super().feedback(records).score)
