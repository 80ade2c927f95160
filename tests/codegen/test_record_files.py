"""What a record's schema and wiring can say, through the real command."""

import json
import subprocess
import sys

import pytest

from codegen.runtime import ValidationError
from codegen.runtime.converter import record_converter
from tests.codegen.support import load

CONVERTER = record_converter()


def record(required, **properties):
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "properties": properties, "required": required}


SCHEMA = {
    "$defs": {
        "Entry": {"oneOf": [{"$ref": "#/$defs/Opened"}, {"$ref": "#/$defs/Closed"}]},
        "Opened": record(
            ["entry", "type"],
            entry={"const": "opened"},
            note={"type": "string"},
            type={"type": "string"},
            counts={"type": "object", "additionalProperties": {"type": "number"}, "default": {}},
        ),
        "Closed": record(["entry", "by"], entry={"const": "closed"}, by={"type": "integer"}),
        "Ledger": record(["lines"], lines={"type": "array", "items": {"$ref": "#/$defs/Entry"}}),
    }
}
WIRING = '[Opened]\nomit_defaults = true\n[Closed.fields.by]\nname = "closer"\n'


def generate(folder, schema=SCHEMA, wiring=WIRING):
    settings = '[[tool.codegen.records]]\nsource = "ledger.schema.json"\noutput = "ledger.py"\n'
    (folder / "pyproject.toml").write_text(settings)
    (folder / "ledger.schema.json").write_text(json.dumps(schema))
    (folder / "ledger.wiring.toml").write_text(wiring)
    command = [sys.executable, "-m", "codegen"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledger")
    assert generate(folder).stderr == ""
    return load((folder / "ledger.py").read_text())


def test_tags_names_and_omitted_keys(ledger):
    opened = [ledger.Opened("a"), ledger.Opened(type_="b", note="n", counts={"x": 1})]
    value = ledger.Ledger([*opened, ledger.Closed(closer=7)])
    lines = [
        {"entry": "opened", "type": "a"},
        {"entry": "opened", "note": "n", "type": "b", "counts": {"x": 1.0}},
        {"entry": "closed", "by": 7},
    ]

    assert json.dumps(CONVERTER.unstructure(value)) == json.dumps({"lines": lines})
    assert CONVERTER.structure({"lines": lines}, ledger.Ledger) == value


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"entry": "closed", "by": "me"}, "/by: expected an integer"),
        ({"entry": "lost"}, "/entry: expected 'opened' or 'closed', found 'lost'"),
        ({"by": 7}, ": expected an object with the property 'entry'"),
        ({"entry": "opened", "type": "a", "counts": []}, "/counts: expected an object"),
        (None, ": expected an object"),
    ],
)
def test_a_tag_picks_the_member_to_blame(ledger, line, message):
    with pytest.raises(ValidationError, match=f"^/lines/0{message}"):
        CONVERTER.structure({"lines": [line]}, ledger.Ledger)


@pytest.mark.parametrize(
    ("wiring", "message"),
    [
        ("[Opend]", "ledger.wiring.toml: /Opend: is not in ledger.schema.json (did you mean"),
        ("[Closed.fields.bye]", "/Closed/fields/bye: is no property of Closed"),
        ("[Closed]\nkeywordOnly = true", "/Closed/keywordOnly: unknown key"),
        ('[Closed.fields.by]\nto_json = "a.b"', "from_json"),
        ("[Closed", "ledger.wiring.toml: cannot be read"),
    ],
)
def test_a_mistake_in_the_wiring_is_named(tmp_path, wiring, message):
    result = generate(tmp_path, wiring=wiring)

    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "ledger.py").exists()
