"""Find a Benchmark by name, build it, and get its baseline Program."""

from __future__ import annotations

import ast
import inspect
import json
import os
import pkgutil
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Literal, NamedTuple, Union, get_args, get_origin

from evopolicygym.errors import BenchmarkError, BenchmarkLookupError, InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

    from evopolicygym.benchmark import Benchmark
    from evopolicygym.program import Program

__all__ = [
    "ENTRY_POINT_GROUP",
    "InstalledBenchmark",
    "baseline_program",
    "find_benchmark",
    "import_from",
    "installed_benchmarks",
    "keywords",
    "load_benchmark",
    "load_named",
    "read_parameters",
]

ENTRY_POINT_GROUP = "evopolicygym.benchmarks"
"""The group of entry points in which a distribution names its Benchmarks."""

_PYTHON_LITERALS = {"True": True, "False": False, "None": None}
_DECIMAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+)([eE][+-]?\d+)?")


class InstalledBenchmark(NamedTuple):
    """A Benchmark that an installed distribution offers, as `evopolicygym list` shows it."""

    name: str
    target: str
    """`module:Class`."""
    distribution: str
    version: str
    summary: str
    """The distribution's summary or, if that has several Benchmarks, the first sentence of the
    class's docstring. The class must then be defined in the module that `target` names."""


def installed_benchmarks() -> list[InstalledBenchmark]:
    """Every installed Benchmark, by name. Imports none of them."""
    found = []
    for entry in _entry_points():
        assert entry.dist is not None
        about = entry.dist.metadata.json
        name, version, summary = (str(about.get(key, "")) for key in ("name", "version", "summary"))
        if len(entry.dist.entry_points.select(group=ENTRY_POINT_GROUP)) > 1:
            summary = _own_summary(entry.value) or summary
        found.append(InstalledBenchmark(entry.name, entry.value, name, version, summary))
    return sorted(found)


def find_benchmark(name: str) -> Callable[..., Benchmark]:
    """Import the class that an installed Benchmark's name, or `module:Class`, stands for.

    Raises BenchmarkLookupError if there is none, and BenchmarkError if importing it fails.
    """
    from codegen.runtime import StaleError

    target = name if ":" in name else _entry_point(name)
    module, _, attribute = target.partition(":")
    if not all(part.isidentifier() for part in f"{module}.{attribute}".split(".")):
        raise BenchmarkLookupError(f"{target!r} is not of the form module:Class")
    try:
        __import__(module)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise BenchmarkLookupError(
                f"there is no module {module!r}; install its package or add it to PYTHONPATH"
            ) from None
        if isinstance(error, StaleError):
            raise BenchmarkError(str(error)) from None
        raise BenchmarkError(f"importing {module!r} failed") from error
    try:
        factory: object = pkgutil.resolve_name(target)
    except AttributeError:
        classes = [
            key
            for key, value in vars(sys.modules[module]).items()
            if hasattr(value, "make_environment") and not inspect.isabstract(value)
        ]
        others = f"; it has {', '.join(classes)}" if classes else ""
        raise BenchmarkLookupError(f"the module {module!r} has no {attribute!r}{others}") from None
    if not callable(factory):
        raise BenchmarkLookupError(f"{target} is not a class")
    return factory


def keywords(factory: Callable[..., object]) -> dict[str, str]:
    """The constructor's keyword for each name that a parameter goes by.

    A benchmark file's `gridSize` is published under that name, and is the keyword `grid_size`.
    """
    try:
        accepted = inspect.signature(factory).parameters
    except ValueError:  # a built-in class
        return {}
    renamed = getattr(getattr(factory, "contract", None), "keywords", {})
    own = {keyword: keyword for keyword in accepted}
    return own | {name: keyword for name, keyword in renamed.items() if keyword in accepted}


def load_benchmark(name: str, parameters: Mapping[str, object] | None = None) -> Benchmark:
    """Build the Benchmark that `name` stands for, with `parameters` as keyword arguments.

    Raises BenchmarkLookupError for an unknown name and for parameters that it refuses.
    """
    from evopolicygym.benchmark import Benchmark

    factory = find_benchmark(name)
    parameters = _arguments(name, factory, parameters or {})
    try:
        benchmark = factory(**parameters)
    except Exception as error:
        if parameters and isinstance(error, (TypeError, ValueError)):
            raise BenchmarkLookupError(f"bad parameter for {name}: {error}") from None
        raise BenchmarkError(f"building {name} failed") from error
    missing = [
        member
        for member in vars(Benchmark)
        if not member.startswith("_") and member not in dir(benchmark)
    ]
    if missing:
        raise BenchmarkLookupError(f"{name} is not a Benchmark: it has no {', '.join(missing)}")
    return benchmark


def load_named(name: str, words: Iterable[str] = ()) -> Benchmark:
    """As the commands do: `words` are `K=V`, and a module may be in the current folder."""
    if ":" in name:
        import_from(os.getcwd())
    return load_benchmark(name, read_parameters(name, words))


def import_from(folder: str) -> None:
    """Let Python find the modules of a project that is not installed: in `folder` or its src/."""
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if os.path.isdir(source := os.path.join(folder, "src")) and source not in sys.path:
        sys.path.append(source)


def read_parameters(name: str, words: Iterable[str]) -> dict[str, object]:
    """What each `K=V` means for this Benchmark: V is text where it takes text, and else JSON."""
    values: dict[str, object] = {}
    for pair in words:
        key, equals, word = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"--param takes K=V, not {pair!r}")
        if key in values:
            raise InputError(f"--param {key} is given twice")
        values[key] = _read_value(key, word, _annotation(find_benchmark(name), key))
    return values


def baseline_program(benchmark: Benchmark) -> Program:
    """What `baseline_program()` gives in the top-level package of the Benchmark's class.

    A subclass from elsewhere inherits the baseline. Raises BenchmarkLookupError if there is none.
    """
    from evopolicygym.program import Program

    packages = [kind.__module__.partition(".")[0] for kind in type(benchmark).__mro__]
    for package in packages:
        provider = getattr(sys.modules.get(package), "baseline_program", None)
        if provider is None or provider is baseline_program:
            continue
        try:
            program = provider()
        except Exception as error:
            raise BenchmarkError(f"{package}.baseline_program() failed") from error
        if not isinstance(program, Program):
            raise BenchmarkError(f"{package}.baseline_program() must return a Program")
        return program
    raise BenchmarkLookupError(
        f"the package {packages[0]!r} has no baseline_program(); give a Program's directory"
    )


def _entry_points() -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINT_GROUP)


def _own_summary(target: str) -> str:
    """The first sentence of the class's docstring, read from its source so that nothing runs."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec

    module, _, attribute = target.partition(":")
    top, *rest = module.strip().split(".")
    try:
        spec = find_spec(top)
        for part in rest:
            spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
        if not (spec and spec.origin):
            return ""
        with open(spec.origin, "rb") as file, warnings.catch_warnings(action="ignore"):
            statements = ast.parse(file.read()).body
    except (ImportError, OSError, SyntaxError, ValueError, RecursionError):
        return ""
    for node in statements:
        if isinstance(node, ast.ClassDef) and node.name == attribute.strip():
            paragraph = " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split())
            return re.split(r"(?<=\.) (?![a-z])", paragraph)[0]
    return ""


def _entry_point(name: str) -> str:
    installed = _entry_points()
    targets = sorted({f"{entry.module}:{entry.attr}" for entry in installed if entry.name == name})
    if not targets:
        raise BenchmarkLookupError(
            f"no Benchmark named {name!r} is installed (installed: "
            f"{', '.join(sorted(installed.names)) or 'none'}); install its project, or name its "
            "class as module:Class"
        )
    if len(targets) > 1:
        raise BenchmarkLookupError(f"{name!r} is ambiguous; say {' or '.join(targets)}")
    return targets[0]


def _arguments(
    name: str, factory: Callable[..., object], given: Mapping[str, object]
) -> dict[str, object]:
    keyword_of, arguments = keywords(factory), {}
    for key, value in given.items():
        if (keyword := keyword_of.get(key, key)) in arguments:
            raise BenchmarkLookupError(f"{name}: {keyword} is given twice, once as {key}")
        arguments[keyword] = value
    try:
        signature = inspect.signature(factory)
    except ValueError:  # a built-in class
        raise BenchmarkLookupError(f"{name} is not a Benchmark") from None
    try:
        signature.bind(**arguments)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise BenchmarkLookupError(f"{name}: {error} (its parameters: {known})") from None
    return arguments


def _annotation(factory: Callable[..., object], key: str) -> object:
    try:
        accepted = inspect.signature(factory, eval_str=True).parameters
        return accepted[keywords(factory)[key]].annotation
    except Exception:  # an unknown key is refused later, and annotations need not be valid
        return None


def _read_value(name: str, word: str, annotation: object) -> object:
    if _is_text(word, annotation):
        return word
    if word in _PYTHON_LITERALS:  # as text, "False" would be true
        return _PYTHON_LITERALS[word]
    if _DECIMAL.fullmatch(word):  # JSON has no .5 or 5.
        return float(word)
    try:
        return json.loads(word)
    except (ValueError, RecursionError) as error:
        if word.startswith(("[", "{", '"')):
            raise InputError(f"--param {name} is not valid JSON: {error}") from None
        return word


def _is_text(word: str, annotation: object) -> bool:
    """Whether the parameter's type says that a word such as 1.10 or true is meant as text."""
    from codegen.runtime import Absent

    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    if any(get_origin(member) is Literal and word in get_args(member) for member in members):
        return True
    if word.startswith('"') or (NoneType in members and word in ("null", "None")):
        return False
    return [member for member in members if member not in (NoneType, Absent)] == [str]
