"""The environment versions that a store holds, and how they differ from those of a claim."""

from __future__ import annotations

from contextlib import suppress

from evopolicygym._base.packing import decode
from evopolicygym._records.trajectories import BenchmarkIdentity
from evopolicygym._versions.differences import recent, setting_in, version_difference
from evopolicygym.errors import EvoPolicyGymError
from evopolicygym.trajectory._admission import Window
from evopolicygym.trajectory._fields import from_fields
from evopolicygym.trajectory._store.database import Database
from evopolicygym.trajectory._versioning import installed_benchmark

_sought: set[str] = set()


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
    stored = _recorded(database, list(wanted))
    differences = {}
    for name in others:
        asked = wanted[name.rpartition("@")[0]]
        if name in stored and asked not in stored and asked not in recent:
            _look_among_installed(stored[name], asked)
        differences[name] = version_difference(
            stored.get(name), stored.get(asked) or recent.get(asked)
        )
        if name not in stored and setting_in(name) != setting_in(asked):  # as in format 1
            differences[name] = f"the parameters, and {differences[name]}"
    return differences


def _look_among_installed(identity: BenchmarkIdentity, name: str) -> None:
    """A version that nothing has been recorded under yet is usually the installed one."""
    if name not in _sought:
        _sought.add(name)
        with suppress(EvoPolicyGymError):
            installed_benchmark(identity, name)


def _recorded(database: Database, ids: list[str]) -> dict[str, BenchmarkIdentity]:
    query = "SELECT content FROM shared WHERE instr(content, ?)"
    rows = (
        decode(row[0]) for each in ids for row in database.execute(query, (f"{each}@".encode(),))
    )
    return {
        fields["version"]["name"]: from_fields(BenchmarkIdentity, fields)
        for fields in rows
        if "version" in fields
    }
