"""An independent validator judges each verdict on random schemas and their mutations."""

import collections
import copy
import os
import random
import re

import jsonschema_rs
import pytest

import codegen
from codegen.changes._automata import shortest_text
from codegen.runtime import ecma_pattern
from evopolicygym.authoring.sampling import candidates
from evopolicygym.errors import InputError
from tests.codegen.random_schemas import KEYS, NUMBERS, TYPES, random_schema, random_value
from tests.diff.support import differ

ROUNDS = int(os.environ.get("DIFF_ROUNDS", "1"))
BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs")
DATA = ("enum", "const", "default", "required", "dependentRequired", "type")


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for key, value in schema.items():
            inner = value.values() if key in BY_NAME else value if type(value) is list else [value]
            for each in () if key in DATA else inner:
                yield from subschemas(each)


def mutated(schema, rng):
    schema = copy.deepcopy(schema)
    places = list(subschemas({key: each for key, each in schema.items() if key != "$defs"}))[1:]
    used = [each for name, each in schema["$defs"].items() if f"/{name}" in str(places)]
    place = rng.choice([schema, *places, *(inner for each in used for inner in subschemas(each))])
    key = rng.choice([each for each in place if each != "$defs"] or ["title"])
    value, roll = place.get(key), rng.random()
    if roll < 0.25:
        place.pop(key, None)
    elif roll < 0.4:
        donor = random_schema(rng)
        if isinstance(donor, dict) and "$ref" not in str(donor):
            place.update(rng.sample(sorted(donor.items()), 1))
    elif key == "type":
        place[key] = rng.sample(TYPES, rng.randint(1, 5))
    elif key in ("oneOf", "anyOf") and roll < 0.6:
        place["anyOf" if key == "oneOf" else "oneOf"] = place.pop(key)
    elif key in ("enum", "required") and roll < 0.7:
        extra = random_value(rng, 1) if key == "enum" else rng.choice(KEYS)
        place[key] = [*(each for each in value if each != extra), extra]
    elif type(value) is list and len(value) > 1:
        value.pop(rng.randrange(len(value)))
    elif type(value) in (int, float):
        place[key] = rng.randint(1, 4) if type(value) is int else abs(rng.choice(NUMBERS)) + 0.5
    elif type(value) is bool:
        place[key] = not value
    elif key in BY_NAME and value:
        value.pop(rng.choice(list(value)))
    return schema


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_compatible_is_never_wrong_and_each_witness_is_one(tmp_path, seed):
    rng, verdicts, tried = random.Random(seed), collections.Counter(), 0
    while verdicts.total() < 120:
        if not isinstance(first := random_schema(rng), dict):
            continue
        # A schema that takes nothing or everything mostly stays so, which would test little.
        is_valid = jsonschema_rs.Draft202012Validator(first).is_valid
        if len({is_valid(random_value(rng)) for _ in range(40)}) < 2:
            continue
        second = mutated(mutated(first, rng), rng) if rng.random() < 0.4 else mutated(first, rng)
        for old, new in ((first, second), (second, first)) if first != second else ():
            # A root that asks nothing would stand for its definitions.
            old, new = ({"minLength": 0, **each} for each in (old, new))
            try:
                result = differ(tmp_path, old, new)
            except InputError:
                continue
            verdicts[result.verdict] += 1
            took, takes = (jsonschema_rs.Draft202012Validator(each).is_valid for each in (old, new))
            witnesses = [each.witness for each in result.changes if each.effect == "breaking"]
            assert bool(witnesses) == (result.verdict == "breaking")
            assert all(took(each) and not takes(each) for each in witnesses), (old, new)
            if result.verdict in ("same", "compatible"):
                values = [random_value(rng) for _ in range(150)]
                for each in (old, new):
                    values += candidates(codegen.resolve_schema(each), 40, seed)
                for value in values:
                    tried += took(value)
                    assert takes(value) >= took(value), (old, new, value)
                    assert result.verdict != "same" or takes(value) == took(value), (
                        old,
                        new,
                        value,
                    )
    assert min(verdicts["breaking"], verdicts["compatible"]) > 5, verdicts
    assert verdicts["unknown"] < 10, verdicts
    assert tried > 1000


def random_pattern(rng, depth=2):
    def piece():
        if depth and rng.random() < 0.3:
            atom = f"{rng.choice(['(', '(?:'])}{random_pattern(rng, depth - 1)})"
        elif rng.random() < 0.2:
            return rng.choice(["^", "$", "$", "^", r"\b", "(?=a)", "(?!b)"])
        else:
            atom = rng.choice(["a", "b", ".", "[ab]", "[^a]", r"\d", r"\W", "[à-ü]", r"\u00e9"])
        return atom + rng.choice(["", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}", "*?", "{0}"])

    terms = ("".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 2)))
    return "|".join(terms)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_patterns_are_compared_as_the_validator_reads_them(seed):
    rng, proofs = random.Random(seed), 0
    texts = {"".join(rng.choices("ab1é\nü", k=rng.randint(0, 5))) for _ in range(1500)}
    for _ in range(300):
        old, new = (rng.choice(["{}", "^(?:{})$"]).format(random_pattern(rng, 1)) for _ in range(2))
        took, takes = ecma_pattern(old), ecma_pattern(new)
        outcome = shortest_text([old], [new], {"a"}, 0, None)
        if outcome is None:
            proofs += 1
            assert not [each for each in texts - {"a"} if took(each) and not takes(each)], (
                old,
                new,
            )
        elif not re.search(r"\\b|\(\?[=!]", old + new):
            assert took(outcome.value), (old, outcome)
            assert not takes(outcome.value), (new, outcome)
    assert proofs > 30
