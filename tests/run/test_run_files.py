"""What a Run stores and says fits the published schemas, and reads back as it was written."""

import json
import tarfile
from pathlib import Path

import pytest

from evopolicygym._records import BenchmarkSpec, run_files, session
from evopolicygym._records.converter import from_json, to_json
from evopolicygym.errors import RunSetupError
from evopolicygym.run import (
    AssessmentConfig,
    RunEvent,
    RunResult,
    ValidationConfig,
    read_run,
)
from tests.run.support import Echo, play
from tests.schema_validation import validate

RELEASED = Path(__file__).parents[1] / "released/data/run.tar.gz"
FILES = "records/run_files.schema.json#/$defs/"
KINDS = {
    "start.json": (run_files.RunStart, FILES + "RunStart"),
    "ledger.jsonl": (run_files.LedgerEntry, FILES + "LedgerEntry"),
    "events.jsonl": (RunEvent, "records/run_results.schema.json#/$defs/RunEvent"),
    "run.json": (run_files.RunSummary, FILES + "RunSummary"),
    "agent/invocation.json": (run_files.InvocationFile, FILES + "InvocationFile"),
    "feedback.json": (run_files.FeedbackFile, FILES + "FeedbackFile"),
    "availability.json": (run_files.AvailabilityFile, FILES + "AvailabilityFile"),
    "scores.json": (run_files.ScoresFile, FILES + "ScoresFile"),
    "validation/report.json": (run_files.ValidationReport, FILES + "ValidationReport"),
    "assessment/report.json": (run_files.AssessmentReport, FILES + "AssessmentReport"),
    "latest.json": (run_files.LatestFile, FILES + "LatestFile"),
    "retention.json": (run_files.RetentionFile, FILES + "RetentionFile"),
    "spec.json": (BenchmarkSpec, "records/spec.schema.json"),
}
AGENT = """
def reply(*words):
    done = subprocess.run(["evopolicygym-session", *words], capture_output=True, text=True)
    print(done.stdout or done.stderr, end="")

submit(3, "1,4")
submit("1 / 0")
reply("submit", "program", "--episodes", "2")
reply("submit", "program", "--episodes", "99999")
reply("status")
reply("finish", "submission-000001", "submission-000002")
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A Run with a failing Policy, a refusal, evicted Artifacts and values that JSON lacks."""
    return play(
        tmp_path_factory.mktemp("played"),
        AGENT,
        Echo(bulk=100),
        options={"notes": {"$type": (b"x", 1.5)}},
        bulk_feedback_retention_bytes=250,
        validation=ValidationConfig(episodes_per_candidate=2),
        assessment=AssessmentConfig(episodes=2),
    )


def unpack_released(folder):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(folder, filter="tar")
    return folder / "run"


@pytest.mark.parametrize("age", ["new", "released"])
def test_every_file_fits_its_schema_and_is_written_again_the_same(age, played, tmp_path):
    root, seen = played[0].path if age == "new" else unpack_released(tmp_path), set()
    for path in root.rglob("*.json*"):
        if "artifacts" in path.relative_to(root).parts:
            continue
        (name,) = filter(path.match, KINDS)
        seen.add(name)
        kind, schema = KINDS[name]
        text = path.read_text()
        for document in map(json.loads, text.splitlines() if name.endswith("l") else [text]):
            validate(document, schema)
            validate(document, "records/run_files.schema.json")
            again = to_json(from_json(kind, document))
            if age == "released":  # an interval is computed anew from the stored scores
                for each in (again, document):
                    for trial in (*each.get("candidates", ()), each.get("result", {})):
                        trial.pop("interval", None)
            assert again == document
    assert seen == KINDS.keys() - ({"scores.json"} if age == "released" else set())


def test_the_sessions_replies_fit_their_schema(played):
    replies = played[1]
    assert [reply["ok"] for reply in replies] == [True, False, True, True]
    for reply in replies:
        validate(reply, "records/session.schema.json#/$defs/Reply")
    assert from_json(session.Failure, replies[1]).error.code == "invalid_request"


def test_a_result_goes_to_json_and_back(played):
    stored = played[0]
    assert stored.notes == {"$type": (b"x", 1.5)}
    assert stored.submissions[0].evicted == {"trace.bin"}
    result = stored.result()
    document = json.loads(json.dumps(to_json(result)))
    validate(document, "records/run_results.schema.json#/$defs/RunResult")
    assert from_json(RunResult, document) == result


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("run.json", "run-record/v8", "run-record/v9", "/schema"),
        ("start.json", '"episode_budget": 10', '"episode_budget": "10"', "/config/episode_budget"),
        ("start.json", '"run_id"', '"runid"', "run_?id"),
        ("ledger.jsonl", '"charged"', '"refunded"', "/entry"),
        ("validation/report.json", '"completed"', '"done"', "/candidates/0/episode_results"),
        (
            "validation/report.json",
            'ted_submission_id": "submission-0',
            'ted_submission_id": "submission-9',
            "one of the candidates",
        ),
    ],
)
def test_damage_is_named_by_file_and_place(tmp_path, name, old, new, cause):
    path = unpack_released(tmp_path) / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(RunSetupError, match=f"{name}.* is damaged.*{cause}"):
        read_run(tmp_path / "run")
