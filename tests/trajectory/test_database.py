"""The store's file: who may read it, where it may lie, and how writers take turns."""

import ctypes
import fcntl
import os
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from evopolicygym.trajectory import Store, store_files
from evopolicygym.trajectory._store import database
from tests.trajectory.samples import command, plain

RELEASED = Path(__file__).parents[1] / "released/data/store.db"


def heed_permissions():
    """Root ignores a file's mode, unless it gives up CAP_DAC_OVERRIDE."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(24, 1, 0, 0, 0) == 0  # PR_CAPBSET_DROP


def as_reader(*words, **options):
    return command("trajectories", *words, preexec_fn=heed_permissions, **options)


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path / "shelf #1?").mkdir()
    yield made
    made.chmod(0o700)


def test_a_new_store_and_its_log_are_private(tmp_path):
    (tmp_path / "empty.db").touch(0o644)
    (tmp_path / "link.db").symlink_to("new.db")
    for name, real in (("link.db", "new.db"), ("empty.db", "empty.db")):
        with Store(tmp_path / name, create=True) as store:
            store.add([plain()])
            files = store_files(tmp_path / real)[:3]
            assert [stat.S_IMODE(each.stat().st_mode) for each in files] == [0o600] * 3


@pytest.mark.parametrize("locked", ["folder", "file"])
def test_a_released_store_that_cannot_be_upgraded_is_read_and_left_alone(folder, tmp_path, locked):
    path = Path(shutil.copyfile(RELEASED, folder / "old.db"))
    (folder if locked == "folder" else path).chmod(0o500)

    assert "12 trajectories" in as_reader("list", path).stdout
    assert "Added 12" in as_reader("import", path, tmp_path / "copy.db").stdout
    window = ("--environment-version", "v", "--policy-version", 0, "--limit", 1)
    assert "read-only" in as_reader("claim", path, "--update-id", "u", *window, status=1).stderr
    assert list(folder.iterdir()) == [path] and path.read_bytes() == RELEASED.read_bytes()


@pytest.mark.parametrize("kept", [2, 3])
def test_commits_that_a_crash_left_in_the_log_are_read_in_a_read_only_folder(
    folder, tmp_path, kept
):
    with Store(tmp_path / "s.db", create=True) as store:
        store.add(map(plain, "ab"))
        subprocess.run(["cp", *store_files(store.path)[:kept], folder], check=True)
    for each in (*folder.iterdir(), folder):
        each.chmod(0o500)

    assert "2 trajectories" in as_reader("list", folder / "s.db").stdout


def test_a_reader_that_may_not_write_follows_one_that_may(folder):
    path = folder / "s.db"
    Store(path, create=True).close()
    folder.chmod(0o500)
    script = """import sys
from evopolicygym.trajectory import Store
with Store(sys.argv[1]) as store:
    for _ in sys.stdin:
        print(len(list(store)), flush=True)"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    words = [sys.executable, "-c", script, path]
    with subprocess.Popen(words, preexec_fn=heed_permissions, **pipes) as reader:

        def seen():
            print(file=reader.stdin)
            return int(reader.stdout.readline())

        assert seen() == 0
        folder.chmod(0o700)
        with Store(path) as store:
            store.add([plain("a")])
        assert seen() == 1
        with Store(path) as store:
            store.add([plain("b")])
            assert seen() == 2


def test_no_other_writer_can_begin_until_a_commit_and_its_checkpoint_are_over(tmp_path):
    def is_locked():
        with open(f"{store.path}-wal", "rb") as log:
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    with Store(tmp_path / "s.db", create=True) as store:
        execute, after_commit = store._database.execute, []

        def watched(statement, *parameters):
            rows = execute(statement, *parameters)
            if statement == "COMMIT":  # SQLite has released its own lock, and has checkpointed
                after_commit.append(is_locked())
            return rows

        store._database.execute = watched
        store.add([plain()])
        assert (after_commit, is_locked()) == ([True], False)


def test_a_writer_that_waits_says_so_once_and_readers_do_not_wait(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(database, "_QUIET_SECONDS", 0.01)
    has_spoken = threading.Event()
    caplog.handler.addFilter(lambda record: has_spoken.set() or True)
    with Store(tmp_path / "s.db", create=True) as first, Store(first.path) as second:
        waiter = threading.Thread(target=second.add, args=[[plain("b")]])

        def slow_import():
            yield plain("a")
            with Store(first.path) as reader:
                assert len(reader) == 0
            waiter.start()
            assert has_spoken.wait(60)

        first.add(slow_import())
        waiter.join()
        assert [each.trajectory_id for each in first] == ["a", "b"]
    assert caplog.text.count("s.db: waiting for another writer") == 1
