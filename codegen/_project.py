"""What `[tool.codegen]` in a pyproject.toml asks for."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from codegen import _metaschemas
from codegen._documents import display_name
from codegen._options import DEFAULTS, Options
from codegen._outputs import Outputs, is_generated
from codegen._problems import Problem, SchemaError
from codegen.files import GENERATED_HEADER
from codegen.runtime import Unchecked, pointer


def generate_project(
    pyproject: Path, warn: Callable[[Problem], None], given: Options = DEFAULTS
) -> Outputs:
    """Give the text of every output, or raise SchemaError with the mistakes of all inputs."""
    outputs: Outputs = {}
    problems: list[Problem] = []
    for job in _jobs(pyproject, warn, given, set()):
        try:
            produced = job()
        except SchemaError as error:
            problems += error.problems
            continue
        for path, text in produced.items():
            if outputs.setdefault(path, text) != text:
                problems.append(
                    Problem(display_name(path), None, "", "is the output of two inputs")
                )
    if problems:
        raise SchemaError(problems)
    return outputs


def _jobs(
    pyproject: Path, warn: Callable[[Problem], None], given: Options, seen: set[Path]
) -> Iterator[Callable[[], Outputs]]:
    settings = _settings(pyproject)
    if settings is None and not seen:
        cause = "has no [tool.codegen] table; for one schema, give SCHEMA -o OUT.py"
        raise SchemaError.about(display_name(pyproject), cause)
    seen.add(pyproject.resolve())
    if settings is None:
        return
    root = pyproject.parent
    folders = {prefix: root / folder for prefix, folder in settings.get("map", {}).items()}
    is_given = given.asserts_formats is not None
    asserts_formats = given.asserts_formats if is_given else settings.get("assert-formats")
    options = Options({**folders, **given.folders}, asserts_formats)
    for entry in settings.get("benchmarks", []):
        yield partial(_benchmark, root, options, **entry)
    for table in ("schemas", "records"):
        if table in settings:
            yield partial(_modules, root, table, settings[table], warn, options)
    for pattern in settings.get("projects", []):
        for other in sorted(root.glob(pattern)):
            is_hidden = any(part.startswith(".") for part in other.relative_to(root).parts)
            if other.resolve() not in seen and not is_hidden:
                yield from _jobs(other, warn, given, seen)


def _benchmark(root: Path, options: Options, source: str, public: str, private: str) -> Outputs:
    from codegen._targets.benchmark import generate_benchmark

    texts = generate_benchmark(root / source, _module_name(public), root / private, options)
    outputs = dict(zip((root / public, root / private), texts, strict=True))
    if Path(public).name == "__init__.py" and not (root / public).with_name("py.typed").exists():
        outputs[(root / public).with_name("py.typed")] = ""
    return outputs


def _modules(
    root: Path,
    table: str,
    entries: list[dict[str, str]],
    warn: Callable[[Problem], None],
    options: Options,
) -> Outputs:
    from codegen._targets.records import generate_records
    from codegen._targets.schema import generate_from_files

    targets: dict[Path, str] = {}
    outputs: Outputs = {}
    for entry in entries:
        source, output = entry["source"], entry["output"]
        is_pattern = "{name}" in output
        for path in sorted(root.glob(source)) if is_pattern else [root / source]:
            name = path.name.partition(".")[0].replace("-", "_")
            targets[path] = output.replace("{name}", name)
        package = (root / output).with_name("__init__.py")
        if is_pattern and (not package.exists() or is_generated(package)):
            outputs[package] = f"{GENERATED_HEADER}\n"
    names = {path: _module_name(output) for path, output in targets.items()}
    texts = (
        generate_records(names, options)
        if table == "records"
        else generate_from_files(names, None, warn, options)
    )
    return outputs | {root / targets[path]: text for path, text in texts.items()}


def _module_name(output: str) -> str:
    parts = Path(output).with_suffix("").parts
    parts = parts[parts.index("src") + 1 :] if "src" in parts else parts
    name = ".".join(part for part in parts if part != "__init__")
    if not (output.endswith(".py") and all(map(str.isidentifier, name.split(".")))):
        raise SchemaError.about(output, "is not a path that Python can import from the project")
    return name


def _settings(pyproject: Path) -> dict[str, Unchecked] | None:
    name = display_name(pyproject)
    try:
        content = tomllib.loads(pyproject.read_text("utf-8-sig"))
    except OSError as error:
        above = (up for up in pyproject.absolute().parents[1:] if (up / pyproject.name).is_file())
        project = next(above, None) or "the project's folder"
        cause = f"cannot be read: {error.strerror}; run this in {project}, or give SCHEMA -o OUT.py"
        raise SchemaError.about(name, cause) from None
    except ValueError as error:
        raise SchemaError.about(name, f"is not TOML: {error}") from None
    settings: dict[str, Unchecked] | None = content.get("tool", {}).get("codegen")
    if settings is not None and (
        mistakes := list(_metaschemas.mistakes(_metaschemas.SETTINGS, settings))
    ):
        raise SchemaError(
            Problem(name, None, pointer(("tool", "codegen", *at)), cause)
            for at, cause, _ in mistakes
        )
    return settings
