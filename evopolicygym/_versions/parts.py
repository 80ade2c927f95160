"""A Benchmark's environment version and verifier version."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Final, NamedTuple

from evopolicygym._episode.faults import benchmark_call
from evopolicygym._episode.rules import spec_of
from evopolicygym._records import BenchmarkSpec
from evopolicygym._records.trajectories import BenchmarkIdentity, EnvironmentVersion
from evopolicygym._versions.arguments import argument_attributes, state_of
from evopolicygym._versions.data_parts import given_data, named_data
from evopolicygym._versions.differences import list_differences, recent
from evopolicygym._versions.facts import generated_facts, shown, simulator_of, stated_facts
from evopolicygym._versions.libraries import library_versions
from evopolicygym._versions.mentions import Mentions
from evopolicygym._versions.modules import Code, is_given, is_on_disk
from evopolicygym._versions.objects import Objects, Watched
from evopolicygym._versions.syntax import short_digest
from evopolicygym.benchmark import Benchmark

_NOT_SCORING: Final = ("horizon", "observation space", "action space", "splits", "seed domain")
_SHARED: Final = ("file ", "library ")
_PICKLED: Final = ("argument ", "class ", "definition ")
_METHODS: Final = ("spec", "episodes", "make_environment", "create_environment", "feedback")
_REMEMBERED: Final = 16


class Described(NamedTuple):
    """What each trajectory says of its Benchmark."""

    spec: BenchmarkSpec
    version: EnvironmentVersion
    setting: str
    """The id and the parameters: how the version's name starts, and all of it in format 1."""
    verifier: str
    """Follows all that can change the reward or the score of given actions."""
    identity: BenchmarkIdentity


class _Known(NamedTuple):
    benchmark: Benchmark  # held, so that no other object gets its id
    watched: list[Watched]
    described: Described


_known: dict[int, _Known] = {}


def describe(benchmark: Benchmark) -> Described:
    """Worked out once for each object, and again if its spec or one of its values is replaced."""
    if known := _known.get(id(benchmark)):
        spec, before = benchmark.spec, known.described.spec
        if (spec is before or spec == before) and all(
            place.get(name) is value for place, name, value in known.watched
        ):
            return known.described
    spec = spec_of(benchmark)
    with benchmark_call("reading its version"):
        found, watched = _parts(benchmark, spec, ())
    parts = dict(sorted(found.items()))
    setting = f"{spec.id}@{spec.environment_digest.removeprefix('sha256:')[:12]}"
    version = EnvironmentVersion(f"{setting}.{_name(parts)}", parts)
    scoring = {name: value for name, value in parts.items() if name not in _NOT_SCORING}
    identity = BenchmarkIdentity(
        spec.id,
        type(benchmark).__module__.partition(".")[0],
        dict(spec.environment_parameters),
        spec.primary_metric,
        spec.score_direction,
        version,
    )
    described = Described(spec, version, setting, f"{spec.id}@{_name(scoring)}", identity)
    for oldest in list(_known)[:-_REMEMBERED]:
        _known.pop(oldest, None)
    _known[id(benchmark)] = _Known(benchmark, watched, described)
    recent[version.name] = version
    return described


def difference_from_host(host: EnvironmentVersion, benchmark: Benchmark) -> str:
    """What differs on this machine, for a Benchmark that the Host has pickled.

    Its values and a script's code came with it. Without the script's source, not all that the
    script names can be found here, so then only what both have found is compared.
    """
    theirs, ours = host.parts, describe(benchmark).version.parts
    is_script = not is_on_disk(type(benchmark).__module__) or any(
        name.startswith("definition ") for name in theirs
    )
    names = theirs.keys() & ours.keys() if is_script else theirs.keys() | ours.keys()
    names = {name for name in names if not name.startswith(_PICKLED)}
    return list_differences(
        *({name: parts[name] for name in names & parts.keys()} for parts in (theirs, ours))
    )


def _name(parts: Mapping[str, str]) -> str:
    return short_digest(json.dumps(parts))[1:13]


def _parts(
    benchmark: Benchmark, spec: BenchmarkSpec, wrappers: tuple[int, ...]
) -> tuple[dict[str, str], list[Watched]]:
    """`wrappers` has the ids of the Benchmarks that hold this one."""
    kind, code = type(benchmark), Code()
    objects = Objects(code)
    for base in kind.__mro__:
        is_benchmark = base is kind or not vars(base).keys().isdisjoint(_METHODS)
        if is_benchmark and not is_given(base.__module__) and is_on_disk(base.__module__):
            code.own(base.__module__)
            objects.modules.add(base.__module__)
    parts = {name: shown(value) for name, value in stated_facts(benchmark, spec)}
    parts |= _in_memory(benchmark, spec, objects)
    parts |= _on_disk(benchmark, spec, objects, code)
    wrappers = (*wrappers, id(benchmark))
    for number, (holder, inner) in enumerate(objects.wrapped):
        if id(inner) not in wrappers:
            held, watched = _parts(inner, spec_of(inner), wrappers)
            objects.watched += watched
            parts |= {name: each for name, each in held.items() if name.startswith(_SHARED)}
            parts[f"argument {holder.lstrip('_')} {number + 1}"] = shown(held)
    return parts, objects.watched


def _in_memory(benchmark: Benchmark, spec: BenchmarkSpec, objects: Objects) -> dict[str, str]:
    parts: dict[str, str] = {}
    kind, state = type(benchmark), state_of(benchmark)
    for name in argument_attributes(benchmark):
        if hasattr(benchmark, "__dict__") and name in vars(benchmark):
            objects.watched.append((vars(benchmark), name, state[name]))
        published = spec.environment_parameters.get(name.lstrip("_"), parts)
        if not (isinstance(state[name], BenchmarkSpec) or _is_same(state[name], published)):
            parts[f"argument {name.lstrip('_')}"] = objects.digest(state[name], name)
    # The name tells two Benchmarks of one module apart; a script's class is read here too.
    parts[f"class {kind.__name__}"] = objects.digest(kind, "")
    objects.finish()
    return parts | {f"definition {name}": digest for name, digest in objects.definitions.items()}


def _on_disk(
    benchmark: Benchmark, spec: BenchmarkSpec, objects: Objects, code: Code
) -> dict[str, str]:
    parts: dict[str, str] = {}
    given, simulator = objects.mentions, simulator_of(benchmark)
    for word in _texts([dict(spec.environment_parameters), dict(spec.metadata), simulator]):
        given.add_word(word)
    # What registers the simulator, and the toolkit's base, which may be the one that runs it.
    registrar = str(simulator.get("id", "")).rpartition(":")[0]
    bases = {base.__module__ for base in type(benchmark).__mro__ if is_given(base.__module__)}
    code.follow({registrar, *bases, *objects.modules, *given.imports})
    mentions = Mentions()
    mentions.add(given)
    for module, source in code.sources.items():
        mentions.add(source.mentions)
        if source.digest:
            suffix = "" if module.file.suffix == ".py" else " (compiled)"
            parts[f"file {module.name + suffix if suffix else module.relative}"] = source.digest
    if types := dict(generated_facts(code, mentions, benchmark)):
        parts["generated types"] = short_digest(ascii(sorted(types.items())))
    parts |= named_data(code, given, is_script=not is_on_disk(type(benchmark).__module__))
    parts |= given_data(objects, mentions, spec)
    libraries = library_versions(code.libraries, code.imported, mentions.words, mentions.names)
    return parts | {f"library {name}": version for name, version in libraries.items()}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str) and "\0" not in value and len(value) < 256:
        yield value.replace("*", "")
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _is_same(held: object, published: object) -> bool:
    return type(held) is type(published) and repr(held) == repr(published)
