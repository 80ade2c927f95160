"""A large Program is kept once, on disk, for however many workers and Episodes."""

import gc
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import tracemalloc
import zlib

import pytest

from evopolicygym import Program
from evopolicygym._base import file_tree
from evopolicygym.errors import EvaluationError, ProgramLimitError
from evopolicygym.execution import ProcessExecution
from evopolicygym.program import ProgramLimits
from tests.evaluation.support import eventually, run, source

WEIGHTS = bytes(range(256)) * (20 * 2**12)
ACT = "return [zlib.crc32(open('weights', 'rb').read()), os.stat('weights').st_ino]"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("program", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    (tmp_path / "program/policy.py").write_text(source(ACT, "import zlib"))
    (tmp_path / "program/weights").write_bytes(WEIGHTS)
    return tmp_path / "program"


def spooled(folder):
    return list(folder.parent.glob("temporary/*/*"))


def test_every_worker_reads_the_one_copy_and_the_host_holds_none_in_memory(folder):
    tracemalloc.start()
    try:
        program = Program.from_directory(folder)
        assert tracemalloc.get_traced_memory()[1] < len(WEIGHTS) / 4
    finally:
        tracemalloc.stop()
    (folder / "weights").write_text("changed since")
    [copy] = spooled(folder)
    seen = run(program, episodes=6, workers=3).feedback.content
    assert seen == [[[zlib.crc32(WEIGHTS), copy.stat().st_ino]]] * 6


def test_an_unconfined_policy_cannot_change_the_program(folder):
    (folder / "policy.py").write_text(source("open('weights', 'ab').write(b'x')"))
    program = Program.from_directory(folder)
    run(program, execution=ProcessExecution.unsafe())
    assert program.read_bytes("weights") == WEIGHTS


def test_it_is_the_same_program_wherever_its_files_are_held(folder, monkeypatch):
    program = Program.from_directory(folder)
    program.write_to(folder.with_name("copy"))
    pickled = pickle.dumps(program)
    digest = program.digest
    del program
    assert pickle.loads(pickled).read_bytes("weights") == WEIGHTS
    monkeypatch.setattr(file_tree, "MEMORY_BYTES", 2**30)
    assert Program.from_directory(folder.with_name("copy")).digest == digest


def test_equal_files_are_kept_once_and_go_with_the_last_program(folder):
    first = Program.from_directory(folder)
    (folder / "policy.py").write_text("edited")
    second = Program.from_directory(folder)
    del first
    assert len(spooled(folder)) == 1
    assert second.read_bytes("weights") == WEIGHTS
    del second
    gc.collect()
    assert os.listdir(tempfile.gettempdir()) == []


def test_a_killed_host_leaves_no_copy(folder):
    script = "import os, evopolicygym as e; kept = e.Program.from_directory('.'); os.kill(os.getpid(), 9)"
    environment = {**os.environ, "TMPDIR": tempfile.gettempdir()}
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment).returncode == -9
    )
    eventually(lambda: os.listdir(tempfile.gettempdir()) == [])


def test_no_room_for_the_copy_is_the_hosts_fault(folder):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, before[1]))
    try:
        with pytest.raises(EvaluationError, match="temporary folder"):
            Program.from_directory(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert spooled(folder) == []


def test_the_command_takes_a_limit(folder):
    words = [sys.executable, "-m", "evopolicygym", "evaluate", "cartpole", folder]
    done = subprocess.run([*words, "--program-size=10M"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "more than 10,485,760 bytes in all (at 'weights'); --program-size" in done.stderr


def test_the_limit_is_one_gibibyte_and_can_be_set(folder):
    with pytest.raises(ProgramLimitError, match="1,000,000 bytes in all"):
        Program.from_directory(folder, limits=ProgramLimits(max_total_bytes=10**6))
    os.truncate(folder / "weights", 2**30)
    with pytest.raises(ProgramLimitError, match="1,073,741,824 bytes in all"):
        Program.from_directory(folder)
