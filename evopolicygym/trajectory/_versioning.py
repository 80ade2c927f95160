"""A Benchmark's version. What only reads trajectories does not load the code that works it out."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from evopolicygym import catalog
from evopolicygym._versions.differences import setting_in
from evopolicygym.errors import BenchmarkError, BenchmarkLookupError

if TYPE_CHECKING:
    from evopolicygym._records.trajectories import BenchmarkIdentity, EnvironmentVersion
    from evopolicygym._versions.parts import Described
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.policy import PolicyValue


def describe(benchmark: Benchmark) -> Described:
    from evopolicygym._versions import parts

    return parts.describe(benchmark)


def version_of(benchmark: Benchmark) -> EnvironmentVersion:
    """The Benchmark's environment version, with the parts that it is made of.

    Its files are read once for each Benchmark object. Raises EvaluationError if one cannot be.
    """
    return describe(benchmark).version


def environment_version(benchmark: Benchmark) -> str:
    """The name that the Benchmark's trajectories are claimed by: `ID@PARAMETERS.EVERYTHING`."""
    return version_of(benchmark).name


def installed_benchmark(
    identity: BenchmarkIdentity | None, version: str, classes: Sequence[str] = ()
) -> Benchmark:
    """Find the installed Benchmark that a trajectory was played on.

    It is the one of this version or, failing that, of its parameters, or of its id.

    Only entry points and `classes` are imported. The record's package name merely chooses among the
    former.
    """
    found: dict[str, Benchmark] = {}
    if identity is not None:
        parameters = identity.parameters if isinstance(identity.parameters, dict) else {}
        for target in _installed(identity.package) or classes:
            for benchmark in _builds(target, parameters):
                if benchmark.spec.id == identity.id:
                    found.setdefault(environment_version(benchmark), benchmark)
                if version in found:
                    return found[version]
    if not found:
        raise BenchmarkLookupError(
            f"no installed Benchmark has the environment version {version!r}, or its id; "
            "give one with --benchmark"
        )
    return found[min(found, key=lambda name: setting_in(name) != setting_in(version))]


def imported_classes(package: str) -> list[str]:
    """The Benchmarks of a package that is not installed but that this program has imported."""
    if package == "__main__" or _installed(package):
        return []
    return [
        f"{name}:{attribute}"
        for name, module in sorted(sys.modules.copy().items())
        if name.partition(".")[0] == package
        for attribute, kind in vars(module).items()
        if isinstance(kind, type) and kind.__module__ == name
        if hasattr(kind, "make_environment") and not inspect.isabstract(kind)
    ]


def _installed(package: str) -> list[str]:
    targets = (entry.target for entry in catalog.installed_benchmarks())
    return [target for target in targets if target.partition(":")[0].partition(".")[0] == package]


def _builds(target: str, published: Mapping[str, PolicyValue]) -> Iterator[Benchmark]:
    """The Benchmark with the published parameters that its constructor takes, and with none."""
    accepted = catalog.keywords(catalog.find_benchmark(target))
    for parameters in ({name: published[name] for name in accepted if name in published}, {}):
        try:
            yield catalog.load_benchmark(target, parameters)
        except BenchmarkError:
            continue
