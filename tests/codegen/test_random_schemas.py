import random

import jsonschema_rs
import pytest

import codegen
from tests.codegen.random_schemas import random_schema, random_value
from tests.codegen.support import assert_clean, assert_verdict, generated, heat, load


def test_random_schemas_agree_with_an_independent_validator(tmp_path):
    sources, verdicts = [], []
    for seed in range(150):
        rng = random.Random(seed)
        schema = random_schema(rng)
        sources.append(codegen.generate(schema))
        module, oracle = heat(load(sources[-1])), jsonschema_rs.validator_for(schema)
        for value in (random_value(rng) for _ in range(100)):
            verdicts.append(oracle.is_valid(value))
            assert_verdict(module, value, verdicts[-1])
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85
    assert_clean(tmp_path, sources)


def test_compiled_spaces_agree_with_an_independent_validator():
    for seed in range(1000, 1150):
        rng = random.Random(seed)
        schema = random_schema(rng)
        space, oracle = codegen.compile_space(schema), jsonschema_rs.validator_for(schema)
        for value in (random_value(rng) for _ in range(100)):
            assert space.is_valid(value) == oracle.is_valid(value), (schema, value)


def test_decimal_multiples_agree_with_exact_arithmetic():
    rng = random.Random(0)
    module = generated({"multipleOf": 0.01})
    for _ in range(2000):
        thousandths = rng.randrange(-(10**9), 10**9)
        assert module.is_valid(thousandths / 1000) == (thousandths % 10 == 0)


@pytest.mark.parametrize(
    "schema",
    [
        {
            "$schema": "http://json-schema.org/draft-04/schema#",
            "maximum": 2,
            "exclusiveMaximum": True,
        },
        {
            "$schema": "http://json-schema.org/draft-04/schema#",
            "const": 1,
            "dependencies": {"a": ["b"]},
        },
        {
            "$schema": "http://json-schema.org/draft-06/schema#",
            "if": True,
            "then": False,
            "contains": {"const": 1},
        },
        {
            "$schema": "https://json-schema.org/draft/2019-09/schema",
            "$recursiveAnchor": True,
            "type": ["array", "number"],
            "items": [{"$recursiveRef": "#"}],
            "additionalItems": {"type": "string"},
        },
    ],
)
@pytest.mark.filterwarnings("ignore::codegen.SchemaWarning")
def test_other_drafts_agree_too(schema):
    rng = random.Random(0)
    module, oracle = generated(schema), jsonschema_rs.validator_for(schema)
    for value in (random_value(rng) for _ in range(500)):
        assert_verdict(module, value, oracle.is_valid(value))
