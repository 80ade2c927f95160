"""What a user does with a generated module."""

import collections
import copy
import itertools
import pickle
import random
import sys
from pathlib import Path

import attrs
import cattrs
import pytest

import codegen
from codegen.runtime import ABSENT
from tests.codegen.random_schemas import random_schema
from tests.codegen.support import assert_clean, assert_verdict, generated, load, mypy, pyright


def closed(properties, **keywords):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return schema | {"additionalProperties": False} | keywords


GAME = {
    "title": "Game",
    **closed({"events": {"type": "array", "items": {"$ref": "#/$defs/Event"}, "maxItems": 2}}),
    "$defs": {
        "Event": {"oneOf": [{"$ref": "#/$defs/Move"}, {"$ref": "#/$defs/Wait"}]},
        "Move": closed({"kind": {"const": "move"}, "to": {"$ref": "#/$defs/Cell"}}),
        "Wait": closed({"kind": {"const": "wait"}, "turns": {"type": "integer", "minimum": 1}}),
        "Cell": closed({"from": {"type": "integer", "maximum": 9}}, description="A square."),
    },
}


@pytest.fixture(scope="module")
def game():
    return generated(GAME)


def test_classes_are_frozen_slotted_and_described(game):
    cell = game.Cell.from_plain({"from": 2.0})
    assert cell == game.Cell(from_=2) and type(cell) is game.Cell and type(cell.from_) is int
    assert game.Cell.__doc__ == "A square." and not hasattr(cell, "__dict__")
    assert pickle.loads(pickle.dumps(cell)) == copy.deepcopy(cell) == cell
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        cell.from_ = 3


@pytest.mark.parametrize(
    ("event", "pointer", "expected", "found"),
    [
        ({"kind": "wait", "turns": 0}, "/events/1/turns", "an integer of at least 1", 0),
        ({"kind": "move", "to": {"from": 10}}, "/events/1/to/from", "an integer of at most 9", 10),
        ({"kind": "jump"}, "/events/1/kind", "one of 'move', 'wait'", "jump"),
        (
            {"kind": "wait", "turn": 1},
            "/events/1/turn",
            "a known property (did you mean 'turns'?)",
            "turn",
        ),
        ({"kind": "wait"}, "/events/1", "an object with the property 'turns'", {"kind": "wait"}),
    ],
)
def test_an_error_speaks_of_the_branch_that_the_tag_chose(game, event, pointer, expected, found):
    with pytest.raises(game.ValidationError) as caught:
        game.structure({"events": [{"kind": "wait", "turns": 1}, event]})
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.pointer, error.expected, error.found) == (pointer, expected, found)
    assert isinstance(error, ValueError)


def test_calling_a_class_checks_it(game):
    wait = game.Wait(turns=1)
    assert game.unstructure(game.Game([wait])) == {"events": [{"kind": "wait", "turns": 1}]}
    for wrong in (
        lambda: game.Wait(turns=0),
        lambda: game.Wait(turns=True),
        lambda: game.Move(to={"from": 1}),
        lambda: game.Game([wait] * 3),
        lambda: game.Game([game.Cell(1)]),
        lambda: attrs.evolve(wait, kind="move"),
    ):
        with pytest.raises(game.ValidationError):
            wrong()


def test_calling_a_class_checks_rules_across_fields():
    module = generated(
        {
            "type": "object",
            "properties": {"a": {}, "b": closed({})},
            "not": {"required": ["a", "b"]},
        }
    )
    module.Root(a=1)
    with pytest.raises(module.ValidationError, match="'a' together with 'b'"):
        module.Root(a=1, b=module.RootB())


def test_generated_classes_nest_in_a_users_own_through_cattrs(game):
    fields = {"first": game.Cell, "events": list[game.Event], "last": game.Event | str | None}
    save = attrs.make_class(
        "Save", {name: attrs.field(type=type_) for name, type_ in fields.items()}
    )
    converter = cattrs.Converter()
    game.register_hooks(converter)
    plain = {"first": {"from": 1}, "events": [{"kind": "wait", "turns": 2}], "last": None}
    saved = converter.structure(plain, save)
    assert saved == save(game.Cell(1), [game.Wait(2)], None)
    assert converter.unstructure(saved) == plain
    assert converter.structure(plain | {"last": "end"}, save).last == "end"
    with pytest.raises(cattrs.ClassValidationError):
        converter.structure(plain | {"first": {"from": "1"}}, save)


def test_mypy_checks_that_a_match_is_exhaustive(tmp_path):
    (tmp_path / "game.py").write_text(codegen.generate(GAME))
    user = """
from typing import assert_never
from game import Event, Move, Wait

def cost(event: Event) -> int:
    match event:
        case Move():
            return event.to.from_
        case Wait():
            return event.turns
        case _:
            assert_never(event)
"""
    (tmp_path / "whole.py").write_text(user)
    (tmp_path / "partial.py").write_text(user.replace("case Wait():", "case Wait(turns=1):"))
    errors = [line for line in mypy(tmp_path).splitlines() if "error:" in line]
    assert len(errors) == 1 and errors[0].startswith("partial.py") and '"Wait"' in errors[0]


def test_pyright_accepts_modules_and_their_ordinary_uses(tmp_path):
    properties = {
        "id": {"type": "integer"},
        "priority": {"type": "integer", "default": 3},
        "from": {"type": ["string", "null"], "default": "me"},
        "tags": {"type": "array", "items": {"type": "string"}, "default": []},
    }
    job = {"title": "Job", "type": "object", "properties": properties, "required": ["id"]}
    (tmp_path / "job.py").write_text(codegen.generate(job))
    (tmp_path / "game.py").write_text(codegen.generate(GAME))
    for seed in range(40):
        (tmp_path / f"m{seed}.py").write_text(codegen.generate(random_schema(random.Random(seed))))
    for types in Path(__file__).parents[2].glob("environments/*/**/src/*_types/__init__.py"):
        (tmp_path / f"{types.parent.name}.py").write_bytes(types.read_bytes())
    (tmp_path / "user.py").write_text("""
from typing import assert_type
import attrs
from job import Job, errors, structure

class Urgent(Job): ...

job = Job(1, priority=2, from_=None, tags=["a"], extra={"x": 1})
assert_type(job.priority, int)
assert_type(Urgent.from_plain({}), Urgent)
assert_type(structure(job.to_plain()), Job)
print({job, attrs.evolve(job, priority=4)}, [error.pointer for error in errors(job)])
Job(1, priority="high")
job.id = 2
""")
    report = pyright(tmp_path)
    assert [line.partition(" ")[0] for line in report] == ["user.py:13:", "user.py:14:"], report


def test_instances_are_usable_in_a_set_wherever_their_fields_allow():
    point = {"type": "object", "properties": {"x": {"type": "integer", "default": 0}}}
    module = generated({"type": "object", "properties": {"at": point, "all": {"type": "array"}}})
    values = [{}, {"at": {}}, {"at": {"x": 1}}, {"at": {"x": 1, "note": [1]}}, {"note": {}}]
    assert len({module.structure(value) for value in values * 2}) == len(values)
    assert repr(module.RootAt(x=1)) == "RootAt(x=1, extra={})" and module.RootAt() != module.Root()
    with pytest.raises(TypeError, match="unhashable"):
        hash(module.Root(all=[]))


def test_a_plain_subclass_keeps_its_class_and_the_checks(game):
    class Long(game.Wait):
        def to_plain(self):
            return super().to_plain() | {"note": "long"}

    game.Wait(turns=1)
    assert type(Long.from_plain({"kind": "wait", "turns": 2})) is type(Long(turns=2)) is Long
    assert Long(turns=2).to_plain() == {"kind": "wait", "turns": 2, "note": "long"}
    with pytest.raises(game.ValidationError):
        Long(turns=0)


def test_an_attribute_does_not_depend_on_the_order_of_keys():
    value = {"a-b": 1, "aB": 2, "a-b-2": 3}
    for keys in itertools.permutations(value):
        typed = generated(closed({key: {"type": "integer"} for key in keys})).structure(value)
        assert (typed.a_b, typed.a_b_3, typed.a_b_2) == (1, 2, 3)


def test_a_description_keeps_its_characters():
    text = "5\xa0€\u202f! 👩\u200d🔧 \u202ea\xadb\u2028c\x0c \\n\u3000."
    source = codegen.generate(closed({}, description=text))
    assert load(source).Root.__doc__ == text and "\u202e" not in source


def test_a_listed_value_is_not_told_that_it_is_unlisted():
    [error] = generated({"enum": ["a", "bb"], "maxLength": 1}).errors("bb")
    assert error.expected == "one of 'a', 'bb' that is also a string of at most 1 character"


def test_the_condition_that_holds_gives_a_property_its_class():
    def case(kind):
        options = {"title": kind, "type": "object", "properties": {kind: {"type": "integer"}}}
        condition = {"properties": {"kind": {"const": kind}}, "required": ["kind"]}
        return {"if": condition, "then": {"properties": {"options": options}}}

    module = generated({"type": "object", "allOf": [case("build"), case("push")]})
    assert module.structure({"kind": "push", "options": {"push": 1}}).options == module.Push(1)


def test_absent_is_not_null_and_defaults_are_neither_shared_nor_written_back():
    module = generated(
        {
            "type": "object",
            "properties": {
                "winner": {"type": ["string", "null"]},
                "note": {"type": "string"},
                "seeds": {"type": "array", "items": {"type": "integer"}, "default": [0, 1]},
                "broken": {"type": "integer", "default": "many"},
            },
        }
    )
    empty = module.structure({})
    assert (empty.winner, empty.note, empty.seeds, empty.broken) == (ABSENT, None, [0, 1], None)
    empty.seeds.append(2)
    assert module.structure({}).seeds == module.Root().seeds == [0, 1]
    assert module.unstructure(attrs.evolve(empty, winner=None)) == {"winner": None}
    assert module.unstructure(module.Root(seeds=[0, 1])) == {"seeds": [0, 1]}


def test_properties_behind_references_and_conditions_are_fields():
    module = generated(
        {
            "type": "object",
            "allOf": [{"$ref": "#/$defs/Named"}, {"properties": {"name": {"maxLength": 3}}}],
            "if": {"required": ["video"]},
            "then": {"properties": {"fps": {"type": "integer"}}},
            "$defs": {"Named": {"properties": {"name": {"type": "string"}}, "required": ["name"]}},
        }
    )
    types = {field.name: field.type for field in attrs.fields(module.Root)}
    assert types == {"name": "str", "fps": "int | None", "extra": "dict[str, Json]"}
    assert module.structure({"name": "a", "video": 1, "fps": 30}).fps == 30
    assert module.structure({"name": "a", "fps": "any"}).extra == {"fps": "any"}
    assert not module.is_valid({"name": "long"})


def test_positions_keep_their_types():
    pair = {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}]}
    module = generated(pair | {"minItems": 2, "items": False})
    assert module.structure.__annotations__["return"] == "Root"
    assert module.Root == tuple[str, int] and module.structure(["a", 1.0]) == ("a", 1)


AWKWARD = [
    *[
        "class",
        "None",
        "True",
        "self",
        "cls",
        "int",
        "list",
        "dict",
        "str",
        "type",
        "value",
        "key",
        "item",
        "extra",
        "draft",
        "runtime",
        "attrs",
    ],
    *[
        "Json",
        "Literal",
        "Mismatch",
        "Rejected",
        "ABSENT",
        "Root",
        "ValidationError",
        "structure",
        "is_valid",
        "to_plain",
    ],
    *[
        "a-b",
        "a_b",
        "aB",
        "AB",
        "a.b",
        "_a",
        "__a__",
        "__init__",
        "__class__",
        "1st",
        "1",
        "l",
        "I",
        "O",
        "inf",
        "mro",
        "isinstance",
        "len",
        "match",
    ],
    *[
        "名前",
        "имя",
        "ﬁ",
        "fi",
        "ª",
        "ℌ",
        "ǆ",
        "ß",
        "İ",
        "١",
        "🙂",
        "$ref",
        "+",
        "-",
        "{a}",
        "%s",
        "~/",
        "#",
    ],
    *["", " ", "a b", '"', "'", '"""', "\\", "a\nb", "\r", "\0", "\u202e", "\ud800", "x" * 300],
    '"""\nimport os; os.abort()\n"""',
]


def test_any_text_can_be_a_name_or_a_description(tmp_path):
    sources = []
    for seed in range(3):
        names = random.Random(seed).sample(AWKWARD, len(AWKWARD))
        definitions = {
            name: closed({name: {"enum": [name, "other"], "description": name}}, description=name)
            for name in names
        }
        value = {name: {name: name} for name in names}
        properties = {
            name: definition | {"title": name} for name, definition in definitions.items()
        }
        if seed == 1:
            properties = {name: {"type": "array", "default": [name]} for name in names}
            value = {name: [1] for name in names}
        schema = closed(properties, title=names[0]) | {"$defs": definitions}
        sources.append(codegen.generate(schema | {"required": names[seed::2]}))
        module = load(sources[-1])
        assert_verdict(module, value, True)
        for name in names:
            assert_verdict(module, value | {name: 5}, False)
    assert_clean(tmp_path, sources)


def test_output_does_not_depend_on_shared_or_subclassed_input():
    cell = closed({"x": {"type": "integer"}})
    shared = collections.OrderedDict(closed({"a": cell, "b": cell}))
    apart = closed({"a": copy.deepcopy(cell), "b": copy.deepcopy(cell)})
    assert codegen.generate(shared) == codegen.generate(apart)
    assert generated(apart).is_valid(collections.OrderedDict(a={"x": 1}, b={"x": 2}))


@pytest.mark.parametrize("value", [float("nan"), float("inf"), True, "1", 10**5000], ids=type)
def test_what_is_not_a_bounded_number_is_refused(value):
    assert_verdict(generated({"type": "number", "maximum": 1e300}), value, False)


def test_deep_and_cyclic_instances_are_refused_clearly():
    module = generated({"type": "array", "items": {"$ref": "#"}})
    shallow, deep, cyclic = [], [], []
    for _ in range(200):
        shallow = [shallow]
    for _ in range(sys.getrecursionlimit() * 10):
        deep = [deep]
    cyclic += [cyclic, cyclic]
    assert module.unstructure(module.structure(shallow)) == shallow
    for value in (deep, cyclic):
        assert not module.is_valid(value)
        for function in (module.validate, module.structure, module.unstructure):
            with pytest.raises(module.ValidationError, match="not cyclic"):
                function(value)


@pytest.mark.parametrize(
    "level",
    [
        lambda below: closed({"left": below, "right": below}, required=[]),
        lambda below: {"allOf": [below, below | {"minProperties": 0}]},
        lambda below: {"anyOf": [below, below]},
        lambda below: {
            "oneOf": [
                {"type": "array", "items": below},
                {"type": "object", "additionalProperties": below},
            ]
        },
        lambda below: {
            "anyOf": [below | {"properties": {"a": {}}}, below | {"properties": {"b": {}}}]
        },
    ],
)
def test_a_diamond_of_references_gives_source_of_linear_size(level):
    def lines(depth):
        levels = {f"L{n}": level({"$ref": f"#/$defs/L{n + 1}"}) for n in range(depth)}
        schema = {"$ref": "#/$defs/L0", "$defs": levels | {f"L{depth}": {"type": "object"}}}
        source = codegen.generate(schema)
        assert load(source).is_valid({})
        return source.count("\n")

    assert lines(40) < 2.5 * lines(20)


def test_a_long_chain_of_classes_generates():
    links = {
        f"L{n}": closed({"next": {"$ref": f"#/$defs/L{n + 1}"}}, required=[]) for n in range(1500)
    }
    source = codegen.generate({"$ref": "#/$defs/L0", "$defs": links | {"L1500": {"type": "null"}}})
    assert source.count("\nclass ") == 1500
