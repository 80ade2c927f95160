import copy
import json
from pathlib import Path

import pytest

import codegen
from codegen.changes import _editions
from evopolicygym._base.json_values import from_json
from evopolicygym.diff import diff_files
from evopolicygym.errors import InputError
from tests.diff.support import differ

ROOT = Path(__file__).parents[2]
GONE = ...  # prints the same in every process, as the names of tests must


def closed(**properties):
    keys = {"properties": properties, "required": list(properties)}
    return {"type": "object", **keys, "additionalProperties": False}


def image(**rule):
    return {"tensor": {"dtype": "float32", "shape": [2], "minimum": 0, "maximum": 1} | rule}


PLAIN = {
    "id": "example/Walk/mean-return-v1",
    "name": "Walk",
    "description": "Walk.",
    "max_episode_steps": 20,
    "primary_metric": "mean_return",
    "score_direction": "maximize",
    "failure_return": -20,
    "seed_domain": "example/seeds",
    "accepts_config": True,
    "metadata": {"unit": "metre"},
    "retries": {"limit": 2, "penalty": 1},
    "parameters": {"properties": {"length": {"type": "integer", "minimum": 2, "default": 5}}},
    "observation_space": closed(
        at={"type": "integer", "maximum": 10},
        legal={"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2},
    ),
    "action_space": {"enum": ["left", "right"]},
    "scenario": closed(wind={"type": "number", "maximum": 1}),
    "step_metrics": closed(slips={"type": "integer"}),
    "feedback": closed(note={"type": "string"}),
    "fixtures": [{"episode": {"environment_seed": 7}, "actions": ["left"], "rewards": [-1]}],
}
FOLLOWING = PLAIN | {
    "id": {"$text": "example/Walk-{level}/mean-return-v1"},
    "max_episode_steps": {"$formula": "10 * size"},
    "failure_return": {"$formula": "-size * cost"},
    "profiles": {"level": {"small": {"size": 5}, "large": {"size": 16}}},
    "parameters": {
        "properties": {
            "level": {"default": "small"},
            "cost": {"type": "number", "minimum": 0, "default": 1},
            "compass": {"type": "boolean", "default": False},
            "cells": {"type": "integer", "$formula": "size * size"},
        }
    },
    "observation_space": closed(
        row={"type": "integer", "maximum": {"$formula": "size - 1"}},
        spent={"type": "number", "maximum": {"$formula": "cost"}},
        heading={"$when": "compass", "type": "number", "maximum": 360},
    ),
}
MASKED = PLAIN | {"action_mask": "legal"}
SIMULATED = {key: PLAIN[key] for key in list(PLAIN)[:7]} | {
    "gymnasium": {"id": "Walk-v0"},
    "observation_space": closed(x={"type": "number"}, y={"type": "number"}),
    "action_space": {"enum": ["left", "right"]},
}
TOOLS = {key: each for key, each in PLAIN.items() if key not in ("action_space", "fixtures")} | {
    "tools": {
        "go": {
            "description": "Go.",
            "parameters": {"properties": {"by": {"type": "integer", "default": 1}}},
        },
        "stop": {"description": "Stop."},
    }
}


def edited(file, pointer, value):
    file = holder = copy.deepcopy(file)
    *outer, last = (int(each) if each.isdigit() else each for each in pointer.split("/"))
    for step in outer:
        holder = holder[step]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return file


EDITS = [
    (PLAIN, "$schema", "benchmark.schema.json", "harmless"),
    (PLAIN, "$defs", {"Unused": {"type": "null"}}, "harmless"),
    (PLAIN, "id", "example/Walk/mean-return-v2", "harmless"),
    (PLAIN, "name", "Stroll", "harmless"),
    (PLAIN, "description", "Stroll.", "harmless"),
    (PLAIN, "max_episode_steps", 60, "incomparable"),
    (PLAIN, "primary_metric", "success_rate", "incomparable"),
    (PLAIN, "score_direction", "minimize", "incomparable"),
    (PLAIN, "failure_return", -21, "incomparable"),
    (PLAIN, "enforce_failure_return", True, "incomparable"),
    (PLAIN, "seed_domain", GONE, "incomparable"),
    (PLAIN, "accepts_config", False, "breaking"),
    (PLAIN, "metadata/unit", "foot", "incomparable"),
    (PLAIN, "metadata", GONE, "breaking"),
    (PLAIN, "metadata/author", "nobody", "harmless"),
    (PLAIN, "retries/penalty", 2, "incomparable"),
    (PLAIN, "retries", GONE, "incomparable"),
    (PLAIN, "splits", ["train", "test"], "breaking"),
    (PLAIN, "splits", ["test", "train", "validation", "hard"], "harmless"),
    (PLAIN, "parameters", GONE, "breaking"),
    (PLAIN, "parameters/properties/length/minimum", 3, "breaking"),
    (PLAIN, "parameters/properties/length/minimum", 1, "harmless"),
    (PLAIN, "parameters/properties/length/default", 6, "incomparable"),
    (PLAIN, "parameters/properties/length/readOnly", True, "breaking"),
    (PLAIN, "parameters/properties/width", {"type": "integer", "default": 1}, "harmless"),
    (PLAIN, "observation_space/properties/at/maximum", 11, "breaking"),
    (PLAIN, "observation_space/properties/at/maximum", 9, "harmless"),
    (PLAIN, "observation_space/properties/at/description", "Where.", "harmless"),
    (PLAIN, "observation_space/required", ["at"], "breaking"),
    (PLAIN, "action_space/enum", ["left"], "breaking"),
    (PLAIN, "action_space/enum", ["right", "left", "wait"], "harmless"),
    (PLAIN, "action_mask", "legal", "incomparable"),
    (MASKED, "action_space/enum", ["right", "left"], "incomparable"),
    (PLAIN, "scenario/properties/wind/maximum", 2, "incomparable"),
    (PLAIN, "scenario", GONE, "incomparable"),
    (PLAIN, "step_metrics", GONE, "harmless"),
    (PLAIN, "feedback/properties/note/type", "integer", "harmless"),
    (PLAIN, "fixtures", [], "harmless"),
    (PLAIN, "fixtures/0/rewards", [-2], "incomparable"),
    (SIMULATED, "gymnasium/id", "Walk-v1", "incomparable"),
    (SIMULATED, "gymnasium/options", {"gravity": 1}, "incomparable"),
    (SIMULATED, "gymnasium", GONE, "unknown"),
    (SIMULATED, "action_space/enum", ["right", "left"], "incomparable"),
    (
        SIMULATED,
        "observation_space",
        closed(y={"type": "number"}, x={"type": "number"}),
        "incomparable",
    ),
    (TOOLS, "tools/stop", GONE, "breaking"),
    (TOOLS, "tools/jump", {"description": "Jump."}, "harmless"),
    (TOOLS, "tools/go/description", "Walk on.", "harmless"),
    (TOOLS, "tools/go/parameters/required", ["by"], "breaking"),
    (TOOLS, "tools/go/parameters/properties/by/default", 2, "incomparable"),
    (FOLLOWING, "profiles/level/large/size", 15, "incomparable"),
    (FOLLOWING, "profiles/level/large", GONE, "breaking"),
    (FOLLOWING, "profiles/level/huge", {"size": 32}, "harmless"),
    (FOLLOWING, "max_episode_steps/$formula", "size*10", "harmless"),
    (FOLLOWING, "max_episode_steps", 50, "incomparable"),
    (FOLLOWING, "failure_return/$formula", "-size*cost", "harmless"),
    (FOLLOWING, "failure_return/$formula", "-size * max(1, cost)", "incomparable"),
    (FOLLOWING, "failure_return/$formula", "-size * min(cost, 1e9)", "unknown"),
    (FOLLOWING, "parameters/properties/cells/$formula", "size * 5", "incomparable"),
    (FOLLOWING, "observation_space/description", "The room.", "harmless"),
    (FOLLOWING, "observation_space/properties/row/maximum/$formula", "2 * size - 6", "breaking"),
    (FOLLOWING, "observation_space/properties/heading/maximum", 361, "breaking"),
    (
        FOLLOWING,
        "observation_space/properties/spent/maximum/$formula",
        "cost if cost < 1e9 else 2e9",
        "unknown",
    ),
]


@pytest.mark.parametrize(("file", "pointer", "value", "effect"), EDITS, ids=lambda v: str(v)[:40])
def test_each_key(tmp_path, file, pointer, value, effect):
    result = differ(tmp_path, file, edited(file, pointer, value), "benchmark.json")
    assert result.changes[0].effect == effect
    assert result.passed == (effect == "harmless")


@pytest.mark.parametrize("file", [PLAIN, FOLLOWING, SIMULATED, TOOLS])
def test_a_file_is_the_same_as_itself(tmp_path, file):
    assert differ(tmp_path, file, dict(reversed(file.items())), "benchmark.json").verdict == "same"


def test_a_key_that_is_added_later_is_not_harmless(tmp_path, monkeypatch):
    class Later(_editions.BenchmarkFile):
        def __init__(self, path, **options):
            super().__init__(path, **options)
            self.facts["discount"] = 0.9 if path.parent.name == "old" else 0.5

    monkeypatch.setattr(_editions, "BenchmarkFile", Later)
    [change] = differ(tmp_path, PLAIN, PLAIN, "benchmark.json").changes
    assert (change.effect, change.pointer) == ("incomparable", "/discount")


def test_a_new_id_excuses_only_what_has_it(tmp_path):
    longer = edited(PLAIN, "max_episode_steps", 60) | {"id": "example/Walk/mean-return-v2"}
    result = differ(tmp_path, PLAIN, longer, "benchmark.json")
    assert (result.verdict, result.passed, result.changes[0].accepted) == (
        "breaking",
        True,
        "the id has changed",
    )

    old = edited(FOLLOWING, "parameters/properties/cost/enum", [1, 2])
    renamed = edited(old, "id/$text", "example/Walk-{level}/mean-return-v{1 if size < 9 else 2}")
    for level, size, passed in (("large", 17, True), ("small", 6, False)):
        new = edited(renamed, f"profiles/level/{level}/size", size)
        assert differ(tmp_path, old, new, "benchmark.json").passed is passed


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (image(), image(maximum=1.0000002)),
        (image(minimum=[0, 0.5]), image()),
        (image(), image(minimum=[0, None])),
        (image(dtype="uint8", maximum=254), image(dtype="uint8", maximum=255)),
        (image(), {"anyOf": [image(), image(shape=[3])]}),
        (image(), {"anyOf": [image(), image(dtype="float64")]}),
        ({"type": "number", "maximum": 3.4028234663852886e38}, {"type": "number"}),
        ({"bytes": {"maxLength": 2}}, {"bytes": {"maxLength": 3}}),
        ({"tuple": [{"const": 1}]}, {"tuple": [{"enum": [1, 2]}]}),
        (
            {"tuple": [{"const": 1}]},
            {"anyOf": [{"tuple": [{"const": 1}]}, {"tuple": [image()] * 2}]},
        ),
        (
            {"type": "string", "maxLength": 10, "format": "date"},
            {"type": "string", "maxLength": 10},
        ),
    ],
)
def test_observations_may_narrow_and_actions_may_widen(tmp_path, narrow, wide):
    file = edited(PLAIN, "fixtures", GONE)
    for key, old, new in (("action_space", wide, narrow), ("observation_space", narrow, wide)):
        old, new = file | {key: old}, file | {key: new}
        assert differ(tmp_path, new, old, "benchmark.json").verdict == "compatible"
        change = differ(tmp_path, old, new, "benchmark.json").changes[0]
        assert change.effect == "breaking"
        witness = from_json(change.witness)
        assert codegen.compile_space(wide).is_valid(witness)
        assert not codegen.compile_space(narrow).is_valid(witness)


def test_bounds_that_are_one_float32_are_the_same(tmp_path):
    old, new = (PLAIN | {"observation_space": image(maximum=each)} for each in (0.1, 0.1 + 1e-12))
    assert differ(tmp_path, old, new, "benchmark.json").verdict == "compatible"


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ('\ufeff{ "wind" : 0.25 }\r\n\r\n{"wind":1.0}', "same"),
        ('{"wind": 0.25}\n{"wind": 0.125}', "breaking"),
        ('{"wind": 1}\n{"wind": 0.25}', "breaking"),
        ('{"wind": 0.25}', "breaking"),
        ('{"wind": 0.25}\n{"wind": 1}\n{"wind": 0.125}', "breaking"),
    ],
)
def test_tasks_count_by_their_content_and_are_not_shown(tmp_path, lines, verdict):
    for side, text in (("old", '{"wind": 0.25}\n{"wind": 1}\n'), ("new", lines)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "train.jsonl").write_text(text)
    file = PLAIN | {"tasks": {"train": "train.jsonl"}}
    result = differ(tmp_path, file, file, "benchmark.json")
    assert result.verdict == verdict
    assert [each.pointer for each in result.changes] == ["/tasks/train"] * (verdict != "same")
    assert "wind" not in repr(result.changes)


def test_every_key_of_the_file_is_tried_here():
    keys = json.loads((ROOT / "schemas/benchmark.schema.json").read_text())["properties"]
    assert keys.keys() == {"tasks", *(pointer.partition("/")[0] for _, pointer, _, _ in EDITS)}


def test_a_benchmark_file_is_not_compared_with_a_schema(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(PLAIN))
    (tmp_path / "b.json").write_text('{"type": "string"}')
    with pytest.raises(InputError, match=r"a\.json: is a benchmark file, but .*b\.json is not"):
        diff_files(tmp_path / "b.json", tmp_path / "a.json")
