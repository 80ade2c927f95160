"""The records that packages written for EvoPolicyGym 0.3 rely on."""

import copy
import dataclasses
import inspect
import pickle
import pprint
from types import MappingProxyType

import pytest

from evopolicygym import EvaluationConfig, EvaluationResult, artifacts, errors
from evopolicygym.authoring import (
    Artifact,
    BenchmarkFixture,
    BenchmarkSpec,
    ConformanceIssue,
    ConformanceReport,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    Step,
    Transition,
)
from evopolicygym.program import ProgramLimits
from evopolicygym.results import EpisodeSummary

DIGEST = "sha256:" + "0" * 64
GOING, DONE = Transition(0, Step(0, 1, False)), Transition(0, Step(0, 1, False, True))
FILE = Artifact("a/b", "text/plain", b"")

# Valid fields, in their order. tests/authoring/test_records.py has what they refuse.
RECORDS = {
    BenchmarkSpec: {
        "id": "a",
        "description": "b",
        "observation_space": None,
        "action_space": (1,),
        "metadata": MappingProxyType({"k": [1]}),
        "max_episode_steps": 1,
        "primary_metric": "c",
        "score_direction": "minimize",
        "environment_parameters": {"k": 1},
    },
    EpisodeSpec: {"environment_seed": 2**64 - 1, "scenario": None},
    Step: {"observation": 0, "reward": 1, "terminated": True, "truncated": False, "metrics": None},
    Transition: {"action": 0, "step": DONE.step},
    EpisodeRecord: {
        "episode": EpisodeSpec(0),
        "policy_seed": 0,
        "initial_observation": 0,
        "transitions": [GOING, DONE],
        "policy_failure": None,
    },
    Artifact: {"name": "a/..b", "media_type": "x", "content": b"", "retention": "bulk"},
    Feedback: {"score": 1, "content": None, "artifacts": [FILE]},
    EpisodeSummary: {"status": "completed", "reward": 1, "steps": 0, "failure": None},
    EvaluationResult: {
        "benchmark_id": "a",
        "environment_digest": DIGEST,
        "program_digest": DIGEST,
        "feedback": Feedback(0),
        "episodes": [],
    },
    EvaluationConfig: {
        "split": "validation",
        "episodes": None,
        "seed": None,
        "episode_timeout_seconds": 30,
    },
    ProgramLimits: {"max_files": 1000, "max_total_bytes": 2**30, "max_file_bytes": 2**30},
    BenchmarkFixture: {"episode": EpisodeSpec(0), "actions": [0]},
    ConformanceIssue: {"code": "any.code", "message": "b"},
    ConformanceReport: {"benchmark_id": "a", "issues": ()},
}


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.__name__)
def test_records_take_their_fields_in_order_and_are_frozen(record):
    fields = RECORDS[record]
    assert list(inspect.signature(record).parameters)[: len(fields)] == list(fields)
    if record is EvaluationConfig:
        with pytest.raises(TypeError):
            record(*fields.values())
    else:
        assert record(*fields.values()) == record(**fields)
    with pytest.raises(AttributeError):
        setattr(record(**fields), next(iter(fields)), None)


@pytest.mark.parametrize("kind", RECORDS, ids=lambda record: record.__name__)
def test_records_work_with_the_standard_librarys_tools(kind):
    record = kind(**RECORDS[kind])
    assert dataclasses.replace(record) == copy.deepcopy(record) == record
    assert pickle.loads(pickle.dumps(record)) == record
    assert list(dataclasses.asdict(record))[: len(RECORDS[kind])] == list(RECORDS[kind])
    assert pprint.pformat(record, width=10).startswith(f"{kind.__name__}(")


def test_replacing_a_field_checks_it():
    assert dataclasses.replace(EpisodeSpec(1, "kept"), environment_seed=2) == EpisodeSpec(2, "kept")
    with pytest.raises(ValueError, match="environment_seed"):
        dataclasses.replace(EpisodeSpec(1), environment_seed=-1)


def test_defaults_and_limits():
    for record in (EvaluationConfig, ProgramLimits):
        assert record() == record(**RECORDS[record])
    assert (FILE.retention, FILE.size, FILE.read_bytes()) == ("permanent", 0, b"")
    assert artifacts.ARTIFACT_MAX_BYTES == 2**24
    assert artifacts.FEEDBACK_MAX_ARTIFACTS == 1024
    assert artifacts.FEEDBACK_MAX_ARTIFACT_BYTES == 2**34


def test_numbers_are_stored_as_floats_and_iterables_as_tuples():
    record = EpisodeRecord(EpisodeSpec(0), 0, 0, iter([GOING, DONE]))
    assert repr((record.steps, record.total_reward, DONE.step.reward)) == "(2, 2.0, 1.0)"
    assert record.transitions == (GOING, DONE)
    assert BenchmarkFixture(EpisodeSpec(0), iter([1])).actions == (1,)


def test_the_errors_bases():
    for name in ("BenchmarkError", "EvaluationError", "AgentRunError", "AgentSkillError"):
        assert issubclass(getattr(errors, name), errors.EvoPolicyGymError)
    for name in ("ProgramSourceError", "ProgramLimitError", "ProgramChangedError"):
        assert issubclass(getattr(errors, name), errors.ProgramError)
    assert issubclass(errors.ProgramError, errors.EvoPolicyGymError)
    assert issubclass(errors.ProgramError, ValueError)
    assert issubclass(errors.AgentSkillError, ValueError)
