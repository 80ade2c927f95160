"""Once many observations have passed, their space stands in for measuring them. Nothing changes."""

import enum

import attrs
import pytest

from codegen import compile_space
from evopolicygym import Episode
from evopolicygym._episode import encoder, values
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import TensorValue
from tests.episode.test_episode import SPEC, Filed

TEXT = {"type": "string"}
TENSOR = TensorValue("uint8", (1,), b"\0")


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def array(items):
    return {"type": "array", "items": items}


def wrapped(wrap, value, times):
    return wrapped(wrap, wrap(value), times - 1) if times else value


def late(schema, value):
    """What the Policy is shown for `value`, after enough bytes for the space to have been read."""
    padded = {"padding": "x" * encoder.BYTES_BEFORE_PROOF}
    space = compile_space(closed(padding=TEXT, late=schema))

    class Padded(Filed):
        contract = attrs.evolve(Filed.contract, observation=space)

    with Episode(Padded(observe=lambda n: [{}, padded, {"late": value}][n]), SPEC) as episode:
        episode.reset()
        episode.step(0)
        return episode.step(0).observation["late"]


def test_a_closed_space_spares_the_measuring(monkeypatch):
    measured, measure = [], values.measure
    monkeypatch.setattr(
        values, "measure", lambda value: measured.append([*value]) or measure(value)
    )
    shown = late(array(closed(b=TEXT, a={"enum": [1, None]})), [{"b": "", "a": 1}])
    assert [[*each.items()] for each in shown] == [[("a", 1), ("b", "")]]
    assert measured == [[], ["padding"]]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (True, (1,)),
        ({"minimum": 0}, (1,)),
        ({"type": "array"}, [(1,)]),
        ({"type": "object"}, {"a": TENSOR}),
        ({"tuple": [TEXT]}, ("",)),
        ({"oneOf": [TEXT, {"tensor": {"dtype": "uint8", "shape": [1]}}]}, TENSOR),
        ({**array(TEXT), "prefixItems": [True]}, [(1,)]),
        ({**closed(), "patternProperties": {"a": True}}, {"a": (1,)}),
        (
            {"type": "object", "if": {"properties": {"a": True}}, "unevaluatedProperties": False},
            {"a": (1,)},
        ),
        ({"type": "array", "contains": True, "unevaluatedItems": False}, [(1,)]),
        (
            {
                "type": "object",
                "anyOf": [{"properties": {"a": True}}, {"properties": {"b": TEXT}}],
                "unevaluatedProperties": False,
            },
            {"a": (1,), "b": ""},
        ),
    ],
)
def test_tuples_and_tensors_still_arrive(schema, value):
    assert late(schema, value) == value


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        (array({"$ref": "#/properties/late"}), wrapped(lambda v: [v], [], 64), "nested more"),
        (array({"type": "null"}), [None] * 100, "parts"),
        (TEXT, "\ud800", "surrogate"),
        (closed(a=TEXT), {enum.StrEnum("Key", "a").a: ""}, "Key"),
    ],
)
def test_the_limits_still_hold(schema, value, message, monkeypatch):
    monkeypatch.setattr(values, "MAX_PARTS", 99)
    with pytest.raises(EvaluationError) as caught:
        late(schema, value)
    assert message in str(caught.value.__cause__)
