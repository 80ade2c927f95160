"""A Run takes no more time and room than it is allowed."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from evopolicygym import Program
from evopolicygym.agents import Command
from evopolicygym.run import start
from tests.run.support import Echo, play, program, scripted


@pytest.mark.parametrize("workers", [1, 2])
def test_the_agents_time_ends_an_evaluation_in_the_middle_of_an_episode(tmp_path, workers):
    handler, (timer, _) = signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)
    body = """submit("__import__('time').sleep(600)", "0:3")"""
    limits = {"agent_timeout_seconds": 2, "episode_timeout_seconds": 600}
    stored, _ = play(tmp_path, body, workers=workers, **limits)
    assert (stored.terminal_reason, stored.submissions) == ("agent_failed", ())
    assert "ran out of time" in stored.detail
    assert signal.getsignal(signal.SIGALRM) == handler
    assert bool(signal.getitimer(signal.ITIMER_REAL)[0]) == bool(timer)


@pytest.mark.parametrize("workers", [1, 2])
def test_it_does_so_in_another_thread_too(tmp_path, workers):
    body = """submit("__import__('time').sleep(60)", "0:3")"""
    limits = {"agent_timeout_seconds": 2, "episode_timeout_seconds": 600}
    with ThreadPoolExecutor() as pool:
        stored, _ = pool.submit(play, tmp_path, body, workers=workers, **limits).result()
    assert (stored.terminal_reason, stored.submissions) == ("agent_failed", ())
    assert not any(event.name == "episode_completed" for event in stored.events())


def test_many_small_files_are_stored_once_too(tmp_path):
    program(tmp_path / "initial")
    for number in range(200):
        (tmp_path / f"initial/{number}.bin").write_bytes(os.urandom(30_000))
    initial = Program.from_directory(tmp_path / "initial")
    agent = scripted(tmp_path, "for action in range(3): submit(0)")
    stored = start(initial, Echo(), agent=agent, record_to=tmp_path / "run")

    assert len(stored.submissions) == 3
    for each in stored.submissions:
        assert each.program().read_bytes("199.bin") == initial.read_bytes("199.bin")
    copies = {path.stat().st_ino for path in stored.path.glob("[is]*/**/program/*.bin")}
    assert 200 <= len(copies) <= 200 + 3 * 35
    assert {path.stat().st_nlink for path in stored.path.rglob("policy.py")} == {1}


def test_a_large_file_is_stored_once_and_never_shared_with_the_agent(tmp_path):
    program(tmp_path / "initial")
    (tmp_path / "initial/weights").write_bytes(first := os.urandom(10**5))
    body = """
    weights = Path("program/weights")
    first = weights.read_bytes()
    for action, content in enumerate([first, first, first[::-1], first[::-1], first]):
        weights.write_bytes(content)
        submit(action)
    """
    initial, agent = Program.from_directory(tmp_path / "initial"), scripted(tmp_path, body)
    stored = start(initial, Echo(), agent=agent, record_to=tmp_path / "run")

    kept = [each.program().read_bytes("weights") for each in stored.submissions]
    assert kept == [first, first, first[::-1], first[::-1], first]
    assert len({path.stat().st_ino for path in stored.path.rglob("weights")}) == 3
    assert (stored.path / "workspace/program/weights").stat().st_nlink == 1


def test_a_log_keeps_the_start_and_the_end_of_endless_output(tmp_path):
    agent = Command(["sh", "-c", "echo first; head -c 70000000 /dev/zero; echo last"])
    stored = start(program(tmp_path / "initial"), Echo(), agent=agent, record_to=tmp_path / "run")
    log = stored.agent_logs[0].read_bytes()
    stored.agent_logs[0].unlink()
    note = f"\n[{70_000_011 - 65 * 2**20:,} bytes of output were left out here]\n".encode()
    assert (len(log), log[:6], log[-5:]) == (65 * 2**20 + len(note), b"first\n", b"last\n")
    assert log.find(note) == 64 * 2**20


def test_the_size_of_a_submitted_program_can_be_set(tmp_path):
    body = """
        open("program/weights", "wb").write(bytes(5000))
        tell(submit("1", "0:1"))
        open("program/weights", "wb").close()
        submit("1", "0:1")
    """
    stored, replies = play(tmp_path, body, max_program_bytes=4000)
    assert "more than 4,000 bytes" in str(replies[0])
    assert (len(stored.submissions), stored.config.max_program_bytes) == (1, 4000)
