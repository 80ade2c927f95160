"""`compare` on real Policy processes."""

import json
import statistics
import sys

import pytest

from evopolicygym import EvaluationConfig
from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, Step
from evopolicygym.cli import main
from evopolicygym.comparison import compare
from tests.evaluation.support import program, source

GUESS = f"{__name__}:Guess"
POLICIES = {
    "one": "return 1",
    "copy": "return 1",
    "two": "return 2",
    "three": "return 3",
    "noisy": "return 1 + (-1) ** observation",
    "crashes": "return 1 / 0 if observation % 2 else 5",
}


class Guess:
    """The reward is the action plus a large share that depends on the Episode alone."""

    def __init__(self, direction="maximize", score="mean", penalty=-1000):
        self.spec = BenchmarkSpec("test/Guess/v1", "Guess.", "int", "int", {}, 1, score, direction)
        self.score, self.penalty = score, penalty

    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(seed + index) for index in range(count)]

    def make_environment(self, episode):
        return Round(episode.environment_seed)

    def feedback(self, episodes):
        if self.score == "picky":
            assert len({each.episode.environment_seed for each in episodes}) == len(episodes) > 1
        terms = [self.penalty if each.policy_failure else each.total_reward for each in episodes]
        return Feedback(
            statistics.mean(terms) if self.score == "mean" else statistics.median(terms)
        )


class Round:
    def __init__(self, seed):
        self.seed = seed

    def reset(self):
        return self.seed

    def step(self, action):
        return Step(0, action + self.seed**2, True)

    def close(self):
        pass


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name, act in POLICIES.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "policy.py").write_text(source(act))

    def run(words, benchmark=GUESS, status=0):
        assert main(["compare", benchmark, "--episodes=12", "--seed=0", *words.split()]) == status
        out, error = capfd.readouterr()
        return error if status else json.loads(out) if "--json" in words else out

    return run


def test_pairing_finds_what_the_scores_own_intervals_hide(command):
    found = command("one two --json")
    first, second = (each["interval"] for each in found["programs"])
    assert first[1] > second[0]
    assert (found["differences"][0]["difference"], found["differences"][0]["interval"]) == (1, None)
    assert "#2 - #1 has no interval: all 12 Episodes came out the same" in command("one two")
    assert (found["best"], found["method"]) == ("two", "paired_t")
    assert command("one two --param direction=minimize").endswith("one is better than two.\n")


def test_failed_episodes_count_as_the_benchmark_scores_them(command):
    found = command("one crashes --json")
    scores = [each["score"] for each in found["programs"]]
    (difference,) = found["differences"]
    assert difference["difference"] == pytest.approx(scores[1] - scores[0])
    assert (difference["verdict"], difference["wins"], difference["losses"]) == ("worse", 6, 6)
    assert (found["method"], found["programs"][1]["failures"]) == ("paired_t", 6)
    assert "ZeroDivisionError" in command("one crashes")


def test_it_says_when_it_cannot_tell(command):
    assert "Cannot tell with this many Episodes" in command("one noisy")
    assert "the same files" in command("one copy")
    assert "differ on only 3" in command("one two --episodes 3")
    assert command("one two --episodes 1 --json")["differences"][0]["interval"] is None


def test_among_many_the_best_must_beat_every_other(command):
    found = command("one three two --json")
    assert (found["best"], len(found["differences"])) == ("three", 3)
    found = command("one copy crashes --episodes 20 --json")
    assert (found["best"], found["contenders"]) == (None, ["one", "copy"])
    alone, among = (command(f"one noisy {more} --json")["differences"][0] for more in ("", "two"))
    assert among["interval"][1] > 1.2 * alone["interval"][1]


def test_a_score_that_is_no_mean_is_resampled(command):
    found = command("one three --param score=median --json")
    assert (found["method"], found["best"]) == ("paired_bootstrap", "three")
    assert found["differences"][0]["difference"] == 2
    low, high = found["programs"][0]["interval"]
    assert low < 31.5 - 10 < 31.5 + 10 < high
    assert command("one noisy --param score=median --json")["best"] is None


def test_a_feedback_that_refuses_other_samples_leaves_the_scores(command):
    found = command("one three --param score=picky --json")
    assert [each["score"] for each in found["programs"]] == [31.5, 33.5]
    assert (found["best"], found["differences"][0]["interval"]) == (None, None)


def test_the_baseline_of_a_benchmark_from_a_file(command):
    found = command("one baseline --json", "cartpole")
    assert (found["best"], found["differences"][0]["wins"]) == ("baseline", 12)


def test_each_program_gets_the_same_policy_seeds():
    act = "return self.context.policy_seed % 1000"
    programs = {"a": program(act), "b": program(act, top="DIFFERENT = True")}
    found = compare(programs, Guess(), config=EvaluationConfig(episodes=8, seed=0))
    assert found.differences[0].ties == 8


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("one", "two Programs or more"),
        ("one one", "one is given twice"),
        ("one missing", "no folder 'missing'"),
        ("one baseline", "no baseline_program"),
        ("one two --confidence 95", "between 0 and 1"),
    ],
)
def test_bad_input(command, words, message):
    assert message in command(words, status=2)
