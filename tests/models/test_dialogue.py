"""The one mapping between spaces and what a language model reads and writes."""

import base64
import io
import json

import jsonschema
import numpy
import pytest
from PIL import Image

from evopolicygym._dialogue import Dialogue, Unreadable
from evopolicygym.authoring.sampling import Sampler
from evopolicygym.catalog import load_named
from evopolicygym.policy import TensorValue

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def closed(**properties):
    rest = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **rest}


def call(name, **parameters):
    return closed(name={"const": name}, arguments=closed(**parameters)) | {"description": name}


def tensor(dtype, *shape, **bounds):
    return {"tensor": {"dtype": dtype, "shape": list(shape), **bounds}}


SPACES = {
    "enum": {"enum": ["left", "right"]},
    "number": {"type": "number", "minimum": -2, "maximum": 2},
    "tensor": tensor("float32", 2, 3, minimum=-1, maximum=1),
    "tuple": {"tuple": [{"type": "integer"}, {"bytes": {"maxLength": 4}}, tensor("uint8", 2)]},
    "object": closed(action={"type": "boolean"}),
    "optional": {"type": ["integer", "null"]},
    "one tool": call("search", text={"type": "string", "maxLength": 65536}),
    "tools": {"oneOf": [call("a b"), call("a.b", at=tensor("int8", 1))]},
    "tree": {"type": "array", "items": {"$ref": "#"}, "maxItems": 2},
}


def dialogue(name):
    return Dialogue(DRAFT | SPACES[name])


@pytest.mark.parametrize("name", [*SPACES, "balatro", "pendulum", "doorkey"])
def test_every_action_comes_back_from_its_call_and_from_its_text(name):
    space = DRAFT | SPACES[name] if name in SPACES else load_named(name, []).spec.action_space
    mapping, sampler = Dialogue(space), Sampler(space, seed=0)
    tools = {each["function"]["name"]: each["function"] for each in mapping.definitions()}
    assert "$ref" not in json.dumps(tools) and 'maxLength": 65536' not in json.dumps(tools)
    for _ in range(25):
        action = sampler.sample()
        called, arguments = mapping.call_of(action)
        jsonschema.validate(arguments, tools[called]["parameters"])
        assert mapping.action_of(called, json.dumps(arguments)) == action
        jsonschema.validate(json.loads(text := mapping.text_of(action)), mapping.reply_schema())
        assert mapping.read(text) == action


def test_a_tagged_union_has_a_tool_for_each_kind():
    mapping = Dialogue.of(load_named("balatro", []).spec)
    assert (mapping.format, len(mapping.tools)) == ("tools", 21)
    action = mapping.action_of("play_hand", '{"card_indices": [0]}')
    assert action == {"kind": "play_hand", "card_indices": [0]}
    assert mapping.action_of("cash_out", "") == {"kind": "cash_out"}
    assert [each["function"]["name"] for each in mapping.definitions([action])] == ["play_hand"]
    with pytest.raises(Unreadable, match="no argument `kind`"):
        mapping.action_of("cash_out", {"kind": "skip_blind"})


@pytest.mark.parametrize(
    "text", ["left", '"left"', ' {"action": "left"}\n', 'So:\n```JSON\n{"action": "left"}\n```']
)
def test_replies_as_models_write_them(text):
    assert dialogue("enum").read(text) == "left"


@pytest.mark.parametrize(
    "text", ["", "left or right", '{"action": ', "```\n1\n```\n```\n2\n```", "[" * 5000, "1e999"]
)
def test_nothing_is_guessed(text):
    with pytest.raises(Unreadable):
        dialogue("enum").read(text)


@pytest.mark.parametrize("items", [[1.5, 2], [True, 2], ["1", 2], [256, 0], [-1, 0], [[1], 2]])
def test_nothing_is_coerced_into_a_tensor(items):
    assert Dialogue(DRAFT | tensor("uint8", 2)).read(json.dumps(items)) == items


def test_pictures_are_set_apart_and_grids_of_codes_are_not():
    pixels = numpy.random.default_rng(0).integers(0, 11, (40, 32, 3), dtype="uint8")
    space = closed(view=tensor("uint8", 40, 32, 3), codes=tensor("uint8", 40, 32, 3, maximum=10))
    value = TensorValue.from_numpy(pixels)
    shown = Dialogue(None, DRAFT | space).show({"codes": value, "view": value})
    assert json.loads(shown.text) == {"codes": pixels.tolist(), "view": "<picture 1>"}
    [picture] = shown.pictures
    assert (numpy.array(Image.open(io.BytesIO(base64.b64decode(picture.base64)))) == pixels).all()
    assert shown.content[1]["image_url"]["url"].startswith("data:image/png;base64,")


def test_the_prompt_has_the_files_descriptions():
    spec = load_named("cartpole", []).spec
    prompt = Dialogue.of(spec).prompt(spec)
    for words in (spec.description, "- [2]: pole_angle: Radians from upright.", "0 pushes the"):
        assert words in prompt
