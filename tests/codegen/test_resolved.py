"""Every reader of a schema sees what the compiler sees, however the schema is spelt."""

import itertools
import random

import jsonschema
import numpy
import pytest

import codegen
from codegen import Tensor, compile_space, publish_space, resolve_schema, resolve_space
from codegen.runtime import to_tagged
from evopolicygym.authoring import narrow
from evopolicygym.authoring.gymnasium import action_codec
from evopolicygym.authoring.sampling import Sampler
from evopolicygym.evaluation import evaluate
from evopolicygym.policy import TensorValue
from tests.evaluation.support import Echo, program

DRAFT = "https://json-schema.org/draft/2020-12/schema"
DIGIT = {"type": "integer", "minimum": 0, "maximum": 9}
PUSH = {"tensor": {"dtype": "float32", "shape": [2], "minimum": -1, "maximum": 1}}


def closed(**properties):
    limits = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **limits}


def array(item, length):
    return {"type": "array", "items": item, "minItems": length, "maxItems": length}


MOVE = {
    "oneOf": [
        closed(kind={"const": "dense"}, data=PUSH),
        closed(kind={"const": "list"}, data=array({"type": "number", "maximum": 1}, 2)),
        closed(kind={"const": "pair"}, data={"tuple": [DIGIT, DIGIT]}),
    ]
}
SPACE = closed(moves=array(MOVE, 3), rows=array(PUSH, 2))


def respelt(schema, seed):
    """The same space, by way of references, anchors, ids, allOf and nested unions."""
    choose, names, definitions = random.Random(seed).choice, itertools.count(), {}

    def refer(part):
        name = f"d{next(names)}"
        keywords, address = choose(
            [
                ({}, f"root#/$defs/{name}"),
                ({"$anchor": name}, f"root#{name}"),
                ({"$id": name}, name),
                ({"$id": name, "$anchor": "a"}, f"{name}#a"),
            ]
        )
        definitions[name] = {**keywords, **part}
        return {"$ref": address}

    def split(part):
        if "tensor" in part:
            low, high = (part["tensor"] | loose for loose in ({"maximum": 9}, {"minimum": -9}))
            return part | {"tensor": low}, {"tensor": high}
        apart = [key for key in ("type", "maximum", "required", "maxItems") if key in part]
        return {k: v for k, v in part.items() if k not in apart}, {k: part[k] for k in apart}

    def spell(part):
        part = dict(part)
        for keyword in part.keys() & {"oneOf", "tuple"}:
            part[keyword] = list(map(spell, part[keyword]))
        if "oneOf" in part and choose([True, False]):
            part = {"anyOf": [part["oneOf"][0], refer({"oneOf": part["oneOf"][1:]})]}
        if "properties" in part:
            part["properties"] = {key: spell(each) for key, each in part["properties"].items()}
        if "items" in part:
            part["items"] = spell(part["items"])
        for _ in range(2):
            first, second = split(part)
            match choose(["as is", "reference", "allOf", "sibling", "union"]):
                case "reference":
                    part = refer(part)
                case "allOf":
                    part = {"allOf": [first, second]}
                case "sibling":
                    part = refer(first) | second
                case "union":
                    part = {"anyOf": [False, {"oneOf": [part]}]}
        return part

    root = {"$schema": DRAFT, "$id": "https://example.invalid/root", **spell(schema)}
    return root | {"$defs": definitions}


@pytest.mark.parametrize("seed", range(25))
def test_equivalent_spellings_give_the_same_samples_and_the_same_gymnasium_space(seed):
    spelt = compile_space(respelt(SPACE, seed))
    theirs, ours = Sampler(spelt, seed), Sampler(SPACE, seed)

    samples = [theirs.sample() for _ in range(5)]
    assert samples == [ours.sample() for _ in samples]
    codec = action_codec(spelt)
    assert codec.space == action_codec(SPACE).space
    assert [codec.decode(codec.encode(each)) for each in samples] == samples


@pytest.mark.parametrize("seed", range(6))
def test_a_correct_numpy_action_is_accepted_under_every_spelling(seed):
    space = respelt(SPACE, seed)
    moves = "[{'kind': k, 'data': np.array([0, 1])} for k in ('dense', 'list', 'pair')]"
    policy = program(f"return {{'moves': {moves}, 'rows': np.eye(2)}}", "import numpy as np")

    [[action]] = evaluate(policy, Echo(action_space=space)).feedback.content

    up, right = (TensorValue.from_numpy(row) for row in numpy.eye(2, dtype="float32"))
    assert [move["data"] for move in action["moves"]] == [right, [0, 1], (0, 1)]
    assert action["rows"] == [up, right]


@pytest.mark.parametrize("declared", [{"$schema": DRAFT}, {}], ids=["schema", "prose"])
def test_an_anchor_leads_to_a_tensor(declared):
    space = {**declared, "$ref": "#push", "$defs": {"Push": {"$anchor": "push", **PUSH}}}
    policy = program("return np.zeros(2, 'float32')", "import numpy as np")

    result = evaluate(policy, Echo(action_space=space))

    assert result.feedback.content == [[TensorValue("float32", (2,), bytes(8))]]


def test_titles_and_descriptions_are_kept_nearest_first():
    resolved = resolve_space(
        {
            "title": "Action",
            "oneOf": [{"$ref": "#go", "description": "Here."}, {"const": 0}],
            "$defs": {
                "Go": {"$anchor": "go", "title": "Go", "description": "Far."}
                | closed(to={"title": "Target", "allOf": [DIGIT]})
            },
        }
    )

    go, stay = resolved.forms
    assert (resolved.title, resolved.description) == ("Action", None)
    assert (go.title, go.description, stay.title) == ("Go", "Here.", "Action")
    assert go.properties["to"].title == "Target"


def test_limits_from_several_places_are_merged():
    def only(schema):
        [form] = resolve_space(schema).forms
        return form

    number = only(
        {"allOf": [{"type": "number", "exclusiveMinimum": 2}, DIGIT], "not": {"const": 5}}
    )
    assert (number.kind, number.bounds, number.other_keywords) == ("integer", (3, 9), {"not"})
    lower = {"tensor": PUSH["tensor"] | {"maximum": [0, None]}}
    assert only({"allOf": [PUSH, lower]}).tensor == Tensor("float32", (2,), -1, (0, 1))
    assert only({"enum": [1, 20, "x"], **DIGIT}).values == (1,)
    for nothing in (PUSH | {"tuple": []}, DIGIT | {"minimum": 10}, closed(a=False)):
        assert not resolve_space(nothing).forms


def test_a_recursive_schema_is_a_cycle():
    [form] = resolve_schema({"type": "array", "items": {"$ref": "#"}}).forms
    [inner] = form.items.forms

    assert inner.items is form.items


def test_an_unstated_type_is_exact_in_forms_and_guessed_in_intended_forms():
    resolved = resolve_schema({"minimum": 0})

    assert [form.kind for form in resolved.intended_forms] == ["number"]
    assert len(resolved.forms) == 6
    written = resolve_schema({"type": ["string", "integer", "null"]})
    assert [form.kind for form in written.forms] == ["string", "integer", "null"]


def test_unions_that_multiply_are_cut_short_and_still_sampled():
    either = [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(13)]
    schema = {"type": "object", "allOf": either}

    assert not resolve_space(schema).is_complete
    assert len(Sampler(schema).sample()) == 13


def test_a_mistake_is_a_schema_error():
    with pytest.raises(codegen.SchemaError, match="no anchor 'missing'"):
        resolve_space({"$ref": "#missing"})


@pytest.mark.parametrize("seed", range(5))
def test_narrow_reaches_one_place_through_references(seed):
    schema = respelt(closed(a=array(DIGIT, 1), b=array(DIGIT, 1)), seed)

    space = compile_space(narrow(schema, "/properties/a/items", maximum=4))

    assert space.is_valid({"a": [4], "b": [9]})
    assert not space.is_valid({"a": [5], "b": [0]})
    with pytest.raises(ValueError, match="/properties/c"):
        narrow(schema, "/properties/c", maximum=4)


@pytest.mark.parametrize("seed", range(8))
def test_a_published_space_means_the_same_here_and_to_another_validator(seed):
    nested = {"tuple": [{"tuple": []}, {"bytes": {"minLength": 3, "maxLength": 6}}, PUSH]}
    schema = respelt(closed(move=MOVE, nested=nested), seed)
    published = publish_space(schema)
    ours, theirs = compile_space(published), jsonschema.Draft202012Validator(published)
    sampler = Sampler(schema, seed)

    theirs.check_schema(published)
    assert publish_space(published) == published
    for _ in range(10):
        value = sampler.sample()
        assert ours.is_valid(value)
        assert theirs.is_valid(to_tagged(value))
        assert not ours.is_valid(to_tagged(value))
        for wrong in (
            [(), b"abc", value["nested"][2]],
            ((), b"", value["nested"][2]),
            ((), b"abc"),
        ):
            assert not theirs.is_valid(to_tagged(value | {"nested": wrong}))
    assert not any(map(ours.is_valid, sampler.near_misses(200)))
