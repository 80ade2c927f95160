"""The attributes of forms say what the schema says, by an independent validator."""

import random

import jsonschema_rs

from codegen import resolve_schema
from codegen.runtime import all_unique, ecma_pattern, is_among, is_multiple
from tests.codegen.random_schemas import random_schema, random_value

TYPES = {"string": str, "array": list, "object": dict}


def within(number, ends):
    return (ends[0] is None or ends[0] <= number) and (ends[1] is None or number <= ends[1])


def fits(form, value):
    """Judged by the form's attributes alone; its parts are asked for their verdicts."""
    if form.values is not None:
        return is_among(value, list(form.values))
    if form.kind in ("integer", "number"):
        return (
            type(value) in (int, float)
            and (form.kind == "number" or value == int(value))
            and within(value, form.bounds)
            and all(is_multiple(value, unit) for unit in form.multiple_of)
        )
    if type(value) is not TYPES[form.kind] or not within(len(value), form.length):
        return False
    if form.kind == "string":
        return all(ecma_pattern(pattern)(value) for pattern in form.patterns)
    if form.kind == "array":
        return (not form.has_unique_items or all_unique(value)) and all(
            form.item(index).accepts(item) for index, item in enumerate(value)
        )
    return set(form.required) <= set(value) and all(
        form.keys.accepts(key) and form.at(key).accepts(item) for key, item in value.items()
    )


def test_forms_hold_every_valid_value_and_no_other_unless_they_say_so():
    exact = 0
    for seed in range(400):
        rng = random.Random(seed)
        schema = random_schema(rng)
        forms, oracle = resolve_schema(schema).forms, jsonschema_rs.validator_for(schema)
        is_approximate = any("unevaluated" in word for f in forms for word in f.other_keywords)
        for value in (random_value(rng) for _ in range(40)):
            fitting = [form for form in forms if fits(form, value)]
            if oracle.is_valid(value):
                assert fitting or is_approximate, (schema, value)
                exact += any(not form.other_keywords for form in fitting)
            else:
                assert all(form.other_keywords for form in fitting), (schema, value)
    assert exact > 1000
