import itertools
import json

import jsonschema_rs
import pytest

from evopolicygym.diff import diff_files
from evopolicygym.errors import InputError
from tests.diff.support import differ

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def closed(**properties):
    keys = {"properties": properties, "required": list(properties)}
    return {"type": "object", **keys, "additionalProperties": False}


def tagged(keyword="oneOf", **branches):
    return {keyword: [closed(kind={"const": tag}, value=each) for tag, each in branches.items()]}


def tree(name, leaf):
    children = {"type": "array", "items": {"$ref": f"#/$defs/{name}"}}
    return {"$ref": f"#/$defs/{name}", "$defs": {name: closed(leaf=leaf, children=children)}}


def with_logic(count):
    hard = {
        "not": {"pattern": r"^(a+)\1$"},
        "if": {"pattern": "^(?!x)"},
        "then": {"oneOf": [{"pattern": r"\p{Lu}"}, {"pattern": "(?<=b)c"}]},
    }
    rules = [{"if": {"required": [f"k{n}"]}, "then": {"required": [f"v{n}"]}} for n in range(40)]
    return {"properties": {"hard": hard, "count": count}, "allOf": rules}


def conditional(limit):
    return {"if": {"properties": {"a": {"const": 1}}}, "then": {"properties": {"b": limit}}}


def sealed(**branches):
    options = [
        {"properties": {"kind": {"const": tag}, tag: each}, "required": ["kind"]}
        for tag, each in branches.items()
    ]
    return {"type": "object", "oneOf": options, "unevaluatedProperties": False}


# The first takes less than the second. The pointer is where it refuses the second's values.
NARROWER = [
    (WHOLE, {"type": "number"}, "/type"),
    ({"maximum": 3}, {"maximum": 4}, "/maximum"),
    ({"exclusiveMinimum": 0}, {"minimum": 0}, "/exclusiveMinimum"),
    ({"multipleOf": 0.3}, {"multipleOf": 0.1}, "/multipleOf"),
    ({"enum": [1, "a"]}, {"enum": ["a", 1, None]}, "/enum"),
    ({"enum": [1, 2]}, WHOLE | {"minimum": 1, "maximum": 3}, "/enum"),
    ({"const": {"a": 1}}, {"type": "object"}, "/const"),
    ({"maxLength": 5000}, {"maxLength": 5001}, "/maxLength"),
    ({"pattern": "^(cat|dog)$"}, {"pattern": "^[a-z]{3}$"}, "/pattern"),
    ({"pattern": r"^\d{4}$"}, {"minLength": 4}, "/pattern"),
    (DRAFT_7 | {"format": "date"}, DRAFT_7 | {"minLength": 0}, "/format"),
    (DRAFT_7 | {"format": "email", "minLength": 12}, DRAFT_7 | {"format": "email"}, "/minLength"),
    ({"items": WHOLE, "uniqueItems": True}, {"items": WHOLE}, "/uniqueItems"),
    ({"prefixItems": [TEXT], "items": False}, {"prefixItems": [TEXT], "items": TEXT}, "/items"),
    ({"contains": WHOLE}, {"contains": {"type": "number"}}, "/contains"),
    (closed(a=TEXT), closed(a=TEXT) | {"required": []}, "/required"),
    (closed(a=TEXT), closed(a=TEXT) | {"additionalProperties": True}, "/additionalProperties"),
    ({"properties": {"a": TEXT}}, {"properties": {}, "minLength": 0}, "/properties/a"),
    ({"propertyNames": {"maxLength": 2}}, {"propertyNames": {"maxLength": 3}}, "/propertyNames"),
    (
        {"patternProperties": {"^x-a": TEXT}, "additionalProperties": False},
        {"patternProperties": {"^x-": TEXT}, "additionalProperties": False},
        "/additionalProperties",
    ),
    (
        {"dependentRequired": {"a": ["b", "c"]}},
        {"dependentRequired": {"a": ["b"]}},
        "/dependentRequired/a",
    ),
    ({"allOf": [WHOLE, {"minimum": 1}]}, WHOLE | {"minimum": 0}, "/allOf/1/minimum"),
    (tagged(a=TEXT), tagged(a=TEXT, b=TEXT), "/oneOf"),
    (
        tagged(a=TEXT, b=WHOLE),
        tagged("anyOf", b={"type": "number"}, a=TEXT),
        "/oneOf/1/properties/value/type",
    ),
    (
        {"oneOf": [{"minimum": 0}, {"maximum": 0}]},
        {"anyOf": [{"minimum": 0}, {"maximum": 0}]},
        "/oneOf/1",
    ),
    (tree("A", WHOLE), tree("B", {"type": "number"}), "/$defs/A/properties/leaf/type"),
    (with_logic({"maximum": 1}), with_logic({"maximum": 2}), "/properties/count/maximum"),
    (conditional({"maximum": 1}), conditional({"maximum": 2}), "/then/properties/b/maximum"),
    ({"not": {"enum": [1, 2]}}, {"not": {"const": 1}}, "/not"),
    (sealed(a=TEXT), sealed(a=TEXT, b=TEXT), "/oneOf"),
]
EQUIVALENT = [
    (tree("A", WHOLE), tree("Renamed", WHOLE | {"description": "A leaf."})),
    (
        closed(a=TEXT),
        {"$ref": "#/$defs/A", "$defs": {"A": closed(a={"$ref": "#/$defs/B"}), "B": TEXT}},
    ),
    (WHOLE | {"minimum": 1, "maximum": 3}, {"enum": [3, 2, 1.0]}),
    (WHOLE | {"exclusiveMinimum": 0}, WHOLE | {"minimum": 0.5}),
    ({"type": ["string", "null"]}, {"oneOf": [{"const": None}, TEXT]}),
    ({"type": "boolean"}, {"enum": [True, False]}),
    (closed(a={"enum": [1, 2]}), {"anyOf": [closed(a={"const": 1}), closed(a={"const": 2})]}),
    (TEXT | {"pattern": "^(a|b)$"}, {"enum": ["a", "b"]}),
    ({"format": "date", "minLength": 1}, {"minLength": 1}),
    (DRAFT_7 | {"items": [TEXT], "additionalItems": False}, {"prefixItems": [TEXT], "maxItems": 1}),
    (
        {"items": {"enum": [1, 2]}, "uniqueItems": True},
        {"items": {"enum": [1, 2]}, "uniqueItems": True, "maxItems": 2},
    ),
    (closed(a={"$ref": "#"}), False),
    (sealed(a=TEXT), closed(kind={"const": "a"}, a=TEXT) | {"required": ["kind"]}),
    (
        {"anyOf": [{"additionalProperties": TEXT}], "unevaluatedProperties": False},
        {"additionalProperties": TEXT},
    ),
]


def assert_witnessed(result, old, new):
    took, takes = (jsonschema_rs.validator_for(each).is_valid for each in (old, new))
    breaking = [each for each in result.changes if each.effect == "breaking"]
    assert bool(breaking) == (result.verdict == "breaking")
    assert all(
        each.has_witness and took(each.witness) and not takes(each.witness) for each in breaking
    )


@pytest.mark.parametrize(("narrow", "wide", "pointer"), NARROWER)
def test_a_narrower_schema_breaks_and_a_wider_one_does_not(tmp_path, narrow, wide, pointer):
    assert differ(tmp_path, narrow, wide).verdict == "compatible"
    result = differ(tmp_path, wide, narrow)
    assert (result.verdict, result.passed) == ("breaking", False)
    assert pointer in [each.pointer for each in result.changes]
    assert_witnessed(result, wide, narrow)


@pytest.mark.parametrize(("one", "other"), EQUIVALENT)
def test_the_same_values_in_other_words(tmp_path, one, other):
    for result in (differ(tmp_path, one, other), differ(tmp_path, other, one)):
        assert (result.verdict, result.changes, result.passed) == ("same", (), True)


def test_each_change_has_its_own_place_and_a_small_witness(tmp_path):
    old = tagged(a={"enum": ["x", "y", "z"]}, b={"maximum": 9}, c=TEXT, d={"maximum": 9})
    new = tagged(a={"enum": ["x"]}, b={"maximum": 9}, d={"maximum": 5})
    assert {each.message: each.witness for each in differ(tmp_path, old, new).changes} == {
        'now refuses the values "y", "z"': {"kind": "a", "value": "y"},
        'now refuses an object with {"kind": "c"}': {"kind": "c", "value": "a"},
        "now refuses a number above 5": {"kind": "d", "value": 6},
    }


def test_what_cannot_be_decided_is_unknown_and_has_its_place(tmp_path):
    old, new = (closed(a={"pattern": each}) for each in (r"^(a+)\1$", "^(aa)+$"))
    result = differ(tmp_path, old, new)
    assert (result.verdict, result.passed) == ("unknown", False)
    assert [(each.pointer, each.has_witness) for each in result.changes] == [
        ("/properties/a/pattern", False)
    ]


def test_a_witness_is_plain_json(tmp_path):
    for value in (None, {"$type": "bytes"}, 10**30):
        [change] = differ(tmp_path, {"const": value}, False).changes
        assert (change.witness, change.has_witness) == (value, True)


def test_formats_and_drafts_follow_the_generator(tmp_path):
    old, new = TEXT, TEXT | {"format": "date"}
    assert differ(tmp_path, old, new, draft="7").verdict == "breaking"
    assert differ(tmp_path, old, new, assert_formats=True).verdict == "breaking"
    assert differ(tmp_path, old, new, draft="7", assert_formats=False).verdict == "same"


def test_a_file_of_definitions_is_compared_by_them(tmp_path):
    old = {"$defs": {"A": TEXT, "B": WHOLE, "C": {"maximum": 2}}}
    assert differ(tmp_path, old, {"$defs": old["$defs"] | {"D": TEXT}}).verdict == "compatible"
    result = differ(tmp_path, old, {"$defs": {"Z": TEXT, "C": {"maximum": 1}}})
    assert [(each.effect, each.pointer) for each in result.changes] == [
        ("breaking", "/$defs/B"),
        ("breaking", "/$defs/C/maximum"),
        ("harmless", "/$defs/A"),
    ]


def test_openapi_documents_and_their_discriminators(tmp_path):
    def api(*pets, age=WHOLE):
        choice = {"oneOf": [{"$ref": f"#/components/schemas/{each}"} for each in pets]}
        schemas = {each: {"type": "object", "properties": {"age": age}} for each in ("Cat", "Dog")}
        schemas["Pet"] = choice | {"discriminator": {"propertyName": "kind"}}
        return {"openapi": "3.0.3", "info": {}, "components": {"schemas": schemas}}

    assert differ(tmp_path, api("Cat"), api("Cat", "Dog")).verdict == "compatible"
    assert (
        differ(tmp_path, api("Cat"), api("Cat", age=WHOLE | {"nullable": True})).verdict
        == "compatible"
    )
    [change] = differ(tmp_path, api("Cat", "Dog"), api("Cat")).changes
    assert (change.pointer, change.witness) == (
        "/components/schemas/Pet/discriminator",
        {"kind": "Dog"},
    )
    with pytest.raises(InputError, match=r"is an OpenAPI document, but .* is not"):
        differ(tmp_path, api("Cat"), TEXT)


def test_published_histories(shared):
    files = sorted((shared / "data/schema-histories").glob("*.json"))
    pairs = [(a, b) for a, b in itertools.pairwise(files) if a.name[:4] == b.name[:4]]
    pairs = [(a, b) for a, b in pairs if b.stat().st_size < 200_000]
    assert len(pairs) > 10
    for old, new in pairs:
        result = diff_files(old, new)
        assert result.verdict != "unknown"
        assert_witnessed(result, *(json.loads(each.read_bytes()) for each in (old, new)))


def test_each_lost_alternative_is_named(tmp_path):
    old = {"oneOf": [{"const": "a"}, {"const": "b"}, {"const": "c"}, WHOLE, {"type": "null"}]}
    result = differ(tmp_path, old, {"oneOf": [{"const": "a"}, {"type": "null"}]})
    assert [each.message.removeprefix("now refuses ") for each in result.changes] == [
        'the value "b"',
        'the value "c"',
        "an integer that meets no alternative",
    ]


def test_a_witness_that_doubles_at_each_level_is_not_written_out(tmp_path):
    def doubling(leaf):
        links = [{"$ref": f"#/$defs/{n + 1}"} for n in range(30)]
        levels = {str(n): closed(a=link, b=link) for n, link in enumerate(links)}
        return {"$ref": "#/$defs/0", "$defs": levels | {"30": leaf}}

    result = differ(tmp_path, doubling({"maximum": 1}), doubling({"maximum": 0}))
    assert result.verdict == "unknown"
    assert result.changes[0].message.endswith("a value that shows it would be too large")
