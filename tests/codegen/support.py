"""Loading generated modules, and judging them."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import types
import typing
from pathlib import Path

import attrs
import pytest

import codegen
from codegen.runtime import Model

_numbers = itertools.count()


def load(source):
    module = types.ModuleType(f"generated_{next(_numbers)}")
    sys.modules[module.__name__] = module
    exec(compile(source, module.__name__, "exec"), module.__dict__)
    return module


def generated(schema, **options):
    return load(codegen.generate(schema, **options))


def heat(module):
    """Call `structure` until it has derived its quicker form."""
    for _ in range(100):
        with contextlib.suppress(module.ValidationError):
            module.structure(None)
    return module


def same_json(left, right):
    """Equality that tells true from 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[k], right[k]) for k in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def has_type(value, annotation, module):
    """Whether a structured value is what its annotation promises, all the way down."""
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        annotation = eval(annotation, {"Json": codegen.runtime.Json, **vars(module)})
    if annotation is object:
        return value is None
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return any(has_type(value, member, module) for member in arguments)
    if origin is typing.Literal:
        return any(value == member and type(value) is type(member) for member in arguments)
    if origin and type(value) is not origin:
        return False
    if origin is tuple:
        if arguments and getattr(arguments[-1], "__unpacked__", False):
            rest = typing.get_args(arguments[-1])[:1]
            arguments = arguments[:-1] + rest * (len(value) - len(arguments) + 1)
        elif arguments[1:] == (...,):
            arguments = arguments[:1] * len(value)
        return len(value) == len(arguments) and all(
            has_type(item, argument, module)
            for item, argument in zip(value, arguments, strict=True)
        )
    if origin:
        items = value.values() if origin is dict else value
        return all(has_type(item, arguments[-1], module) for item in items)
    if isinstance(value, Model) and type(value) is annotation:
        attrs.evolve(value)  # What was structured must also pass the constructor.
        return all(
            has_type(getattr(value, f.name), f.type, module) for f in attrs.fields(annotation)
        )
    return type(value) in ((int, float) if annotation is float else (annotation or type(None),))


def assert_verdict(module, value, valid):
    assert module.is_valid(value) is valid
    assert bool(module.errors(value)) is not valid
    if valid:
        module.validate(value)
        typed = module.structure(value)
        assert has_type(typed, module.structure.__annotations__["return"], module)
        assert same_json(module.unstructure(typed), value)
    else:
        for function in (module.validate, module.structure):
            with pytest.raises(module.ValidationError, match=r"expected .*found") as caught:
                function(value)
            assert "recursion" not in caught.value.expected


def mypy(folder, *arguments):
    """The report of mypy --strict on a folder."""
    cache = f"--cache-dir={os.devnull}"
    command = [sys.executable, "-m", "mypy", "--strict", cache, *(arguments or ["."])]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def pyright(folder):
    """The errors and warnings of basedpyright, in pyright's own default mode."""
    settings = {
        "typeCheckingMode": "standard",
        "extraPaths": [str(Path(codegen.__file__).parents[1])],
    }
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "basedpyright", "--outputjson", "--pythonpath", sys.executable]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    assert report["summary"]["filesAnalyzed"]
    return [
        f"{Path(each['file']).name}:{each['range']['start']['line'] + 1}: {each['message']}"
        for each in report["generalDiagnostics"]
    ]


def assert_clean(folder, sources):
    """The modules pass ruff, with its default rules, and mypy --strict."""
    for number, source in enumerate(dict.fromkeys(sources)):
        assert "type: ignore" not in source
        (folder / f"m{number}.py").write_text(source, encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--target-version=py311"]
    ruff = subprocess.run(
        [*command, "--output-format=concise"], cwd=folder, capture_output=True, text=True
    )
    report = mypy(folder)
    assert ruff.returncode == 0 and report.startswith("Success"), ruff.stdout + report


def run_codegen(folder, *arguments):
    command = [sys.executable, "-m", "codegen", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done
