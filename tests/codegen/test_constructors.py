"""Calling a class refuses what its check refuses, though it does not descend into instances."""

import random
import sys

import attrs
import pytest

import codegen
from codegen.runtime import ABSENT, Model
from tests.codegen.random_schemas import random_schema, random_value
from tests.codegen.support import generated

LEAF = {"$ref": "#/$defs/Leaf"}


def tree(padding):
    """With many optional properties, the checks come from a table."""
    properties = {
        "next": {"$ref": "#"},
        "few": {"type": "array", "items": LEAF, "maxItems": 1},
        "many": {"type": "array", "items": {"anyOf": [LEAF, {"type": "null"}]}},
        "named": {"type": "object", "additionalProperties": LEAF},
        "pair": {"type": "array", "prefixItems": [{"type": "integer"}]},
    }
    leaf = {"type": "object", "properties": {"size": {"type": "integer", "maximum": 9}}}
    properties |= {f"flag{n}": {"type": "boolean"} for n in range(padding)}
    return {"type": "object", "properties": properties, "$defs": {"Leaf": leaf}}


@pytest.mark.parametrize("padding", [0, 20])
def test_a_constructor_tests_the_class_and_the_number_of_its_parts(padding):
    module = generated(tree(padding))
    leaf, root = module.Leaf(1), module.Root()
    made = module.Root(next=root, few=[leaf], many=[None, leaf], named={"a": leaf}, pair=(1,))
    assert module.structure(made.to_plain()) == made
    assert not module.is_valid({"next": root}) and not module.is_valid({"many": [leaf]})
    for place, fields in [
        ("/next", {"next": leaf}),
        ("/next", {"next": {}}),
        ("/next", {"next": 5}),
        ("/next", {"extra": {"next": 5}}),
        ("/few", {"few": [leaf, leaf]}),
        ("/few", {"few": leaf}),
        ("/many", {"many": [leaf, {"size": 10}]}),
        ("/named", {"named": {"a": root}}),
        ("/pair", {"pair": [1]}),
        ("/pair/0", {"pair": ("1",)}),
    ]:
        with pytest.raises(module.ValidationError) as caught:
            module.Root(**fields)
        assert caught.value.pointer == place


@pytest.mark.parametrize("padding", [0, 20])
def test_making_a_chain_never_walks_it(padding):
    module, chain, length = generated(tree(padding)), None, sys.getrecursionlimit() * 3
    for _ in range(length):
        chain = module.Root(next=chain)
    while chain:
        chain, length = chain.next, length - 1
    assert length == 0


def test_whatever_a_constructor_accepts_is_valid():
    made = refused = 0
    for seed in range(2000, 2060):
        rng = random.Random(seed)
        properties = {name: random_schema(rng) for name in "ab"}
        properties = {
            name: part | {"$id": f"urn:{name}"} if isinstance(part, dict) else part
            for name, part in properties.items()
        }
        module = generated({"type": "object", "title": "Pair", "properties": properties})
        plain = [{rng.choice("ab"): random_value(rng)} for _ in range(60)]
        typed = [module.structure(value) for value in plain if module.is_valid(value)]
        names = [field.name for field in attrs.fields(module.Pair) if field.name != "extra"]
        values = [getattr(each, name) for each in typed for name in names]
        values += [item for value in plain for item in value.values()]
        for name in names:
            for value in (value for value in values if value is not ABSENT):
                try:
                    instance = module.Pair(**{name.lstrip("_"): value})
                except module.ValidationError:
                    refused += 1
                else:
                    made += 1
                    assert isinstance(instance, Model) and module.is_valid(instance.to_plain())
    assert min(made, refused) > 1000


def test_a_subclass_is_built_as_itself():
    module = generated(tree(0))

    @attrs.frozen
    class Twig(module.Leaf):
        colour: str = "green"

    assert Twig.from_plain({"size": 2.0}) == Twig(size=2)
    with pytest.raises(module.ValidationError):
        Twig(size=10)


def test_a_table_of_constants_holds_each_to_its_value_and_kind():
    constants = {"a": 1, "b": 2.5, "c": True, "d": "x", "e": None}
    properties = {key: {"const": value} for key, value in constants.items()}
    space = codegen.compile_space({"type": "object", "properties": properties})
    assert all(map(space.is_valid, [{}, constants, {"a": 1.0}]))
    for wrong in [{"a": True}, {"a": 2}, {"b": "2.5"}, {"c": 1}, {"d": ["x"]}, {"e": 0}]:
        assert space.check(wrong).path == tuple(wrong)


def test_each_constraint_is_written_once():
    source = codegen.generate(tree(0) | {"required": ["few"]})
    assert source.count("<= 9") == source.count("<= 1") == 1


@pytest.mark.parametrize("numbers", [[], [1, 2], [1, 2.0], [10**400, 2.0], [1e308, 1e308]])
def test_a_list_of_whole_numbers_is_built_as_ints(numbers):
    typed = generated({"type": "array", "items": {"type": "integer"}}).structure(numbers)
    assert typed == numbers and typed is not numbers and {int} >= set(map(type, typed))
