"""Seeds and credentials never become part of a Program."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from evopolicygym import Program
from evopolicygym._base.secret import folders
from evopolicygym.cli import main
from evopolicygym.errors import InputError, ProgramSourceError
from evopolicygym.trajectory import evaluate_recorded
from tests.evaluation.support import Echo, program_of, source

RELEASED = Path(__file__).parents[1] / "released" / "data"
STORE, EXPORT = ((RELEASED / name).read_bytes() for name in ("store.db", "export.jsonl"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program_of({"policy.py": source("return 0")}).write_to("mine")
    return tmp_path / "mine"


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        *(
            (name, b"KEY=1", "credentials")
            for name in (".env", "a/.env.local", ".env~", ".envrc", "prod.env", ".netrc")
        ),
        ("weights.bin", STORE, "a trajectory store"),
        ("store.db.gz", gzip.compress(STORE), "a trajectory store"),
        ("store-wal", bytes(56) + STORE[:4096], "a trajectory store"),
        ("moved.sqlite-wal", b"pages", "a database that has gone"),
        ("data/demos.txt", EXPORT, "a record of Episodes"),
        ("e.json", b'[\n {"episode": {"environment_seed": 7}}]', "a record of Episodes"),
        ("start.json", b'{\n  "schema": "evopolicygym/run-start/v1"}', "the record of a Run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_private_file_is_named(folder, name, content, what):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    with pytest.raises(ProgramSourceError) as raised:
        Program.from_directory(folder)
    assert f"holds {name}, " in str(raised.value)
    assert what in str(raised.value)


def test_the_users_secret_is_refused(folder):
    shutil.copy(folders()[0] / "secret", folder / "notes")
    with pytest.raises(ProgramSourceError, match="the secret"):
        Program.from_directory(folder)


def test_a_policys_own_data_and_exports_without_seeds_are_taken(folder):
    for name in (".env.example", "env.py", ".environment", "grid.envelope", "empty"):
        (folder / name).touch()
    (folder / "reader.py").write_text('KEYS = {"environment_seed": 0}')
    for name in ("export.atif.jsonl", "export.trl.jsonl", "export.parquet"):
        shutil.copy(RELEASED / name, folder)
    with closing(sqlite3.connect(folder / "table.db")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE moves (x)")
        assert "table.db-wal" in Program.from_directory(folder).files


@pytest.mark.parametrize(
    "words",
    [
        "evaluate cartpole mine",
        "compare cartpole baseline mine",
        "run cartpole mine --agent false --record-to run",
    ],
)
def test_every_command_refuses(folder, capfd, words):
    (folder / ".env").write_text("KEY=1")
    assert main(words.split()) == 2
    assert "holds .env, a file of credentials" in capfd.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        "evaluate cartpole mine --record mine/s.db",
        "evaluate cartpole mine --artifacts mine/out",
        "evaluate cartpole link --record mine/s.db",
        "evaluate cartpole mine --record link/../link/s.db",
        "run cartpole mine --agent false --record-to mine/run",
        "run cartpole mine --agent false --record-to run --trajectories mine/s.db",
    ],
)
def test_nothing_is_recorded_into_the_programs_folder(folder, capfd, words):
    Path("link").symlink_to("mine")
    assert main(words.split()) == 2
    assert "is inside the Program's folder" in capfd.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["policy.py"]


def test_nor_from_python(folder):
    with pytest.raises(InputError, match="inside the Program's folder"):
        evaluate_recorded(Program.from_directory("mine"), Echo(), "mine/s.db")
