"""PolicyValues: their rules, their copies, their JSON form and their digests."""

import enum
import json
import math
import pickle
import random
import struct
import subprocess
import sys
from collections import OrderedDict
from pathlib import Path

import numpy
import pytest

from codegen.runtime import Model
from evopolicygym._base import hashing, packing
from evopolicygym._base.json_values import from_json, to_json
from evopolicygym.policy import (
    TENSOR_ITEM_SIZES,
    Policy,
    PolicyContext,
    TensorValue,
    copy_policy_value,
)

VECTORS = json.loads(Path(__file__).with_name("identity_vectors.json").read_text())
SCALARS = [None, True, False, 0, -(2**63), 2**64 - 1, 1.0, -0.0, 5e-324, "", "é😀\0", b"", b"\xff"]
KEYS = ["a", "Z", "", "é", "～", "😀", "$type", "items"]


def random_value(generator, depth=4):
    kind = generator.randrange(6 if depth else 3)
    if kind < 2:
        return generator.choice(SCALARS)
    if kind == 2:
        shape = [generator.randrange(3) for _ in range(generator.randrange(3))]
        return TensorValue.from_numpy(numpy.ones(shape, generator.choice([*TENSOR_ITEM_SIZES])))
    items = [random_value(generator, depth - 1) for _ in range(generator.randrange(4))]
    if kind == 5:
        return dict(zip(generator.sample(KEYS, len(items)), items, strict=True))
    return items if kind == 3 else tuple(items)


def untag(value):
    return {
        "none": lambda: None,
        "bool": lambda: value["v"],
        "str": lambda: value["v"],
        "int": lambda: int(value["v"]),
        "float": lambda: float(value["v"]),
        "bytes": lambda: bytes.fromhex(value["hex"]),
        "tensor": lambda: TensorValue(
            value["dtype"], tuple(value["shape"]), bytes.fromhex(value["hex"])
        ),
        "list": lambda: [*map(untag, value["items"])],
        "tuple": lambda: tuple(map(untag, value["items"])),
        "dict": lambda: {key: untag(item) for key, item in value["entries"]},
    }[value["t"]]()


def test_digests_and_seeds_are_those_of_0_3():
    for case in VECTORS["environment_digests"]:
        assert hashing.environment_digest(untag(case["parameters"])) == case["digest"]
    for case in VECTORS["policy_seeds"]["cases"]:
        seed = hashing.seed("policy-seed", int(case["seed"]), case["index"])
        assert seed == int(case["policy_seed"])


def test_copies_and_json_keep_carriers_and_key_order():
    generator = random.Random(1)
    for _ in range(500):
        value = random_value(generator)
        assert repr(copy_policy_value(value)) == repr(value)
        assert repr(from_json(json.loads(json.dumps(to_json(value))))) == repr(value)


def test_messagepack_keeps_carriers_and_its_bytes_never_change():
    generator = random.Random(3)
    for _ in range(500):
        value = random_value(generator)
        assert packing.decode(packing.encode(packing.extended(value))) == value
    value = {"b": ({"z": 1, "a": b"\0"},), "a": TensorValue("uint8", (1,), b"\7")}
    tuple_entry, tensor_entry = (
        "a162c70a019182a161c40100a17a01",
        "a161c70c0293a575696e74389101c40107",
    )
    assert packing.encode(packing.extended(value)).hex() == f"82{tuple_entry}{tensor_entry}"
    assert packing.encode_sorted(packing.extended(value)).hex() == f"82{tensor_entry}{tuple_entry}"


def test_a_copy_shares_nothing_that_can_change():
    inner = [1]
    copy = copy_policy_value({"a": (inner,), "b": [inner]})
    inner.append(2)
    assert copy == {"a": ([1],), "b": [[1]]}


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (2**64, ValueError),
        (-(2**63) - 1, ValueError),
        (math.inf, ValueError),
        (math.nan, ValueError),
        (numpy.float64(1), TypeError),
        (enum.IntEnum("Number", "ONE").ONE, TypeError),
        (OrderedDict(), TypeError),
        (bytearray(), TypeError),
        ({1: 1}, TypeError),
    ],
)
def test_what_is_no_policy_value_is_refused_with_its_place(value, error):
    for wrapped, place in ((value, ""), ([0, value], "at /1"), ({"k": (value,)}, "at /k/0")):
        with pytest.raises(error, match=f"^{place}"):
            copy_policy_value(wrapped)


@pytest.mark.parametrize(
    "document",
    [
        {"$type": "set"},
        {"$type": "bytes", "base64": "!"},
        {"$type": "tuple", "items": [], "more": 1},
        {"$type": "tensor", "dtype": "uint8", "shape": [2], "base64": "AA=="},
        {"$type": "tensor", "dtype": "uint8", "shape": [1.5], "base64": "AA=="},
        {"$type": "dict", "entries": []},
        [math.nan],
    ],
)
def test_bad_json_forms_are_refused(document):
    with pytest.raises(ValueError):
        from_json(document)


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        (("complex64", (), bytes(8)), ValueError),
        (("uint8", [1], b"\0"), TypeError),
        (("uint8", (True,), b"\0"), ValueError),
        (("uint8", (-1, -1), b"\0"), ValueError),
        (("uint8", (1,), bytearray(1)), TypeError),
        (("uint16", (), b"\0"), ValueError),
        (("bool", (1,), b"\2"), ValueError),
    ],
)
def test_a_bad_tensor_is_refused(fields, error):
    with pytest.raises(error):
        TensorValue(*fields)


@pytest.mark.parametrize(("dtype", "code"), [("float16", "e"), ("float32", "f"), ("float64", "d")])
def test_a_float_tensor_is_accepted_exactly_when_it_is_finite(dtype, code):
    generator = random.Random(2)
    edges = [0x00, 0x7B, 0x7C, 0x7E, 0x7F, 0x80, 0xEF, 0xF0, 0xFC, 0xFF]
    for _ in range(3000):
        data = bytes(generator.choices(edges, k=2 * TENSOR_ITEM_SIZES[dtype]))
        if all(map(math.isfinite, struct.unpack(f"<2{code}", data))):
            assert TensorValue(dtype, (2,), data).data == data
        else:
            with pytest.raises(ValueError, match="finite"):
                TensorValue(dtype, (2,), data)


@pytest.mark.parametrize("dtype", TENSOR_ITEM_SIZES)
def test_numpy_arrays_convert_both_ways(dtype):
    array = numpy.arange(6).reshape(2, 3).astype(numpy.dtype(dtype).newbyteorder(">")).T
    tensor = TensorValue.from_numpy(array)
    back = tensor.to_numpy()
    assert (tensor.dtype, back.dtype.name, back.tolist()) == (dtype, dtype, array.tolist())
    assert back.flags.writeable
    assert not numpy.asarray(tensor).flags.writeable
    assert pickle.loads(pickle.dumps(tensor)) == tensor


@pytest.mark.parametrize(
    ("value", "advice"),
    [(numpy.float64(1), ".item()"), (numpy.ones(2), ".tolist()"), (Model(), "typed(")],
)
def test_a_common_slip_is_refused_with_its_remedy(value, advice):
    with pytest.raises(TypeError) as refusal:
        copy_policy_value([value])
    assert advice in str(refusal.value)


def test_a_contexts_mappings_are_read_only_copies():
    given = {"list": [1]}
    context = PolicyContext(None, None, given, given, 0)
    given["list"].append(2)
    context.environment_parameters["list"].append(3)
    assert context.metadata == context.environment_parameters == {"list": [1]}
    assert json.dumps(context.metadata.copy()) == '{"list": [1]}'
    with pytest.raises(TypeError):
        context.metadata["new"] = 1
    with pytest.raises(TypeError):
        PolicyContext(None, None, [], {}, 0)
    with pytest.raises(ValueError, match="policy_seed"):
        PolicyContext(None, None, {}, {}, True)


def test_policy_is_structural():
    assert isinstance(type("Any", (), {"act": print})(), Policy)
    assert not isinstance(object(), Policy)


def test_what_a_policy_imports_needs_the_standard_library_only():
    root = str(Path(__file__).parents[1])
    script = f"import sys; sys.path.append({root!r}); import evopolicygym.policy"
    subprocess.run([sys.executable, "-S", "-I", "-c", script], check=True)
