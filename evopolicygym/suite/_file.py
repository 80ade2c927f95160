"""A suite file, and the Benchmarks that it names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Final

import attrs

from codegen import Problem, SchemaError
from codegen.runtime import Unchecked
from evopolicygym import catalog
from evopolicygym._base.text import printable
from evopolicygym._episode.rules import spec_of
from evopolicygym._records.suites import Anchors, Member
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import BenchmarkLookupError, EvoPolicyGymError, InputError

if TYPE_CHECKING:
    from codegen.checked import Document

_INCLUDED: Final = Path(__file__).parent
_NAME: Final = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_MOST_PROBLEMS: Final = 20
_MOST_EPISODES: Final = 10**7


@attrs.frozen(kw_only=True)
class Suite:
    """What a suite file says. `load_suite` makes one."""

    name: str
    description: str
    scale: str
    """What the anchors stand for."""
    members: tuple[Member, ...]
    budget: int | None
    """The Episodes of an agent's Run on each member. None is a Run's own default."""
    validation_episodes: int | None
    path: Path
    _document: Document = attrs.field(repr=False, eq=False)

    def load_benchmarks(self) -> dict[str, Benchmark | EvoPolicyGymError]:
        """Each member's Benchmark, or the error of one that is not installed or is broken.

        Raises InputError for what is wrong with the file itself, such as an unknown parameter.
        """
        loaded: dict[str, Benchmark | EvoPolicyGymError] = {}
        problems: list[Problem] = []
        for member in self.members:
            try:
                loaded[member.name] = self._load(member)
            except SchemaError as error:
                problems += error.problems
            except EvoPolicyGymError as error:
                loaded[member.name] = error
        if problems:
            raise _mistakes(SchemaError(problems))
        return loaded

    def _load(self, member: Member) -> Benchmark:
        def mistake(key: str, cause: object) -> SchemaError:
            return SchemaError([self._document.problem(("members", member.name, key), str(cause))])

        if is_class := ":" in member.benchmark:
            catalog.import_from(os.getcwd())
            catalog.import_from(str(self.path.parent))
        factory = catalog.find_benchmark(member.benchmark)
        # A file that was passed around must not get just any function called with its parameters.
        if is_class and not hasattr(factory, "make_environment"):
            raise mistake("benchmark", f"{member.benchmark} is not the class of a Benchmark")
        try:
            benchmark = catalog.load_benchmark(member.benchmark, member.parameters)
        except BenchmarkLookupError as error:
            raise mistake("parameters", error) from None
        is_maximized = spec_of(benchmark).score_direction == "maximize"
        if (anchors := member.anchors) and (anchors.one > anchors.zero) != is_maximized:
            better = "higher" if is_maximized else "lower"
            cause = f"a {better} score is better here, so `one` must be {better} than `zero`"
            raise mistake("anchors", cause)
        return benchmark


def load_suite(source: str | os.PathLike[str]) -> Suite:
    """Read a suite file, in YAML or JSON, or an included suite by its name, such as `core16`.

    No Benchmark is imported. Raises InputError, with the line and the cause of each mistake.
    """
    from codegen.checked import read_checked

    path = _locate(source)
    try:
        document = read_checked(path, "suite.schema.json")
        if problems := list(_problems(document)):
            raise SchemaError(problems)
        members = tuple(_member(document, name) for name in document.content["members"])
    except SchemaError as error:
        raise _mistakes(SchemaError(map(_helpful, error.problems))) from None
    content, runs = document.content, document.content.get("runs", {})
    return Suite(
        name=content.get("name", printable(path.stem)),
        description=content.get("description", "").strip(),
        scale=content.get("scale", "").strip(),
        members=members,
        budget=_whole(runs.get("budget")),
        validation_episodes=_whole(runs.get("validation_episodes")),
        path=path.absolute(),
        document=document,
    )


def _locate(source: str | os.PathLike[str]) -> Path:
    path, included = Path(source), {each.stem: each for each in _INCLUDED.glob("*.yaml")}
    if not path.is_file() and (found := included.get(os.fspath(source).lower())):
        return found
    if path.is_dir():
        raise InputError(f"{path} is a folder; the suite's file or name comes first")
    if not path.exists():
        raise InputError(f"there is no suite file {str(path)!r} (included: {', '.join(included)})")
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(f"{path}: a suite file's name must end in .yaml, .yml or .json")
    return path


def _problems(document: Document) -> Iterator[Problem]:
    """The rules that the schema cannot state, or could only in a cryptic message."""
    content, spellings = document.content, dict[str, str]()
    for key in ("name", "description", "scale", "split"):
        if not _is_unicode(content.get(key, "")):
            yield document.problem((key,), "this text has half of a surrogate pair")
    owners: list[tuple[tuple[str, ...], Unchecked]] = [((), content)]
    for name, member in content["members"].items():
        at = ("members", name)
        owners.append((at, member or {}))
        if not _NAME.fullmatch(name):
            cause = (
                "a member's name is that of a folder: up to 64 letters, digits, `_`, `-` and `.`; "
                "a module:Class goes under its `benchmark`"
            )
            yield document.problem(at, cause)
        elif (other := spellings.setdefault(name.lower(), name)) != name:
            yield document.problem(at, f"its folder is that of {other!r} where case is ignored")
        settings = content | (member or {})
        if settings.get("episodes", 1) * settings.get("samples", 1) > _MOST_EPISODES:
            yield document.problem(at, f"`episodes` times `samples` is over {_MOST_EPISODES:,}")
    for place, owner in owners:
        if (anchors := owner.get("anchors")) and abs(anchors["one"] - anchors["zero"]) < 1e-100:
            yield document.problem((*place, "anchors"), "`zero` and `one` must differ")


def _member(document: Document, name: str) -> Member:
    given = document.content | (document.content["members"][name] or {})
    anchors = given.get("anchors")
    try:
        return Member(
            name=name,
            benchmark=given.get("benchmark", name),
            parameters=given.get("parameters", {}),
            split=given.get("split", "test"),
            episodes=_whole(given.get("episodes")),
            samples=int(given.get("samples", 1)),
            anchors=anchors and Anchors(anchors["zero"], anchors["one"]),
        )
    except (TypeError, ValueError) as error:  # a parameter that is no PolicyValue
        raise SchemaError([document.problem(("members", name), str(error))]) from None


def _helpful(problem: Problem) -> Problem:
    if problem.pointer == "/members" and problem.cause.startswith("expected"):
        return problem._replace(cause="write each member as `NAME:` on a line, with no dash")
    return problem


def _whole(number: float | None) -> int | None:
    """To a schema, 20.0 is an integer too."""
    return None if number is None else int(number)


def _is_unicode(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)


def _mistakes(error: SchemaError) -> InputError:
    lines = [printable(problem) for problem in error.problems[:_MOST_PROBLEMS]]
    if more := len(error.problems) - len(lines):
        lines.append(f"and {more:,} more")
    return InputError("\n".join(lines))
