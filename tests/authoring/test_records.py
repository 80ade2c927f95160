import pickle

import attrs
import numpy as np
import pytest

from evopolicygym import artifacts
from evopolicygym.authoring import (
    Artifact,
    BenchmarkFixture,
    BenchmarkSpec,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    InvalidAction,
    RewardParts,
    Step,
    Transition,
)
from evopolicygym.evaluation import EvaluationConfig
from evopolicygym.program import ProgramLimits
from evopolicygym.results import EpisodeSummary, EvaluationResult

DIGEST = "sha256:" + "0" * 64
EPISODE = EpisodeSpec(7)
RUNNING, DONE = Transition(0, Step(1, 0.5, False)), Transition(0, Step(1, 2, False, True))
SPEC = BenchmarkSpec("id", "text", None, None, {"a": [1]}, 5, "metric", "maximize", {"b": [2]})
FILE = Artifact("a/b.txt", "text/plain", b"abc")
RESULT = EvaluationResult("id", DIGEST, DIGEST, Feedback(1), [EpisodeSummary("completed", 1, 1)])


@pytest.mark.parametrize(
    ("record", "change", "error"),
    [
        (SPEC, {"id": ""}, ValueError),
        (SPEC, {"max_episode_steps": True}, ValueError),
        (SPEC, {"max_episode_steps": 5.0}, ValueError),
        (SPEC, {"score_direction": "up"}, ValueError),
        (SPEC, {"metadata": [("a", 1)]}, TypeError),
        (SPEC, {"environment_parameters": {1: 1}}, TypeError),
        (SPEC, {"action_space": {1, 2}}, TypeError),
        (EPISODE, {"environment_seed": -1}, ValueError),
        (EPISODE, {"environment_seed": 2**64}, ValueError),
        (EPISODE, {"scenario": float("nan")}, ValueError),
        (RUNNING.step, {"observation": np.float32(1)}, TypeError),
        (RUNNING.step, {"observation": [object()]}, TypeError),
        (RUNNING.step, {"metrics": {"a": 2**64}}, ValueError),
        (RUNNING.step, {"reward": True}, ValueError),
        (RUNNING.step, {"reward": np.True_}, ValueError),
        (RUNNING.step, {"reward": "1"}, ValueError),
        (RUNNING.step, {"reward": float("inf")}, ValueError),
        (RUNNING.step, {"reward": 10**400}, ValueError),
        (RUNNING.step, {"terminated": 1}, TypeError),
        (RUNNING.step, {"ending_reason": "early"}, ValueError),
        (RUNNING.step, {"reward_parts": RewardParts(task=1)}, ValueError),
        (RewardParts(), {"safety": -1}, ValueError),
        (RUNNING, {"step": (1, 0, False)}, TypeError),
        (EpisodeRecord(EPISODE, 0, None, []), {"episode": 7}, TypeError),
        (EpisodeRecord(EPISODE, 0, None, []), {"transitions": [RUNNING.step]}, TypeError),
        (EpisodeRecord(EPISODE, 0, None, []), {"transitions": [DONE, RUNNING]}, ValueError),
        (EpisodeRecord(EPISODE, 0, None, []), {"policy_failure": "bored"}, ValueError),
        (EpisodeRecord(EPISODE, 0, None, [DONE]), {"policy_failure": "timeout"}, ValueError),
        *[
            (FILE, {"name": name}, ValueError)
            for name in ("", "/a", "a/", "a//b", ".", "a/./b", "../a", "a/..", "a\\b", "a\0")
        ],
        (FILE, {"name": b"a"}, TypeError),
        (FILE, {"media_type": "a\nb"}, ValueError),
        (FILE, {"content": bytearray()}, TypeError),
        (FILE, {"retention": "short"}, ValueError),
        (Feedback(1), {"score": None}, TypeError),
        (Feedback(1), {"artifacts": [b""]}, TypeError),
        (Feedback(1), {"artifacts": [FILE, FILE]}, ValueError),
        (RESULT.episodes[0], {"reward": None}, ValueError),
        (RESULT.episodes[0], {"failure": "timeout"}, ValueError),
        (EpisodeSummary("policy_failed", None, 0, "timeout"), {"reward": 0}, ValueError),
        (EpisodeSummary("policy_failed", None, 0, "timeout"), {"failure": None}, ValueError),
        (RESULT, {"program_digest": DIGEST + "\n"}, ValueError),
        (RESULT, {"feedback": 1.0}, TypeError),
        (EvaluationConfig(), {"episode_timeout_seconds": 0}, ValueError),
        (EvaluationConfig(), {"workers": 0}, ValueError),
        (ProgramLimits(), {"max_total_bytes": 1, "max_file_bytes": 2}, ValueError),
        (BenchmarkFixture(EPISODE, [0]), {"rewards": [1, 1]}, ValueError),
        (BenchmarkFixture(EPISODE, [0], [1]), {"ending": "invalid_action"}, ValueError),
        (BenchmarkFixture(EPISODE, []), {"ending": "terminated"}, ValueError),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else type(value).__name__,
)
def test_a_broken_rule_is_refused(record, change, error):
    with pytest.raises(error):
        attrs.evolve(record, **change)


@pytest.mark.parametrize("name", ["...", ".hidden", "a..b/c.", "é/\n"])
def test_an_unusual_artifact_name_is_allowed(name):
    assert Artifact(name, "text/plain", b"").name == name


def test_the_artifact_limits_are_the_schemas():
    largest = Artifact("a", "b", bytes(artifacts.ARTIFACT_MAX_BYTES))
    files = [Artifact(str(n), "b", b"") for n in range(artifacts.FEEDBACK_MAX_ARTIFACTS)]

    assert Feedback(0, None, iter(files)).artifacts == tuple(files)
    with pytest.raises(ValueError, match="artifacts"):
        Feedback(0, None, [*files, largest])
    with pytest.raises(ValueError, match="content"):
        attrs.evolve(largest, content=largest.read_bytes() + b"!")


def test_values_are_copied_in_and_mappings_are_read_only():
    value = {"a": [1]}
    step = Step(value, 0, False, metrics=value)
    value["a"].append(2)
    SPEC.environment_parameters["b"].append(3)

    assert step.observation == step.metrics == {"a": [1]}
    assert SPEC.environment_parameters == {"b": [2]}
    with pytest.raises(TypeError):
        SPEC.metadata["c"] = 1
    with pytest.raises(AttributeError):
        step.reward = 1


def test_numpy_rewards_and_flags_become_pythons():
    step = Step(None, np.float32(0.5), np.False_, np.True_)

    assert (type(step.reward), type(step.terminated), step.truncated) == (float, bool, True)


def test_derived_members():
    record = EpisodeRecord(EPISODE, 0, None, iter([RUNNING, DONE]))
    parts = RewardParts(task=1, process=0.2, safety=0.5, cost=0.05)

    assert (record.steps, record.total_reward) == (2, 2.5)
    assert (RUNNING.step.done, DONE.step.done, FILE.size) == (False, True, 3)
    assert Step(None, 0.65, True, reward_parts=parts).reward_parts.total == pytest.approx(0.65)
    assert (str(InvalidAction()), InvalidAction("too far").reason) == ("", "too far")


@pytest.mark.parametrize(("reward", "total"), [(0.1, 1.0), (1e308, float("inf"))])
def test_a_return_is_rounded_once(reward, total):
    transitions = [Transition(0, Step(0, reward, False))] * 10

    assert EpisodeRecord(EPISODE, 0, None, transitions).total_reward == total


@pytest.mark.parametrize("record", [SPEC, RESULT, EpisodeRecord(EPISODE, 0, b"", [DONE]), FILE])
def test_records_pickle(record):
    assert pickle.loads(pickle.dumps(record)) == record
