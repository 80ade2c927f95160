"""An outside validator and `from_record` agree on what a trajectory record is."""

import copy
import json
import re
from pathlib import Path

import jsonschema
import pytest

from evopolicygym.errors import InputError
from evopolicygym.trajectory import from_record, to_record
from tests.schema_validation import validate
from tests.trajectory.samples import CARRIERS, Showcase, plain, played, read_lines, with_tokens
from tests.trajectory.test_fields import FULL

SCHEMA = "records/trajectory.schema.json"
REMOVED = object()
WRONG = [REMOVED, None, True, -1, 2.0, 0.5, 2**64, "", "text", [], [[]], {}, {"$type": "set"}]


def test_what_is_written_is_valid():
    written = map(to_record, (with_tokens(), played([7]), Showcase(*CARRIERS).sample((1, b"x"))))
    released = read_lines(Path(__file__).parents[1] / "released/data/export.jsonl")
    for record in (FULL, plain(), *written, *released):
        validate(json.loads(json.dumps(record)), SCHEMA)
        for transition in record["transitions"]:
            validate(transition, "records/transition.schema.json")


@pytest.mark.parametrize("name", ["trajectory", "transition"])
def test_a_number_is_no_record(name):
    with pytest.raises(jsonschema.ValidationError):
        validate(42, f"records/{name}.schema.json")


def part(record, path):
    for key in path:
        record = record[key]
    return record


PLACES = [
    (*path, key)
    for path in [
        *[(), ("tool_contract",), ("benchmark",), ("episode",), ("events", 0)],
        *[("transitions", 0), ("transitions", 0, "reward_components")],
    ]
    for key in (*part(FULL, path), "unknown")
]
# What a schema cannot say: an integer in a PolicyValue has 64 bits, and lengths agree.
BEYOND_THE_SCHEMA = ("64 bits", "logprobs$", "after more steps")


@pytest.mark.parametrize("place", PLACES, ids=lambda place: "/".join(map(str, place)))
def test_the_schema_and_the_reader_agree_and_the_reader_names_the_place(place):
    *path, key = place
    is_step = path[:1] == ["transitions"]
    for wrong in WRONG:
        record = copy.deepcopy(FULL)
        if wrong is REMOVED:
            part(record, path).pop(key, None)
        else:
            part(record, path)[key] = wrong
        try:
            if is_step:
                validate(record["transitions"][0], "records/transition.schema.json")
            else:
                validate(record, SCHEMA)
        except jsonschema.ValidationError:
            with pytest.raises(InputError) as refusal:
                from_record(record)
            if key != "format_version":
                assert str(refusal.value).startswith("".join(f"/{each}" for each in path))
                assert key in str(refusal.value)
        else:
            try:
                from_record(record)
            except InputError as error:
                assert re.search("|".join(BEYOND_THE_SCHEMA), str(error)), (wrong, error)
