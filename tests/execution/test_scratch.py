"""A scratch folder's total is capped, and a disk that is full is never the Policy's fault."""

import subprocess
import sys

import pytest

from evopolicygym.execution import ProcessExecution
from tests.evaluation.support import (
    Echo,
    answer,
    descendants,
    eventually,
    failure,
    run,
    with_tests_importable,
)

SMALL = ProcessExecution.confined(scratch_limit_bytes=2**20)
TOP = """
import tempfile, threading
os.chdir(tempfile.gettempdir())
def fill(file): file.write(bytes(400_000)); file.flush(); return file
"""


@pytest.mark.parametrize(
    "act",
    [
        "for n in range(3): fill(open(str(n), 'wb'))",
        "self.kept = [fill(tempfile.TemporaryFile()) for _ in range(3)]",
        "for n in range(3): os.mkdir('d'); os.chdir('d'); fill(open('f', 'wb'))",
    ],
)
def test_a_policy_that_keeps_too_much_fails(act):
    summary = failure(f"{act}\ntime.sleep(60)", TOP, execution=SMALL)
    assert summary.failure == "protocol_error"
    assert "more than 1 MiB" in summary.detail


def test_so_does_one_with_too_many_files():
    act = "for n in range(10_001): open(str(n), 'w').close()\ntime.sleep(60)"
    assert "10,000 files" in failure(act, TOP).detail


def test_one_file_cannot_pass_the_limit_even_for_a_moment():
    summary = failure("open('f', 'wb').write(bytes(2**21))", TOP, execution=SMALL)
    assert summary.failure == "exception"
    assert "may keep 1 MiB" in summary.detail


def test_what_was_deleted_does_not_count():
    act = "for _ in range(30): fill(tempfile.TemporaryFile()).close(); time.sleep(0.002)\nreturn 1"
    assert answer(act, TOP, execution=SMALL) == 1


def test_a_thread_that_writes_while_the_simulator_runs_is_stopped():
    def is_stopped(pid):
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(") ")[2][0] == "T"

    def step(index):
        eventually(lambda: any(map(is_stopped, descendants("self"))))

    act = "threading.Timer(0.05, lambda: [fill(open(str(n), 'wb')) for n in range(3)]).start()"
    summary = failure(act, TOP, Echo(steps=2, step=step), SMALL)
    assert "scratch folder" in summary.detail


def test_a_policy_cannot_plead_a_full_disk_that_has_room():
    result = run("raise OSError(28, os.strerror(28))", execution=SMALL)
    assert result.episodes[0].failure == "exception"


FULL_DISK = """
import os, tempfile
from contextlib import suppress
from evopolicygym.errors import EvaluationError
from tests.evaluation.support import Echo, run

def fill(index):
    with suppress(OSError), open(os.path.join(tempfile.gettempdir(), "hog"), "wb") as hog:
        hog.write(bytes(2**23))

for act in (
    "open(os.environ['TMPDIR'] + '/f', 'wb').write(bytes(10**5))",
    "import sqlite3; sqlite3.connect(os.environ['TMPDIR'] + '/f').execute('create table t (x)')",
    "try: open(os.environ['TMPDIR'] + '/f', 'wb').write(bytes(10**5))\\nexcept OSError: return 1",
    "return 0",
):
    try:
        print(run(act, benchmark=Echo(reset=fill)).episodes[0].status)
    except EvaluationError as error:
        print(error)
    os.unlink(os.path.join(tempfile.gettempdir(), "hog"))

for act in (
    "with tempfile.TemporaryDirectory() as folder: numpy.save(folder + '/f', numpy.ones(10**6))",
    "with tempfile.TemporaryFile() as file: numpy.memmap(file, mode='w+', shape=10**7)[:] = 1",
    "with tempfile.TemporaryFile() as file: file.write(bytes(1000)); 1 / 0",
):
    try:
        print(run(act, "import numpy, tempfile").episodes[0].status)
    except EvaluationError as error:
        print(error)
"""


def test_a_disk_that_another_has_filled_is_the_hosts_fault(tmp_path):
    mounted = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=2m none "$TMPDIR" && "$@"',
        "-",
    ]
    environment = with_tests_importable(TMPDIR=str(tmp_path))
    if subprocess.run(["sh", "-c", '"$@"', "-", *mounted, "true"], env=environment).returncode:
        pytest.skip("a small file system cannot be mounted here")
    command = [*mounted, sys.executable, "-c", FULL_DISK]
    said = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert ["fault" if "temporary folder has no room" in line else line for line in said] == [
        *("fault", "fault", "fault", "completed"),
        *("fault", "fault", "policy_failed"),
    ]
