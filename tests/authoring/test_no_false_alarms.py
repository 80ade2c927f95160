"""Correct Benchmarks pass, however unusual, and the report says what it could not check."""
# ruff: noqa: RUF012

import gzip
import itertools
import threading
import time
import zlib

import pytest

from evopolicygym.authoring import (
    Artifact,
    BenchmarkFixture,
    EpisodeSpec,
    InvalidAction,
    Step,
    check_benchmark,
    trace_artifact,
)
from evopolicygym.authoring._conformance import checker, findings
from evopolicygym.authoring.testing import assert_conforms
from evopolicygym.errors import BenchmarkError, InputError
from tests.authoring.broken_corridors import ClipsUnderProse, Unseeded
from tests.authoring.corridor import FIXTURES, Corridor, SchemaCorridor, Walk


class ProseThatLooksLikeASchema(Corridor):
    observation_space = {"type": "float", "maximum": -1}
    action_space = {"type": "integer", "minimum": 5}


class LegalityDependsOnState(SchemaCorridor):
    class environment(Walk):
        refused = False

        def validate(self, action):
            if self.refused:
                raise RuntimeError("the Episode has ended")
            self.refused = True
            if super().validate(action) == 0 and self.position == 0:
                raise InvalidAction
            self.refused = False
            return action


class ReadsABoolAsItsNumber(SchemaCorridor):
    class environment(Walk):
        def validate(self, action):
            if action not in (0, 1):
                raise InvalidAction
            return action


class PunishesNonsense(Corridor):
    class environment(Walk):
        def step(self, action):
            if action not in (0, 1):
                return Step(self.observe(), -1, terminated=True)
            return super().step(action)


class SmallSeedsShowByChance(Corridor):
    def seed(self, split, seed, index):
        return 20 * ["train", "validation", "test"].index(split) + index

    def content(self, records):
        return {"histogram": list(range(30)), "text": "7 of 8"}


class GoalIsObserved(Corridor):
    class environment(Walk):
        def __init__(self, episode, *rest):
            super().__init__(episode, *rest)
            self.goal = episode.scenario.get("goal")

        def observe(self):
            return {**super().observe(), "goal": self.goal}

    def scenario(self, seed):
        return {"goal": f"reach the door number {seed % 1000}"}

    def content(self, records):
        return [record.episode.scenario["goal"] for record in records]

    def artifacts(self, records):
        return [trace_artifact(records)]


class ScenarioNamesTheSplit(Corridor):
    def episodes(self, split, *, seed, count):
        plan = super().episodes(split, seed=seed, count=count)
        return [EpisodeSpec(each.environment_seed, {"scope": f"public_{split}"}) for each in plan]

    def content(self, records):
        return {"scope": records[0].episode.scenario["scope"]}


class StrictFeedback(Corridor):
    def feedback(self, records):
        assert type(records) is tuple and records
        for record in records:
            assert record.episode in self.episodes("train", seed=0, count=100)
            assert record.policy_failure or record.transitions[-1].step.done
        return super().feedback(records)


class ArchiveHoldsTheTime(Corridor):
    clock = itertools.count()

    def artifacts(self, records):
        return [Artifact("a.gz", "application/gzip", gzip.compress(b"a", mtime=next(self.clock)))]


class ListsItsArchive(ArchiveHoldsTheTime):
    def artifacts(self, records):
        [archive] = super().artifacts(records)
        return [archive, Artifact("sums.txt", "text/plain", b"%d" % zlib.crc32(archive.content))]


class SpeaksOfAnotherMachine(Corridor):
    def metadata(self):
        return {"task": "Write the answer to /tmp, as /tmp/no-such-answer.txt."}


class LargeButCappedContent(SchemaCorridor):
    def content(self, records):
        return ["frame " * 2000 for _ in records[:64]]


class FewCases(Corridor):
    def episodes(self, split, *, seed, count):
        if split == "train" or count > 2:
            raise ValueError("there are two cases, and none to train on")
        return super().episodes(split, seed=seed, count=count)


class HoldsALock(Corridor):
    def __init__(self, length=5):
        super().__init__(length)
        self.lock = threading.Lock()


class OneEmulatorAtATime(Corridor):
    class environment(Walk):
        running = set()

        def reset(self):
            if self.running:
                raise RuntimeError("cannot create two emulators in one process")
            self.running.add(self)
            return super().reset()

        def close(self):
            self.running.discard(self)


class KeepsAScorecard(Corridor):
    def __init__(self):
        super().__init__()
        self.scorecard = []

    def make_environment(self, episode):
        self.scorecard.append(episode)
        return super().make_environment(episode)

    def feedback(self, records):
        opened, self.scorecard = self.scorecard, []
        if opened != [record.episode for record in records]:
            raise ValueError("these are not the Episodes on the scorecard")
        return super().feedback(records)


class ClumsyPlayCrashLands(Corridor):
    """Failing costs more than any sensible play, but the fixtures' actions do worse still."""

    failure_return = -100

    class environment(Walk):
        def step(self, action):
            step = super().step(action)
            return Step(step.observation, -500 * step.done, step.terminated, step.truncated)


class ClumsyPlayLosesPoints(ClumsyPlayCrashLands):
    failure_return = 0


class Endless(Corridor):
    horizon = 10**9

    def make_environment(self, episode):
        return Walk(episode, 10**9, self.horizon)


@pytest.mark.parametrize(
    ("benchmark", "unchecked"),
    [
        (Corridor, "observation_space is prose"),
        (SchemaCorridor, None),
        (ProseThatLooksLikeASchema, "action_space is prose"),
        (LegalityDependsOnState, ""),
        (ReadsABoolAsItsNumber, None),
        (PunishesNonsense, ""),
        (SmallSeedsShowByChance, ""),
        (GoalIsObserved, ""),
        (ScenarioNamesTheSplit, ""),
        (StrictFeedback, ""),
        (ArchiveHoldsTheTime, ""),
        (ListsItsArchive, "Possibly feedback.nondeterministic"),
        (SpeaksOfAnotherMachine, ""),
        (LargeButCappedContent, None),
        (FewCases, "The split 'train': refused"),
        (OneEmulatorAtATime, "Possibly environment.shared_state: reset() raised"),
        (KeepsAScorecard, "Possibly feedback.error"),
        (ClumsyPlayCrashLands, "Possibly scoring.failure_rewarded: failing at once scores -100"),
        (ClumsyPlayLosesPoints, "Possibly scoring.failure_rewarded: failing at once scores 0"),
        (HoldsALock, "does not pickle"),
        (Endless, "no planned Episode was played to its end"),
    ],
)
def test_a_correct_benchmark_passes(benchmark, unchecked):
    report = assert_conforms(benchmark(), fixtures=FIXTURES)

    assert report.unchecked == () if unchecked is None else unchecked in " ".join(report.unchecked)


def test_prose_without_fixtures_is_checked_as_far_as_it_can_be():
    assert assert_conforms(Corridor(), fixtures=()).unchecked
    with pytest.raises(AssertionError, match="observation/noise differs between two replays"):
        assert_conforms(Unseeded(), fixtures=())
    with pytest.raises(AssertionError, match="took it for 1"):
        assert_conforms(ClipsUnderProse(), fixtures=())


def test_a_simulator_that_is_slow_to_open_is_opened_for_the_fixtures_alone():
    opened = []

    class Heavy(Corridor):
        def make_environment(self, episode):
            opened.append(episode)
            time.sleep(0.1)
            return super().make_environment(episode)

    report = check_benchmark(Heavy(), fixtures=FIXTURES, seconds=0.2)

    assert (report.issues, report.inconclusive, report.passed) == ((), True, False)
    assert opened == [FIXTURES[0].episode] * 2
    with pytest.raises(BenchmarkError, match="is inconclusive"):
        report.raise_for_errors()
    assert "Episodes of the split 'train': the check's 0.2 seconds" in " ".join(report.unchecked)


def test_a_simulator_with_slow_steps_is_cut_short():
    steps = []

    class Slow(Endless):
        def make_environment(self, episode):
            walk = super().make_environment(episode)
            walk.validate = lambda a: (steps.append(a), time.sleep(0.02), Walk.validate(walk, a))[2]
            return walk

    assert check_benchmark(Slow(), fixtures=FIXTURES, seconds=0.5).inconclusive
    assert len(steps) < 60


@pytest.mark.parametrize("base", [Corridor, SchemaCorridor])
@pytest.mark.parametrize(("failure", "codes"), [(-20, []), (5, ["scoring.failure_rewarded"])])
def test_a_verdict_needs_no_spare_time(monkeypatch, base, failure, codes):
    monkeypatch.setattr(findings, "_DEFAULT_SPARE_SECONDS", 0)

    class Slow(base):
        failure_return = failure

    report = check_benchmark(Slow(), fixtures=FIXTURES)

    assert ([issue.code for issue in report.issues], report.inconclusive) == (codes, False)
    assert not [note for note in report.unchecked if "seconds" in note or "played" in note]


def test_a_call_that_takes_far_too_long_ends_the_check(monkeypatch):
    monkeypatch.setattr(checker, "_TOO_SLOW_SECONDS", 0)

    class EncodesVideos(Corridor):
        def feedback(self, records):
            time.sleep(1000)

    report = check_benchmark(EncodesVideos(), fixtures=FIXTURES, seconds=1)

    assert (report.issues, report.inconclusive) == ((), True)
    assert "EncodesVideos.feedback() was still running" in " ".join(report.unchecked)


def test_a_benchmark_from_a_file_is_checked_in_full(vault):
    assert assert_conforms(vault.VaultBenchmark()).unchecked == ()
    assert assert_conforms(vault.FittedVaultBenchmark()).unchecked == ()


def test_the_files_fixtures_are_not_held_against_other_parameters(vault):
    [note] = assert_conforms(vault.VaultBenchmark(prize=3)).unchecked
    assert "default parameters" in note


def test_the_codes_of_0_3_keep_their_meaning():
    def codes(actions):
        fixtures = [BenchmarkFixture(EpisodeSpec(7), actions)]
        report = check_benchmark(Corridor(length=2), fixtures=fixtures, seconds=1e-9)
        return [issue.code for issue in report.issues]

    assert codes([5]) == ["environment.replay"]  # an InvalidAction
    assert codes([1, 1]) == ["environment.replay"]  # an action after the end
    assert check_benchmark(object(), fixtures=()).benchmark_id == "<invalid>"


def test_bad_arguments_are_the_callers_fault():
    with pytest.raises(TypeError, match="BenchmarkFixture"):
        check_benchmark(Corridor(), fixtures=[(7, [0])])
    for arguments in ({"seed": -1}, {"seconds": 0}, {"seconds": float("nan")}):
        with pytest.raises(InputError):
            check_benchmark(Corridor(), **arguments)
