"""The public route to JSON: a user's own cattrs converter."""

import json
import subprocess
import sys

import attrs
import cattrs
import pytest
from cattrs.preconf.json import make_converter

from codegen.runtime import ValidationError, register_hooks
from evopolicygym.authoring import (
    Artifact,
    BenchmarkSpec,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    Step,
    Transition,
)
from evopolicygym.policy import TensorValue
from evopolicygym.program import Program
from evopolicygym.results import RunResult
from tests.schema_validation import validate

VALUE = {"pair": (1, [b"\0"]), "image": TensorValue("uint8", (2,), b"ab"), "$type": 1.0}
RECORD = EpisodeRecord(EpisodeSpec(2**64 - 1), 0, VALUE, [Transition((), Step(VALUE, 1, True))])
FEEDBACK = Feedback(0.5, VALUE, [Artifact("a/b.bin", "application/octet-stream", b"\xff")])
SPEC = BenchmarkSpec("id", "text", VALUE, None, VALUE, 5, "metric", "maximize", {"b": (2,)})


@attrs.frozen
class Notebook:
    title: str
    records: list[EpisodeRecord]
    feedback: Feedback | None
    specs: dict[str, BenchmarkSpec]
    step: Step[int, None]


def hooked(make=cattrs.Converter):
    converter = make()
    register_hooks(converter)
    return converter


CONVERTER = hooked()


@pytest.mark.parametrize("make", [cattrs.Converter, make_converter])
def test_records_nest_in_a_users_own_class(make):
    converter = hooked(make)
    notebook = Notebook("n", [RECORD], FEEDBACK, {"a": SPEC}, Step(1, 0, False))
    document = json.loads(json.dumps(converter.unstructure(notebook)))

    assert converter.structure(document, Notebook) == notebook
    assert converter.structure("7", int) == 7  # what it does with other types is its own affair
    assert document["feedback"]["artifacts"][0]["content"] == "/w=="
    validate(document["records"][0], "records/episode.schema.json")
    validate(document["feedback"], "records/feedback.schema.json")
    validate(document["specs"]["a"], "records/spec.schema.json")


def changed(record, place, value):
    document = inner = CONVERTER.unstructure(record)
    *steps, last = [int(step) if step.isdigit() else step for step in place.split("/")[1:]]
    for step in steps:
        inner = inner[step]
    inner[last] = value
    return document


@pytest.mark.parametrize(
    ("record", "place", "value"),
    [
        (RECORD, "/policy_seed", "0"),
        (RECORD, "/policy_seed", True),
        (RECORD, "/policy_seed", 1.5),
        (RECORD, "/policy_seed", 1e19),  # it has lost digits
        (RECORD, "/episode", None),
        (RECORD, "/episode/environment_sead", 1),
        (RECORD, "/transitions", ""),
        (RECORD, "/transitions", {}),
        (RECORD, "/transitions/0", 42),
        (RECORD, "/transitions/0/step/terminated", "false"),
        (RECORD, "/transitions/0/step/reward", float("nan")),
        (RECORD, "/transitions/0/step/reward_parts", {"cost": -1}),
        (RECORD, "/transitions/0/action", {"$type": "set", "items": []}),
        (RECORD, "/policy_failure", "bored"),
        (FEEDBACK, "/artifacts/0/content", "not base64"),
        (FEEDBACK, "/artifacts/0/content", [1]),
        (FEEDBACK, "/artifacts/0/name", "../a"),
        (SPEC, "/metadata", [1]),
        (SPEC, "/id", 7),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_nothing_is_coerced_and_an_error_names_the_place(record, place, value):
    with pytest.raises(ValidationError) as caught:
        CONVERTER.structure(changed(record, place, value), type(record))

    assert str(caught.value).startswith(place)


def test_a_missing_key_and_a_broken_rule_name_their_record():
    with pytest.raises(ValidationError, match=r"^/episode: .*'environment_seed'"):
        CONVERTER.structure(changed(RECORD, "/episode", {}), EpisodeRecord)
    with pytest.raises(ValidationError, match=r"^/transitions/0/step: reward is 1.0, but"):
        CONVERTER.structure(changed(RECORD, "/transitions/0/step/reward_parts", {}), EpisodeRecord)


def test_a_whole_float_is_an_integer():
    record = CONVERTER.structure(changed(RECORD, "/policy_seed", 3.0), EpisodeRecord)

    assert repr(record.policy_seed) == "3"


def test_a_program_comes_back_only_with_its_own_files(tmp_path):
    (tmp_path / "policy.py").write_text("pass")
    result = RunResult(Program.from_directory(tmp_path), "submission-000001", [], "finished")

    assert CONVERTER.structure(CONVERTER.unstructure(result), RunResult) == result
    for name, refusal in [("policy.py", "digest of the files"), ("..", "a relative path")]:
        with pytest.raises(ValidationError, match=refusal):
            CONVERTER.structure(changed(result, f"/final_program/files/{name}", ""), RunResult)


def test_cattrs_is_not_imported_until_json_is_needed():
    modules = "evopolicygym.evaluation, evopolicygym.authoring, evopolicygym._records.converter"
    script = f"import sys, {modules}; sys.exit('cattrs' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
