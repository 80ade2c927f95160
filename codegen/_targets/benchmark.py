"""The public and the private module of a benchmark file."""

from __future__ import annotations

import os
from pathlib import Path

from codegen._compilation import room_to_recurse
from codegen._documents import display_name
from codegen._drafts import Dialect
from codegen._emit.annotations import either, named
from codegen._emit.fields import Attribute
from codegen._emit.module import Module
from codegen._emit.text import Lines, block, docstring, json_text, literal
from codegen._naming import pascal_case, snake_case, type_name
from codegen._options import Options
from codegen._shapes import changes_form
from codegen._targets.benchmark_file import TYPE_NAMES, BenchmarkFile
from codegen._targets.task_files import tasks_source
from codegen.layouts import layout_of
from codegen.sources import checksum

_PUBLIC = ("observation_space", "action_space", "parameters")
_PRIVATE_WITHOUT_SCHEMA = {
    "scenario": "None",
    "step_metrics": "PolicyValue",
    "feedback": "PolicyValue",
}


def generate_benchmark(
    path: Path, public_module: str, private_path: Path, options: Options
) -> tuple[str, str]:
    """Give the public source, which Policies import, and the private one."""
    with room_to_recurse(display_name(path)):
        file = BenchmarkFile(path, options=options)
        public = Module(Dialect.SPACE, reserved=["Policy"])
        public_source = _public(file, public, path.name)
        reserved = ["Contract", _parent(file), _base_name(file), *["Path"] * bool(file.tasks)]
        private = Module(Dialect.SPACE, public.exports(public_module), reserved)
        return public_source, _private(file, private, private_path, public_module)


def _base_name(file: BenchmarkFile) -> str:
    name = pascal_case(file.facts["name"])
    return f"{name if name.isidentifier() else type_name(name)}Base"


def _parent(file: BenchmarkFile) -> str:
    return "GymnasiumBenchmark" if "gymnasium" in file.facts else "SchemaBenchmark"


def _layouts(file: BenchmarkFile) -> list[object]:
    return [
        None
        if each in file.facts.get("following_spaces", ())
        else layout_of(file.resolved(f"{each}_space"))
        for each in ("observation", "action")
    ]


def _constant(key: str) -> str:
    return snake_case(TYPE_NAMES[key]).upper()


def _spaces(
    file: BenchmarkFile, module: Module, keys: list[str]
) -> tuple[list[Lines], list[Lines]]:
    """Give the aliases that these spaces need to go by their fixed names, and their constants."""
    annotations = module.annotations
    for key in keys:
        view, name = file.spaces[key], TYPE_NAMES[key]
        has_own_name = view in file.definitions.values() and file.definitions.get(name) is not view
        if has_own_name or not annotations.promise(view, name, exactly=True):
            annotations.namespace.claim(name)
        annotations.namespace.claim(_constant(key))
    for name, view in file.definitions.items():
        annotations.promise(view, name)
    aliases, constants = [], []
    for key in keys:
        view, name = file.spaces[key], TYPE_NAMES[key]
        if str(annotation := annotations.of(view)) != name:
            aliases.append([f"{name}: TypeAlias = {annotation}"])
        functions = f"{module.checks.function(view)}, {module.builders.function(view)}"
        space = f"runtime.Space({json_text(file.schema(key))}, {functions})"
        constants.append([f"{_constant(key)}: runtime.Space[{name}] = {space}"])
    return aliases, constants


def _public(file: BenchmarkFile, module: Module, source: str) -> str:
    aliases, constants = _spaces(file, module, list(_PUBLIC))
    typed = block(
        "def typed(policy: Policy[Observation, Action]) -> Policy",
        [
            '"""Let a Policy work on these types: `return typed(MyPolicy())` in `make_policy`."""',
            "return runtime.PlainPolicy(policy.act, OBSERVATION)",
        ],
    )
    return module.render(
        f"What a Policy for {file.facts['name']} sees and does. Generated from {source}.",
        [*aliases, typed],
        [*(TYPE_NAMES[key] for key in _PUBLIC), *map(_constant, _PUBLIC), "typed"],
        ["from evopolicygym.policy import Policy"],
        constants,
    )


def _private(file: BenchmarkFile, module: Module, path: Path, public_module: str) -> str:
    annotations = module.annotations
    shared = list(map(_constant, _PUBLIC))
    for key in _PUBLIC:
        if str(annotations.of(file.spaces[key])) != TYPE_NAMES[key]:
            shared.append(annotations.namespace.claim(TYPE_NAMES[key]))
    present = [key for key in _PRIVATE_WITHOUT_SCHEMA if key in file.spaces]
    stand_ins = [
        [f"{annotations.namespace.claim(TYPE_NAMES[key])}: TypeAlias = {annotation}"]
        for key, annotation in _PRIVATE_WITHOUT_SCHEMA.items()
        if key not in present
    ]
    aliases, constants = _spaces(file, module, present)
    for view in file.unreferenced:
        annotations.of(view)

    arguments = [f"{key}={literal(value, wrap=True)}" for key, value in file.facts.items()]
    arguments.append(f"public_module={public_module!r}")
    arguments += [f"{key.removesuffix('_space')}={_constant(key)}" for key in (*_PUBLIC, *present)]
    if file.tasks:
        arguments.append(f"tasks={tasks_source(file.tasks, path, public_module)}")
        module.imports["Path"] = "pathlib.Path"
    imported = ["from evopolicygym.authoring import Contract, SchemaBenchmark"]
    if "gymnasium" in file.facts:
        arguments.append(f"layouts={literal(_layouts(file))}")
        imported = [
            "from evopolicygym.authoring import Contract",
            "from evopolicygym.authoring.gymnasium import GymnasiumBenchmark",
        ]
    if carriers := file.carriers("action_space"):
        arguments.append(f"action_carriers={literal(carriers, wrap=True)}")
    attributes = module.builders.fields.of(file.spaces["parameters"])
    if renamed := {a.key: a.name for a in attributes if a.key != a.name and _is_settable(a)}:
        arguments.append(f"keywords={literal(renamed)}")
    folder = path.resolve().parent
    checksums = {os.path.relpath(each.resolve(), folder): checksum(each) for each in file.paths}
    types = [TYPE_NAMES[key] for key in ("parameters", *_PUBLIC[:2], *_PRIVATE_WITHOUT_SCHEMA)]
    base = block(
        f"class {_base_name(file)}({_parent(file)}[{', '.join(types)}])",
        [
            *docstring(file.facts["description"]),
            "",
            f"contract = Contract({', '.join(arguments)})",
            "",
            *_constructor(attributes, file.accepts_config),
        ],
    )
    return module.render(
        f"The private types and the Benchmark base of {file.paths[0].name}.",
        [*aliases, *stand_ins],
        [_base_name(file), *types, *map(_constant, present)],
        ["from codegen.sources import require_fresh", *imported],
        [[f"require_fresh(__file__, {literal(checksums)})"], *constants, base],
        [f"from {public_module} import {', '.join(shared)}"],
    )


def _is_settable(attribute: Attribute) -> bool:
    return not any(
        node.annotations("const") or True in node.annotations("readOnly")
        for node in attribute.field.nodes
    )


def _constructor(attributes: list[Attribute], accepts_config: bool) -> Lines:
    settable = list(filter(_is_settable, attributes))
    # Built from plain values, so that a command line can give a dict for a class.
    pairs = ", ".join(f"{a.key!r}: {a.name}" for a in settable)
    given = f"runtime.given({{{pairs}}})"
    fixed = [
        f"{a.key!r}: {a.default}" for a in attributes if a.field.required and a not in settable
    ]
    if fixed:
        given += f" | {{{', '.join(fixed)}}}"
    first = ["self"]
    if accepts_config:
        first.append("config: Parameters | None = None")
        keywords = list(map(_omissible, settable))
        arguments = ", ".join(["config", "Parameters", *(a.name for a in settable)])
        built = f"runtime.sole_config({arguments}) or PARAMETERS.structure({given})"
    elif any(changes_form(a.field.view) or a.is_mutable_default for a in settable):
        keywords = [
            _omissible(a)
            if a.absent or (a.is_mutable_default and not a.field.required)
            else _parameter(a)
            for a in settable
        ]
        built = f"PARAMETERS.structure({given})"
    else:
        keywords = list(map(_parameter, settable))
        built = f"Parameters({', '.join(f'{a.name}={a.name}' for a in settable)})"
    signature = ", ".join([*first, "*", *keywords] if keywords else first)
    return block(f"def __init__({signature}) -> None", [f"super().__init__({built})"])


def _omissible(attribute: Attribute) -> str:
    return f"{attribute.name}: {either([attribute.type, named('Absent')])} = ABSENT"


def _parameter(attribute: Attribute) -> str:
    default = f" = {attribute.when_absent}" if attribute.when_absent else ""
    return f"{attribute.name}: {attribute.stored_type}{default}"
