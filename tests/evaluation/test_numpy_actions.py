"""NumPy values in an action become what the action space wants, and lose nothing."""

import struct

import pytest

from evopolicygym.evaluation import Evaluator
from evopolicygym.policy import TensorValue
from tests.evaluation.support import Echo, program

TENSOR = {"tensor": {"dtype": "float32", "shape": [2]}}
HALVES = TensorValue("float32", (2,), struct.pack("<2f", 0.5, 1.0))
SPACE = {
    "properties": {
        "tensor": TENSOR,
        "prose": {"type": "tensor", "dtype": "float32"},
        "pair": {"tuple": [{"type": "integer"}, {"type": "integer"}]},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/row"}},
        "union": {
            "oneOf": [
                {"properties": {"kind": {"const": "dense"}, "data": TENSOR}},
                {"properties": {"kind": {"const": "sparse"}, "data": {"type": "array"}}},
            ]
        },
    },
    "$defs": {"row": TENSOR},
}


@pytest.fixture(scope="module")
def evaluate():
    with Evaluator(Echo(action_space=SPACE)) as evaluator:
        yield lambda action: evaluator.evaluate(program(f"return {action}", "import numpy as np"))


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("np.int64(3)", 3),
        ("np.uint64(2**64 - 1)", 2**64 - 1),
        ("np.float32(0.1)", 0.10000000149011612),
        ("np.float64(0.1)", 0.1),
        ("np.True_", True),
        ("np.array(2)", 2),
        ("{np.str_('k'): (np.str_('v'), np.int8(1))}", {"k": ("v", 1)}),
        ("np.arange(4).reshape(2, 2).T", [[0, 2], [1, 3]]),
        ("np.zeros((0, 2))", []),
        ("{'tensor': np.array([0.5, 1], '>f4')}", {"tensor": HALVES}),
        ("{'tensor': np.array([0.5, 1])}", {"tensor": HALVES}),
        ("{'prose': np.array([0.5, 1])}", {"prose": HALVES}),
        (  # rounding would change the action, so it is left for the Environment to refuse
            "{'tensor': np.array([0.1, 1])}",
            {"tensor": TensorValue("float64", (2,), struct.pack("<2d", 0.1, 1))},
        ),
        ("{'pair': np.array([1, 2])}", {"pair": (1, 2)}),
        ("{'rows': np.array([[0.5, 1]] * 2)}", {"rows": [HALVES, HALVES]}),
        (
            "{'union': {'data': np.array([0.5, 1]), 'kind': 'dense'}}",
            {"union": {"data": HALVES, "kind": "dense"}},
        ),
        (
            "{'union': {'data': np.array([0.5, 1]), 'kind': 'sparse'}}",
            {"union": {"data": [0.5, 1.0], "kind": "sparse"}},
        ),
    ],
)
def test_conversion(evaluate, action, expected):
    assert repr(evaluate(action).feedback.content) == repr([[expected]])


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("np.float32('nan')", "finite"),
        ("np.array([0, np.inf])", "at /1: a float must be finite"),
        ("{'tensor': np.array([0, np.nan])}", "finite"),
        ("np.array([1j])", "numpy.ndarray is not a PolicyValue"),
        ("np.datetime64(1, 'ns')", "numpy.datetime64 is not a PolicyValue"),
        ("np.zeros(10**7)", "too large for a list"),
    ],
)
def test_what_cannot_be_converted_is_a_protocol_error(evaluate, action, expected):
    [summary] = evaluate(action).episodes
    assert summary.failure == "protocol_error"
    assert expected in summary.detail
