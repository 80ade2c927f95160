"""The environment versions that a store holds, and how they differ from those of a claim."""

from __future__ import annotations

import attrs

from evopolicygym._base.packing import decode
from evopolicygym._records.trajectories import BenchmarkIdentity, EnvironmentVersion
from evopolicygym._versions.differences import recent, setting_in, version_difference
from evopolicygym.trajectory._admission import Window
from evopolicygym.trajectory._fields import from_fields
from evopolicygym.trajectory._store.database import Database


def other_versions(database: Database, window: Window) -> dict[str, str]:
    """What differs, for each other version of the same Benchmarks that has trajectories to give."""
    wanted = {name.rpartition("@")[0]: name for name in window.versions if "@" in name}
    others = [
        name
        for (name,) in database.execute(
            """SELECT DISTINCT environment_version FROM tallies JOIN cohorts ON id = cohort
            WHERE standing = 'ok' AND count > 0 ORDER BY 1"""
        )
        if name not in window.versions and name.rpartition("@")[0] in wanted
    ]
    if not others:
        return {}
    known = {**recent, **_recorded(database, list(wanted))}
    return {
        name: version_difference(known.get(name), known.get(wanted[name.rpartition("@")[0]]))
        for name in others
    }


def with_format_1(database: Database, window: Window) -> Window:
    """The window, with the name that `environment_version(benchmark)` gave for format 1.

    A trainer that asks by that function keeps its store after an upgrade. This ends with the first
    trajectory of a newer version of those parameters, so it never puts two versions in one batch.
    """
    if len(window.versions) > 1 or window.versions[0] not in recent:
        return window
    former = setting_in(window.versions[0])
    query = (
        "SELECT DISTINCT environment_version FROM cohorts WHERE environment_version BETWEEN ? AND ?"
    )
    if database.execute(query, (former, f"{former}/")) != [(former,)]:
        return window
    return attrs.evolve(window, versions=(*window.versions, former))


def _recorded(database: Database, ids: list[str]) -> dict[str, EnvironmentVersion]:
    found = {}
    for each in ids:
        query = "SELECT content FROM shared WHERE instr(content, ?)"
        for (content,) in database.execute(query, (f"{each}@".encode(),)):
            if "version" in (fields := decode(content)):
                version = from_fields(BenchmarkIdentity, fields).version
                assert version is not None
                found[version.name] = version
    return found
