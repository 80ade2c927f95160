"""However the Host ends, no process or file is left, and finished Episodes are not lost."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.evaluation.support import (
    descendants,
    eventually,
    is_running,
    source,
    with_tests_importable,
)

BENCHMARK = """
import subprocess, sys, time
from pathlib import Path
from tests.evaluation.support import Echo

def reset(index):
    if index == 2:
        while not (Path('closed-0').exists() and Path('closed-1').exists()):
            time.sleep(0.01)
        time.sleep(0.2)  # for the Host to take in those two
        Path("reached").touch()
    return index

def Stalling():
    return Echo(reset=reset, close=lambda index: Path(f"closed-{index}").touch())

def Native():
    def step(index):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        Path("reached").touch()
        sum(range(10**15))

    return Echo(step=step)
"""
POLICY = """
if observation == 2:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    while True: pass
"""


def stop_host(folder, benchmark, number, *options, top="import signal"):
    (folder / "stalling.py").write_text(BENCHMARK)
    (folder / "program").mkdir()
    (folder / "program/policy.py").write_text(source(POLICY, top))
    (folder / "temporary").mkdir()
    words = ["evaluate", f"stalling:{benchmark}", "program", "--episodes=3", "--json", *options]
    started = []
    with subprocess.Popen(
        [sys.executable, "-m", "evopolicygym", *words],
        cwd=folder,
        env=with_tests_importable(TMPDIR=str(folder / "temporary")),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as host:
        try:
            eventually((folder / "reached").exists)
            started = descendants(host.pid)
            assert len(started) >= 2
            (os.killpg if number == signal.SIGINT else os.kill)(host.pid, number)
            output, errors = host.communicate(timeout=20)
            eventually(lambda: not any(map(is_running, started)))
            assert os.listdir(folder / "temporary") == []
        finally:
            host.kill()
            for pid in filter(is_running, started):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
    return host.returncode, output, errors


@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_host_closes_up_and_gives_the_finished_episodes(tmp_path, number, workers):
    status, output, errors = stop_host(tmp_path, "Stalling", number, "--workers", workers)
    assert (status, errors) == (128 + number, "evopolicygym: interrupted\n")
    assert [episode["reward"] for episode in json.loads(output)["episodes"]] == [1.0, 1.0]
    assert (tmp_path / "closed-2").exists()


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_killed_host_leaves_nothing(tmp_path, workers):
    assert stop_host(tmp_path, "Stalling", signal.SIGKILL, "--workers", workers)[0] == -9


def test_a_killed_host_leaves_no_simulator_and_no_child_of_an_unconfined_policy(tmp_path):
    top = (
        "import subprocess; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    )
    options = ("--workers=2", "--episodes=1", "--allow-unsafe-process")
    assert stop_host(tmp_path, "Native", signal.SIGKILL, *options, top=top)[0] == -9
