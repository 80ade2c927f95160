"""A store of the released format is upgraded whole, once, or not at all."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory import Store
from evopolicygym.trajectory._store.tables import MIGRATIONS
from tests.trajectory.samples import plain

RELEASED = Path(__file__).parents[1] / "released/data/store.db"
ADD_COLUMN = "ALTER TABLE trajectories ADD COLUMN visits INTEGER NOT NULL DEFAULT 0"


def visit(database):
    database.execute("UPDATE trajectories SET visits = visits + 1")


@pytest.fixture
def released(tmp_path):
    return Path(shutil.copyfile(RELEASED, tmp_path / "released.db"))


@pytest.fixture
def append():
    """Stands in for a later version of the program."""
    known = len(MIGRATIONS)
    yield lambda *steps: MIGRATIONS.append(steps)
    del MIGRATIONS[known:]


def rows(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def contents(path):
    with Store(path) as store:
        return list(store), list(store.summaries())


def test_an_upgraded_store_has_the_tables_of_a_new_one(released, tmp_path):
    def tables(path):
        Store(path, create=True).close()
        found = rows(path, "SELECT name, sql FROM sqlite_master")
        return {name: sql and sql.split() for name, sql in found}, rows(path, "PRAGMA user_version")

    assert tables(released) == tables(tmp_path / "new.db")


def test_each_migration_runs_once_however_many_open_the_store(released, tmp_path, append):
    before = contents(shutil.copy(released, tmp_path / "copy.db"))
    append(ADD_COLUMN)
    append(visit)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(contents, [released] * 4)) == [before] * 4

    assert rows(released, "SELECT DISTINCT visits FROM trajectories") == [(1,)]
    assert rows(released, "PRAGMA user_version") == [(len(MIGRATIONS),)]
    with Store(released) as store:
        store.add([plain()])
        claim = store.claim("next", environment_version="env-v1", policy_version=3, limit=9)
    assert [each.trajectory_id for each in claim.trajectories] == ["t"]


def test_an_upgrade_that_fails_changes_nothing(released, append):
    append(ADD_COLUMN, visit)
    append("DROP TABLE no_such_table")
    with pytest.raises(StoreError, match="no_such_table"):
        Store(released)
    assert released.read_bytes() == RELEASED.read_bytes()


def test_an_earlier_program_stops_writing_once_the_store_is_upgraded(released, append):
    with Store(released) as earlier:
        append(ADD_COLUMN)
        Store(released).close()
        with pytest.raises(InputError, match=f"format version {len(MIGRATIONS)}.*upgrade"):
            earlier.add([plain()])
        assert "t" not in earlier
