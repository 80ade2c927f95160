"""Generated validators against their peers, in one run: python benchmarks/validation.py [DATA]

DATA is a folder of NAME.schema.json and NAME.instance.json pairs to time beside the built-in
shapes. Needs the `peers` extra. Times are microseconds an instance, the best of several rounds.
"""

from __future__ import annotations

import json
import math
import random
import statistics
import sys
import timeit
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Union

import fastjsonschema
import jsonschema_rs
import msgspec
import pydantic

import codegen

Schema = dict[str, Any]
Function = Callable[[Any], object]


def closed(required: Schema, optional: Schema | None = None) -> Schema:
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required)} | {
        "additionalProperties": False
    }


def built_in_shapes() -> Iterator[tuple[str, Schema, object]]:
    rng = random.Random(0)
    unit = {"type": "number", "minimum": -1, "maximum": 1}
    text = {"type": "string", "maxLength": 200}
    count = {"type": "integer", "minimum": 0, "maximum": 999}
    yield (
        "lidar",
        closed({"rays": {"type": "array", "items": unit, "maxItems": 360}, "heading": unit}),
        {"rays": [rng.uniform(-1, 1) for _ in range(360)], "heading": 0.5},
    )
    call = closed({"name": {"enum": ["search", "open"]}, "query": text})
    message = closed(
        {"role": {"enum": ["user", "assistant", "tool"]}, "content": text},
        {"tokens": count, "calls": {"type": "array", "items": call}},
    )
    calls = [{"name": "search", "query": "cats"}]
    yield (
        "chat",
        closed({"messages": {"type": "array", "items": message}}),
        {
            "messages": [
                {"role": "user", "content": "hello", "tokens": 3}
                | ({"calls": calls} if n % 3 else {})
                for n in range(40)
            ]
        },
    )
    kinds = [closed({"kind": {"const": f"act{n}"}, "target": count}) for n in range(20)]
    yield (
        "actions",
        closed({"log": {"type": "array", "items": {"oneOf": kinds}}}),
        {"log": [{"kind": f"act{rng.randrange(20)}", "target": n} for n in range(50)]},
    )
    yield (
        "settings",
        closed({}, {f"option{n}": (count, text, unit)[n % 3] for n in range(30)}),
        {"option0": 5, "option4": "on", "option8": 0.5, "option15": 1, "option22": "x"},
    )


def model_type(schema: Schema, root: Schema, library: types.ModuleType) -> Any:
    """The type that a user of pydantic or msgspec would write for the schema."""
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    if "oneOf" in schema:
        members = Union[tuple(model_type(s, root, library) for s in schema["oneOf"])]  # type: ignore[valid-type]  # noqa: UP007
        return (
            Annotated[members, pydantic.Field(discriminator="kind")]
            if library is pydantic
            else members
        )
    if "enum" in schema or "const" in schema:
        return Literal[tuple(schema.get("enum") or [schema["const"]])]
    if schema["type"] == "object":
        fields: dict[str, Any] = {
            name: (model_type(s, root, library), ... if name in schema["required"] else None)
            for name, s in schema["properties"].items()
        }
        if library is pydantic:
            config = pydantic.ConfigDict(strict=True, extra="forbid", frozen=True)
            return pydantic.create_model("Model", __config__=config, **fields)
        tag = schema["properties"].get("kind", {}).get("const")
        columns = [(n, t) if d is ... else (n, t, d) for n, (t, d) in fields.items() if n != "kind"]
        options: Schema = {"tag": tag, "tag_field": "kind"} if tag else {}
        return msgspec.defstruct(
            "Model", columns, forbid_unknown_fields=True, frozen=True, **options
        )
    base: Any = {"integer": int, "number": float, "string": str, "boolean": bool}.get(
        schema["type"]
    )
    base = base or types.GenericAlias(list, model_type(schema["items"], root, library))
    names = {"minimum": "ge", "maximum": "le", "minLength": "min_length"}
    names |= {"maxLength": "max_length", "maxItems": "max_length"}
    limits = {names[key]: value for key, value in schema.items() if key in names}
    annotate: Any = pydantic.Field if library is pydantic else msgspec.Meta
    return Annotated[base, annotate(**limits)] if limits else base


def floor_source(schema: Schema, root: Schema, value: str, depth: int) -> Iterator[str]:
    """Straight-line Python in one function, with no calls, no messages and no rare cases."""
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    inner = f"v{depth}"

    def nested(child: Schema, variable: str) -> Iterator[str]:
        return (f" {line}" for line in floor_source(child, root, variable, depth + 1))

    if "oneOf" in schema:
        yield f"if type({value}) is not dict: return False"
        yield f"tag = {value}['kind']"
        for number, branch in enumerate(schema["oneOf"]):
            branch = (
                root["$defs"][branch["$ref"].rpartition("/")[2]] if "$ref" in branch else branch
            )
            yield f"{'elif' if number else 'if'} tag == {branch['properties']['kind']['const']!r}:"
            yield from nested(branch, value)
        yield "else: return False"
    elif "enum" in schema:
        yield f"if {value} not in {set(schema['enum'])}: return False"
    elif schema.get("type") == "object":
        is_fixed = len(schema["required"]) == len(schema["properties"])
        known = f"len({value}) == {len(schema['required'])}"
        known = known if is_fixed else f"keys[{id(schema)}].issuperset({value})"
        _KEYS[id(schema)] = frozenset(schema["properties"])
        yield f"if not (type({value}) is dict and {known}): return False"
        for name, child in schema["properties"].items():
            if "const" not in child:
                yield "if True:" if name in schema["required"] else f"if {name!r} in {value}:"
                yield f" {inner} = {value}[{name!r}]"
                yield from nested(child, inner)
    else:
        kind = {"integer": "int", "string": "str", "boolean": "bool", "array": "list"}.get(
            schema["type"]
        )
        test = (
            f"type({value}) is {kind}"
            if kind
            else f"(type({value}) is float or type({value}) is int)"
        )
        if "minimum" in schema:
            number_type = int if kind else float
            test += f" and {number_type(schema['minimum'])} <= {value} <= {number_type(schema['maximum'])}"
        for key, operator in (("minLength", ">="), ("maxLength", "<="), ("maxItems", "<=")):
            test += f" and len({value}) {operator} {schema[key]}" if key in schema else ""
        yield f"if not ({test}): return False"
        if kind == "list":
            yield f"for {inner} in {value}:"
            yield from nested(schema["items"], inner)


_KEYS: dict[int, frozenset[str]] = {}


def contenders(schema: Schema) -> dict[str, Function]:
    module = types.ModuleType("generated")
    sys.modules["generated"] = module
    exec(codegen.generate(schema), vars(module))
    body = "".join(f"  {line}\n" for line in floor_source(schema, schema, "value", 0))
    floor: dict[str, Any] = {"keys": _KEYS}
    exec(f"def check(value):\n try:\n{body} except KeyError: return False\n return True", floor)
    struct = model_type(schema, schema, msgspec)
    return {
        "is_valid": module.is_valid,
        "floor": floor["check"],
        "fastjsonschema": fastjsonschema.compile(schema),
        "jsonschema-rs": jsonschema_rs.validator_for(schema).is_valid,
        "structure": module.structure,
        "pydantic": model_type(schema, schema, pydantic).model_validate,
        "msgspec": lambda value: msgspec.convert(value, struct),
    }


def microseconds(functions: dict[str, Function], instance: object) -> dict[str, float]:
    """Rounds are short and interleaved, so that a busy moment does not fall on one contender alone."""
    best = dict.fromkeys(functions, math.inf)
    calls = dict.fromkeys(functions, 1)
    for _ in range(100):
        for name, function in functions.items():
            assert function(instance), f"{name} refuses the instance"
            timer = timeit.Timer(
                "function(instance)", globals={"function": function, "instance": instance}
            )
            best[name] = min(best[name], timer.timeit(calls[name]) / calls[name])
            calls[name] = max(1, int(0.001 / best[name]))
    return {name: seconds * 1e6 for name, seconds in best.items()}


def main() -> None:
    shapes = list(built_in_shapes())
    for path in sorted(Path(sys.argv[1]).glob("*.schema.json")) if sys.argv[1:] else ():
        name = path.name.partition(".")[0]
        instance = json.loads(path.with_name(f"{name}.instance.json").read_bytes())
        shapes.append((name, json.loads(path.read_bytes()), instance))
    print(
        "| Shape | `is_valid`, µs | fastjsonschema ÷ ours | ours ÷ floor | jsonschema-rs ÷ ours "
        "| `structure`, µs | pydantic ÷ ours | msgspec ÷ ours |\n" + "|---" * 8 + "|"
    )
    gains = []
    for name, schema, instance in shapes:
        took = microseconds(contenders(schema), instance)
        check, build = took["is_valid"], took["structure"]
        gains.append(took["pydantic"] / build)
        row = [
            check,
            took["fastjsonschema"] / check,
            check / took["floor"],
            took["jsonschema-rs"] / check,
        ]
        row += [build, gains[-1], took["msgspec"] / build]
        print(f"| {name} | " + " | ".join(f"{figure:.2f}" for figure in row) + " |")
    print(f"\npydantic ÷ ours, geometric mean: {statistics.geometric_mean(gains):.2f}")


if __name__ == "__main__":
    main()
