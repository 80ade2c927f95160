import pytest

from codegen import compile_space
from evopolicygym.authoring.sampling import Sampler, SamplingError
from evopolicygym.policy import TENSOR_ITEM_SIZES, copy_policy_value


def closed(required=(), **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def tensor(dtype, shape, **bounds):
    return {"tensor": {"dtype": dtype, "shape": shape, **bounds}}


DIGIT = {"type": "integer", "minimum": 0, "maximum": 9}
SPACES = {
    "enum": {"enum": ["left", 2, None]},
    "widest integer": {"type": "integer", "minimum": -(2**63), "maximum": 2**64 - 1},
    "one-sided": {"type": "integer", "exclusiveMaximum": -1000},
    "open interval": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1e-3},
    "widest number": {"type": "number", "minimum": -1.7e308, "maximum": 1.7e308},
    "decimal multiple": {"type": "number", "minimum": 0.05, "maximum": 1, "multipleOf": 0.1},
    "nullable": {"type": ["boolean", "null"]},
    "pattern": {"type": "string", "pattern": "^[A-Z]{2,4}$", "maxLength": 4},
    "example": {"type": "string", "pattern": "^\\d+:\\d+$", "maxLength": 9, "examples": ["1:2"]},
    "bytes": {"bytes": {"minLength": 1, "maxLength": 4}},
    "tuple": {"tuple": [DIGIT, {"type": "boolean"}]},
    "permutation": {
        "type": "array",
        "items": DIGIT,
        "minItems": 10,
        "maxItems": 10,
        "uniqueItems": True,
    },
    "prefix": {"type": "array", "prefixItems": [DIGIT, {"const": "x"}], "items": False},
    "mapping": {
        "type": "object",
        "additionalProperties": DIGIT,
        "propertyNames": {"maxLength": 3},
        "minProperties": 1,
        "maxProperties": 4,
    },
    "tagged": {
        "oneOf": [{"$ref": "#/$defs/Go"}, closed(["kind"], kind={"const": "stop"})],
        "$defs": {
            "Go": closed(["kind", "to"], kind={"const": "go"}, to=DIGIT, fast={"type": "boolean"})
        },
    },
    "recursive": {"type": "array", "items": {"$ref": "#"}, "maxItems": 99},
    "allOf": {"allOf": [{"type": "integer", "minimum": 5000}, {"minimum": 0, "maximum": 5003}]},
    "not": {**DIGIT, "not": {"enum": [0, 9]}},
    "float32 edge": tensor("float32", [64], minimum=-0.1, maximum=0.1),
    "bounds by element": tensor("float64", [3], minimum=[0, None, 50], maximum=[1, -50, None]),
    "empty tensor": tensor("int8", [0, 2], minimum=0),
    **{dtype: tensor(dtype, [2, 2]) for dtype in TENSOR_ITEM_SIZES},
}


@pytest.mark.parametrize("schema", SPACES.values(), ids=SPACES)
def test_samples_are_inside_and_near_misses_outside(schema):
    space = compile_space(schema)
    sampler, twin = Sampler(space, seed=3), Sampler(space, seed=3)
    samples = [sampler.sample() for _ in range(50)]

    assert all(map(space.is_valid, samples))
    assert samples == [twin.sample() for _ in samples]
    misses = sampler.near_misses()
    assert misses == copy_policy_value(misses) != []
    assert not any(map(space.is_valid, misses))


def test_samples_reach_every_alternative_and_both_bounds():
    sampler = Sampler({"anyOf": [{"type": "number", "minimum": -2, "maximum": 2}, {"const": "x"}]})

    assert {sampler.sample() for _ in range(200)} > {-2.0, 2.0, "x"}


def test_near_misses_cross_each_kind_of_limit():
    misses = Sampler(closed(["to"], to=DIGIT)).near_misses()

    for miss in ({"to": -1}, {"to": 10}, {}):
        assert miss in misses
    assert any("unknown" in miss for miss in misses if isinstance(miss, dict))
    beyond = Sampler(tensor("uint8", [1], maximum=10)).near_misses()
    assert b"\x0b" in [getattr(miss, "data", None) for miss in beyond]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": "^\\d{3}-x:y$", "maxLength": 9},
        {"type": "array", "items": {"$ref": "#"}, "minItems": 3},
        {"type": "string", "minLength": 10**12},
        tensor("uint8", [10**6, 10**6]),
    ],
)
def test_a_space_that_cannot_be_drawn_from_says_what_to_add(schema):
    with pytest.raises(SamplingError, match="examples"):
        Sampler(schema).sample()
