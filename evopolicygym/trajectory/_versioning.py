"""A Benchmark's version. What only reads trajectories does not load the code that works it out."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evopolicygym._records.trajectories import EnvironmentVersion
    from evopolicygym._versions.parts import Described
    from evopolicygym.benchmark import Benchmark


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
