"""The schemas of OpenAPI documents."""

import json

import pytest

import codegen
from tests.codegen.support import assert_clean, generated, load, run_codegen

TEXT, COUNT = {"type": "string"}, {"type": "integer"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(**properties):
    return {"type": "object", "properties": properties}


def api(version, **schemas):
    info = {"title": "Shop", "version": "1"}
    return {"openapi": version, "info": info, "paths": {}, "components": {"schemas": schemas}}


def heir(parent, **properties):
    return {"allOf": [ref(parent), {"properties": properties}]}


VEHICLES = {
    "Vehicle": record(kind=TEXT) | {"required": ["kind"]},
    "Bike": heir("Vehicle", gears=COUNT),
    "Van": heir("Vehicle", load=COUNT),
}
BY_KIND = {"discriminator": {"propertyName": "kind"}}


def test_nullable_adds_null_in_3_0():
    nullable = {"nullable": True}
    loan = record(
        title=TEXT,
        returned={"type": "string", "format": "date"} | nullable,
        days=COUNT | {"minimum": 0, "exclusiveMinimum": True},
        shelf={"allOf": [ref("Shelf")]} | nullable,
        code={"oneOf": [TEXT, COUNT]} | nullable,
        spare=ref("Spare"),
    )
    module = generated(
        api("3.0.3", Loan=loan, Shelf=record(row=COUNT), Spare=record(a=TEXT) | nullable)
    )
    nulls = dict.fromkeys(["returned", "shelf", "code", "spare"])
    assert module.Loan.from_plain(nulls).to_plain() == nulls
    assert module.LOAN.structure({"shelf": {"row": 2}}).shelf == module.Shelf(2)
    wrong = {"title": None, "returned": "2023-02-29", "days": 0, "shelf": 5}
    assert [error.pointer[1:] for error in module.LOAN.errors(wrong)] == list(wrong)
    assert module.is_valid({}) and not module.is_valid(7)


@pytest.mark.parametrize(
    ("version", "schema", "warning"),
    [
        ("3.1.0", TEXT, "`nullable` is not a keyword of OpenAPI 3.1"),
        ("3.0.3", ref("Text"), "ignored beside `\\$ref`"),
        ("3.0.3", TEXT | {"enum": ["a"]}, "`enum` does not list it"),
    ],
)
def test_a_nullable_without_effect_is_named(version, schema, warning):
    with pytest.warns(codegen.SchemaWarning, match=warning):
        module = generated(api(version, Name=schema | {"nullable": True}, Text=TEXT))
    assert module.NAME.is_valid("a") and not module.NAME.is_valid(None)


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_a_discriminator_picks_the_alternative(version, keyword):
    mapping = {"van": "#/components/schemas/Van", "lorry": "Van"}
    fleet = {
        keyword: [ref("Bike"), ref("Van")],
        "discriminator": {"propertyName": "kind", "mapping": mapping},
    }
    module = generated(api(version, **VEHICLES, Fleet=fleet, Depot=record(first=ref("Fleet"))))
    for kind, cls in [("van", module.Van), ("lorry", module.Van), ("Bike", module.Bike)]:
        assert type(module.FLEET.structure({"kind": kind, "load": 2})) is cls
    for value, place in [
        ({"kind": "Van"}, "/kind"),
        ({"kind": ["van"]}, "/kind"),
        ({"kind": "van", "load": "much"}, "/load"),
        ({}, ""),
        (5, ""),
    ]:
        assert [error.pointer for error in module.FLEET.errors(value)] == [place]
    module.Depot(module.Van(kind="van"))
    with pytest.raises(module.ValidationError):
        module.Depot(module.Van(kind="boat"))


def test_a_parent_stands_for_its_heirs_and_all_of_it_is_typed(tmp_path):
    schemas = VEHICLES | {
        "Vehicle": VEHICLES["Vehicle"] | BY_KIND,
        "Tandem": heir("Bike", seats=COUNT),
        "Depot": record(
            all={"type": "array", "items": ref("Vehicle")},
            spare={"allOf": [ref("Vehicle")], "nullable": True},
            odd={"allOf": [ref("Vehicle"), {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}]},
        ),
        "URL": record(link=TEXT),
        "anything": {},
    }
    source = codegen.generate(api("3.0.3", **schemas))
    module, kinds = load(source), ["Bike", "Tandem", "Van", "Vehicle"]
    plain = {"all": [{"kind": kind} for kind in kinds], "spare": {"kind": "Van"}}
    for _ in range(150):
        depot = module.Depot.from_plain(plain)
    assert [type(each).__name__ for each in depot.all] == kinds and depot.to_plain() == plain
    assert type(depot.spare) is module.Van and module.Van in module.AnyVehicle.__args__
    odd = [
        {"kind": "Van", "a": 1},
        {"kind": "Van"},
        {"kind": "Van", "a": 1, "load": ""},
        {"kind": "", "a": 1},
    ]
    assert [module.DEPOT.is_valid({"odd": value}) for value in odd] == [True, False, False, False]
    assert_clean(tmp_path, [source])


def test_a_parent_may_list_the_heirs_that_extend_it():
    parent = VEHICLES["Vehicle"] | BY_KIND | {"oneOf": [ref("Bike"), ref("Van")]}
    module = generated(api("3.1.0", **VEHICLES | {"Vehicle": parent}))
    assert module.VEHICLE.structure({"kind": "Van", "load": 1}) == module.Van("Van", 1)


def test_other_files_follow_the_document(tmp_path):
    (tmp_path / "api.json").write_text(json.dumps(api("3.0.0", Note={"$ref": "note.yaml"})))
    (tmp_path / "note.yaml").write_text("{type: string, nullable: true}")
    (tmp_path / "notes.yaml").write_text("items: {$ref: 'api.json#/components/schemas/Note'}")
    assert load(run_codegen(tmp_path, "api.json").stdout).NOTE.is_valid(None)
    notes = load(run_codegen(tmp_path, "notes.yaml").stdout)
    assert notes.is_valid([None, "a"]) and not notes.is_valid([1])


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (api("3.1.0"), "has no `components/schemas`"),
        ({"swagger": "2.0", "definitions": {}}, "OpenAPI 2.0 is not read"),
        (api("3.0.3", A=5), "/components/schemas/A: a schema is an object"),
        (api("3.0.3", A={"discriminator": "kind"}), "expected `propertyName`"),
        (
            api("3.0.3", A={"discriminator": {"propertyName": "k", "mapping": {"b": "B"}}}),
            "/discriminator/mapping/b: cannot resolve 'B'",
        ),
        ({"asyncapi": "3.0.0", "channels": {"a": {}}}, "would accept every value.*'asyncapi'"),
        ({"title": "T", "propertys": {"a": TEXT}}, "did you mean 'properties'"),
    ],
)
def test_what_would_accept_everything_is_refused(document, cause):
    with pytest.raises(codegen.SchemaError, match=cause):
        codegen.generate(document)


@pytest.mark.parametrize(
    ("draft", "keywords"),
    [
        ("4", {"const": 1}),
        ("6", {"if": {}}),
        ("7", {"prefixItems": [{}]}),
        ("7", {"unevaluatedProperties": False}),
        ("2019-09", {"$dynamicRef": "#"}),
        ("2020-12", {"dependencies": {}}),
        ("2020-12", {"additionalItems": False}),
        ("2020-12", BY_KIND),
        ("2020-12", {"nullable": True}),
    ],
)
def test_a_keyword_of_another_dialect_is_named_once(draft, keywords):
    with pytest.warns(codegen.SchemaWarning) as caught:
        codegen.generate(record(a=keywords, b=keywords, c=keywords), draft=draft)
    [message] = [str(warning.message) for warning in caught]
    assert f"`{next(iter(keywords))}` is not a keyword of draft {draft}" in message
    assert message.endswith("(here and in 2 more places)")
