"""What is derived from a module's checks as it runs: all errors, and the one-pass `structure`."""

import importlib
import pickle
import random

import jsonschema_rs
import pytest

import codegen
from codegen.runtime import pointer
from tests.codegen.support import assert_verdict, generated, heat, load

COUNT = {"type": "integer", "minimum": 0}
SCALARS = [
    (COUNT, [0, 7, 2.0]),
    ({"type": "number", "maximum": 5}, [1, 2.5, 2.0]),
    ({"enum": [1, 2]}, [1, 2.0]),
    ({"type": ["integer", "null"]}, [None, 3, 3.0]),
    ({"type": "string", "maxLength": 2}, ["", "ab"]),
    ({"type": "boolean"}, [True]),
]
KEYS = ["n", "draft", "value", "from", "a-b", *(f"key{number}" for number in range(12))]
JUNK = [-1, -1, 9.5, "long", None, [], {}, [-1, -1], {"unknown": 1}]


def shaped(rng, depth, has_unions):
    """A schema of the shapes that real ones have, and a function that draws valid values of it."""
    roll = rng.random() if depth else 1
    if roll < 0.5:
        keys = rng.sample(KEYS, rng.choice([1, 2, 4, 14]))
        fields = {
            key: shaped(rng, depth - 1 if at < 3 else 0, has_unions) for at, key in enumerate(keys)
        }
        required = keys[: rng.randrange(4)]
        schema = {"type": "object", "properties": {key: fields[key][0] for key in keys}}
        schema |= {"required": required, "additionalProperties": rng.choice([True, False, COUNT])}
        return schema, lambda: {
            k: fields[k][1]() for k in keys if k in required or rng.random() < 0.5
        }
    if roll < 0.75:
        inner, draw = shaped(rng, depth - 1, has_unions)
        if roll < 0.6:
            return {"type": "object", "additionalProperties": inner}, lambda: {
                "x": draw(),
                "y": draw(),
            }
        if roll < 0.65:
            return {"type": "array", "prefixItems": [COUNT], "items": inner}, lambda: [
                1,
                draw(),
                draw(),
            ]
        return {"type": "array", "items": inner, "maxItems": 2}, lambda: [draw(), draw()]
    if roll < 0.95 and has_unions:
        members = {f"m{n}": shaped(rng, depth - 1, True) for n in range(rng.choice([2, 6]))}
        is_tagged = rng.random() < 0.5
        branches = []
        for name, (inner, _) in members.items():
            properties = {"tag": {"const": name}, "it": inner} if is_tagged else {name: inner}
            closed = {"required": list(properties), "additionalProperties": False}
            branches.append({"type": "object", "properties": properties, **closed})

        def member():
            name = rng.choice(list(members))
            content = members[name][1]()
            return rng.choice(
                [{"tag": name, "it": content} if is_tagged else {name: content}, "text"]
            )

        return {rng.choice(["oneOf", "anyOf"]): [*branches, {"type": "string"}]}, member
    schema, values = rng.choice(SCALARS)
    return schema, lambda: rng.choice(values)


def spoilt(rng, value):
    if rng.random() < 0.12:
        return rng.choice(JUNK)
    if isinstance(value, list):
        return [spoilt(rng, item) for item in value * rng.choice([1, 1, 2])]
    if isinstance(value, dict):
        kept = {key: spoilt(rng, item) for key, item in value.items() if rng.random() < 0.9}
        return kept | rng.choice([{}, {}, {"odd": -1, "other": -1}])
    return value


def test_the_places_of_all_errors_are_those_of_an_independent_validator():
    counts = []
    for seed in range(25):
        rng = random.Random(seed)
        schema, draw = shaped(rng, 3, has_unions=False)
        module, oracle = generated(schema), jsonschema_rs.validator_for(schema)
        for value in (spoilt(rng, draw()) for _ in range(30)):
            wanted = {
                pointer([*error.instance_path, *step])
                for error in oracle.iter_errors(value)
                for step in [[key] for key in getattr(error.kind, "unexpected", ())] or [[]]
            }
            found = {error.pointer for error in module.errors(value)}
            assert found == wanted, (schema, value)
            counts.append(len(found))
    assert counts.count(0) > 50 and sum(count > 2 for count in counts) > 50


def test_each_missing_and_unknown_property_is_an_error_of_its_own():
    properties = {"age": COUNT, "name": {"type": "string"}, "town": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    module = generated(schema | {"additionalProperties": False})
    value = {"age": -1, "nmae": "", "x": 0}
    with pytest.raises(module.ValidationError) as caught:
        module.Root.from_plain(value)
    assert [(error.pointer, error.expected[-8:]) for error in caught.value.errors] == [
        ("", "y 'name'"),
        ("", "y 'town'"),
        ("/nmae", "'name'?)"),
        ("/x", ", 'town'"),
        ("/age", " least 0"),
    ]
    assert len(pickle.loads(pickle.dumps(caught.value)).errors) == 1
    assert len(codegen.compile_space(schema).errors(value)) == 3
    assert module.errors({"age": 1, "name": "", "town": ""}) == []


def test_a_union_lists_the_errors_of_the_alternative_that_was_meant():
    pair = {"type": "object", "properties": {"a": COUNT, "b": COUNT}}
    module = generated({"anyOf": [{"type": "object", "maxProperties": 0}, pair]})
    assert [error.pointer for error in module.errors({"a": -1, "b": -1})] == ["/a", "/b"]


def test_a_much_used_structure_gives_what_a_new_one_does():
    verdicts = []
    for seed in range(30):
        rng = random.Random(seed)
        schema, draw = shaped(rng, 3, has_unions=True)
        source, oracle = codegen.generate(schema), jsonschema_rs.validator_for(schema)
        new, used = load(source), heat(load(source))
        for value in (each for _ in range(20) for each in (draw(), spoilt(rng, draw()))):
            verdicts.append(oracle.is_valid(value))
            assert_verdict(used, value, verdicts[-1])
            assert not verdicts[-1] or repr(used.structure(value)) == repr(new.structure(value))
    assert 0.5 < sum(verdicts) / len(verdicts) < 0.9


@pytest.mark.parametrize("other", [{"type": "number"}, {"type": "number", "maximum": 5}])
def test_a_whole_number_stays_an_int_where_a_fraction_would_do_too(other):
    module = heat(generated({"items": {"anyOf": [{"type": "integer"}, other]}}))
    assert repr(module.structure([2.0, 2.5])) == "[2, 2.5]"


def test_a_much_used_structure_reads_each_part_once():
    class Counting(dict):
        reads = 0

        def __getitem__(self, key):
            self.reads += 1
            return super().__getitem__(key)

    cell = {"type": "object", "properties": {"x": COUNT, "y": COUNT}, "required": ["x", "y"]}
    properties = {f"flag{n}": {"type": "boolean"} for n in range(20)}
    cells = {"type": ["array", "null"], "items": {"oneOf": [cell, {"type": "string"}]}}
    module = heat(generated({"type": "object", "properties": properties | {"cells": cells}}))
    part = Counting(x=1, y=2)
    assert module.structure({"cells": [part]}).cells[0].y == 2 and part.reads == 2


def test_a_source_that_changed_after_its_import_is_not_used(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = codegen.generate({"type": "array", "items": COUNT}).replace("item >= 0", "item >= 1")
    (tmp_path / "edited.py").write_text(source)
    module = importlib.import_module("edited")
    (tmp_path / "edited.py").write_text(source.replace("item >= 1", "item != 1"))
    with pytest.raises(module.ValidationError):
        heat(module).structure([0])
    with pytest.warns(RuntimeWarning, match="only the first error"):
        assert len(module.errors([0, 0])) == 1


def test_a_long_run_of_conditions_on_one_property_keeps_its_meaning():
    def case(kind, maximum):
        options = {"type": "object", "properties": {"size": {"maximum": maximum}}}
        return {
            "if": {"properties": {"kind": {"const": kind}}},
            "then": {"properties": {"it": options}},
        }

    schema = {"type": "object", "allOf": [case(kind, at // 2) for at, kind in enumerate("abcdef")]}
    module, oracle = heat(generated(schema)), jsonschema_rs.validator_for(schema)
    for kind in [{}, *({"kind": each} for each in [*"abcdefg", None, []])]:
        for value in (kind | {"it": {"size": size}} for size in range(4)):
            assert_verdict(module, value, oracle.is_valid(value))
