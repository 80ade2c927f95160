"""Validate a document against one of the project's schemas, with jsonschema and offline."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

SCHEMAS = Path(__file__).parents[1] / "schemas"
BASE = "https://evopolicygym.invalid/schemas/"
FILES = {
    path.relative_to(SCHEMAS).as_posix(): json.loads(path.read_bytes())
    for path in sorted(SCHEMAS.rglob("*.schema.json"))
}
REGISTRY = Registry().with_resources(
    (BASE + name, Resource.from_contents(schema)) for name, schema in FILES.items()
)


@cache
def validator(reference):
    """For a reference below `schemas/`, such as `records/feedback.schema.json#/$defs/Artifact`."""
    return Draft202012Validator({"$ref": BASE + reference}, registry=REGISTRY)


def validate(document, reference):
    validator(reference).validate(document)
