"""Every record class, with values drawn from its own schema."""

import importlib
import json
import random
import tomllib
from pathlib import Path
from urllib.parse import urljoin

import attrs
import cattrs
import pytest

from codegen.runtime import Record, register_hooks
from codegen.runtime.records import unchecked
from evopolicygym._base import json_values
from evopolicygym._records.converter import from_json, to_json
from evopolicygym._records.programs import assemble, program_to_json
from evopolicygym.errors import InputError
from evopolicygym.policy import TensorValue
from tests.schema_validation import BASE, FILES, REGISTRY, SCHEMAS, validate, validator

ROOT = SCHEMAS.parent
TEXTS = ["a", "b/é", "provider", "sha256:" + "0" * 64, "0" * 64, "submission-000001", "QUJD"]
VALUES = [
    *(None, True, 0, 2**64 - 1, 1.0, -0.5, "", b"\0\xff", (), [(1, [b""])], {"b": 1, "a": (2,)}),
    *({"$type": "tuple", "items": []}, TensorValue("int16", (2, 1), b"abcd")),
]
PROGRAM = program_to_json(assemble({"lib/é.py": b"\xff", "policy.py": b""}))


def record_classes():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["codegen"]
    for entry in settings["records"]:
        for path in sorted(ROOT.glob(entry["source"])):
            output = Path(entry["output"].format(name=path.name.partition(".")[0]))
            if not (ROOT / output).exists():  # the schema has no class of its own
                continue
            module = importlib.import_module(".".join(output.with_suffix("").parts))
            file = path.relative_to(SCHEMAS).as_posix()
            for name, kind in vars(module).items():
                if isinstance(kind, type) and kind.__module__ == module.__name__:
                    is_root = name not in FILES[file].get("$defs", {})
                    yield file if is_root else f"{file}#/$defs/{name}", kind


RECORDS = {reference: kind for reference, kind in record_classes() if issubclass(kind, Record)}


def draw_named(rng, reference):
    """A document for a named schema. That of a record also keeps the record's rules."""
    if reference.startswith("policy-value"):
        return json_values.to_json(rng.choice(VALUES))
    if reference.endswith("#/$defs/Program"):
        return PROGRAM
    schema = REGISTRY.resolver().lookup(BASE + reference).contents
    for _ in range(300):
        document = draw(rng, schema, reference)
        try:
            if reference in RECORDS:
                from_json(RECORDS[reference], document)
            return document
        except InputError as error:
            refusal = error
    pytest.fail(f"nothing drawn for {reference} was accepted; give it `examples`: {refusal}")


def draw(rng, schema, file):
    if schema is True:
        return rng.choice([None, 1, {"a": [1.5]}])
    if "const" in schema:
        return schema["const"]
    if "examples" in schema or "enum" in schema:
        return rng.choice(schema.get("examples") or schema["enum"])
    if "$ref" in schema:
        return draw_named(rng, urljoin(BASE + file, schema["$ref"]).removeprefix(BASE))
    if "properties" not in schema and (branches := schema.get("anyOf") or schema.get("oneOf")):
        return draw(rng, rng.choice(branches), file)
    kinds = schema.get("type")
    match rng.choice(kinds) if isinstance(kinds, list) else kinds:
        case "object" if "properties" in schema:
            return {
                key: draw(rng, inner, file)
                for key, inner in schema["properties"].items()
                if key in schema.get("required", ()) or rng.random() < 0.6
            }
        case "object":
            values = schema.get("additionalProperties", True)
            return {key: draw(rng, values, file) for key in rng.sample(TEXTS, 2)}
        case "array":
            length = min(schema.get("minItems", 0) + rng.randrange(3), schema.get("maxItems", 9))
            return [draw(rng, schema.get("items", True), file) for _ in range(length)]
        case "string":
            fitting = filter(validator(file).evolve(schema=schema).is_valid, TEXTS)
            return "QUJD" if "contentEncoding" in schema else rng.choice([*fitting] or TEXTS)
        case "integer":
            least = schema.get("minimum", 0)
            return rng.choice([least, schema.get("maximum", least + 5)])
        case "number":
            return rng.choice([0, 0.25, 1.0])
        case "boolean":
            return rng.random() < 0.5
        case "null":
            return None
    return draw(rng, True, file)


@pytest.fixture(scope="module")
def converter():
    converter = cattrs.Converter()
    register_hooks(converter)
    return converter


@pytest.mark.parametrize("reference", RECORDS)
def test_a_record_goes_to_valid_json_and_back(reference, converter):
    kind, rng = RECORDS[reference], random.Random(reference)
    for _ in range(6):
        record = from_json(kind, draw_named(rng, reference))
        text = json.dumps(converter.unstructure(record), allow_nan=False)
        again = converter.structure(json.loads(text), kind)

        validate(json.loads(text), reference)
        assert again == record
        assert json.dumps(to_json(again)) == text  # which, unlike ==, tells 1 from 1.0 and True
        assert unchecked(kind)(*attrs.astuple(record, recurse=False)) == record
        assert not hasattr(record, "__dict__"), "its rules need `__slots__ = ()`"


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("reference", RECORDS)
def test_what_is_read_from_a_damaged_document_is_valid(reference):
    kind, rng = RECORDS[reference], random.Random(reference)
    text = json.dumps(to_json(from_json(kind, draw_named(rng, reference))))
    for _ in range(25):
        document = [json.loads(text)]
        holder, key = rng.choice([*places(document)])
        holder[key] = rng.choice([None, True, -1, 1.5, "", "7", [], [None], {}, {"a": []}])
        try:
            record = from_json(kind, document[0])
        except InputError:
            continue
        validate(to_json(record), reference)
        if holder[key] is None and not validator(reference).is_valid(document[0]):
            del holder[key]  # null may stand for a key that is left out
        if to_json(record) != json.loads(text):  # else it was a derived key, which is ignored
            validate(document[0], reference)
