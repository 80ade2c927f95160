"""The files in `schemas/`, as a validator that knows nothing of this project sees them."""

import json

import pytest
from jsonschema import Draft202012Validator

from evopolicygym._base.json_values import from_json
from tests.schema_validation import BASE, FILES, REGISTRY, validator


def references(schema):
    if isinstance(schema, dict) and isinstance(schema.get("$ref"), str):
        yield schema["$ref"]
    if isinstance(schema, dict | list):
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from references(inner)


@pytest.mark.parametrize("name", FILES)
def test_a_schema_is_portable(name):
    schema = FILES[name]
    Draft202012Validator.check_schema(schema)

    assert schema["$id"] == BASE + name
    assert "x-python" not in json.dumps(schema)
    assert validator(name).is_valid(42) is (name == "policy-value.schema.json")
    for reference in references(schema):
        if not reference.startswith("https://json-schema.org/"):  # validators have these built in
            REGISTRY.resolver(schema["$id"]).lookup(reference)


TENSOR = {"$type": "tensor", "dtype": "uint8", "shape": [1], "base64": "AA=="}


@pytest.mark.parametrize(
    ("document", "is_valid"),
    [
        ({"a": [TENSOR]}, True),
        ({"$type": "dict", "entries": {"$type": "banana"}}, True),
        ({"$type": "tuple", "items": [{"$type": "bytes", "base64": ""}]}, True),
        ({"a": [{**TENSOR, "dtype": "banana"}]}, False),
        ({**TENSOR, "shape": [-1]}, False),
        ({**TENSOR, "base64": "?"}, False),
        ({**TENSOR, "strides": [1]}, False),
        ({"$type": "bytes"}, False),
        ({"$type": "tuple", "items": {}}, False),
        ({"$type": "dict", "entries": {"a": {"$type": "banana"}}}, False),
    ],
)
def test_the_policy_value_schema_agrees_with_the_decoder(document, is_valid):
    assert validator("policy-value.schema.json").is_valid(document) is is_valid
    if is_valid:
        from_json(document)
    else:
        with pytest.raises(ValueError):
            from_json(document)
