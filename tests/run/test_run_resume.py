"""Kill the Host with SIGKILL in each phase, and resume."""

import errno
import fcntl
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from evopolicygym._base.hashing import seed
from evopolicygym.agents import Command
from evopolicygym.errors import AgentRunError
from evopolicygym.run import _record, assess, read_run, resume
from evopolicygym.trajectory import read_summaries
from tests.run import doomed_host
from tests.run.support import Echo, is_alive, play, scripted


def kill_host(folder, what, number):
    return subprocess.run(
        [sys.executable, doomed_host.__file__, folder, what, str(number)],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
    ).returncode


def published(record):
    return {path: path.read_bytes() for path in record.glob("submissions/*/feedback.json")}


def check_resumes_whole(folder):
    record, benchmark = folder / "run", Echo(bulk=1000)
    before = published(record)
    assert read_run(record).episodes_used in (2 * len(before), 2 * len(before) + 2)
    stored = resume(record, benchmark, agent=scripted(folder, doomed_host.AGENT))

    assert before.items() <= published(record).items()
    result = stored.result()
    assert [(each.feedback.score, each.episodes_remaining) for each in result.submissions] == [
        (1, 5),
        (2, 3),
        (3, 1),
    ]
    assert (result.terminal_reason, result.final_submission_id) == ("finished", "submission-000003")
    assert (stored.episodes_used, result.assessment.score) == (6, 3)
    for place in (record, record / "workspace/feedback"):
        kept = sorted(path.parts[-3][-1] for path in place.glob("submissions/*/*/trace.bin"))
        assert kept == ["2", "3"]
    latest = json.loads((record / "workspace/feedback/latest.json").read_text())
    assert latest["submission_id"] == "submission-000003"
    versions = [each.policy_version for each in read_summaries(folder / "store.db")]
    assert sorted(versions) == [1, 1, 2, 2, 3, 3]
    assert not any(map(is_alive, (record / "workspace/analysis/pids").read_text().split()))
    assert not (record / "control").exists()
    return benchmark


@pytest.mark.parametrize(
    ("what", "number", "evaluations_left"),
    [
        ("agent_started", 1, 6),
        ("submission_started", 2, 5),
        ("episode_completed", 4, 5),
        ("submission_published", 3, 3),
        ("finish_accepted", 1, 3),
        ("candidate_validated", 1, 3),
        ("assessment_started", 1, 1),
        ("run_finished", 1, 0),
    ],
)
def test_a_killed_host_resumes(tmp_path, what, number, evaluations_left):
    assert kill_host(tmp_path, what, number) == -signal.SIGKILL
    for log in ("ledger.jsonl", "events.jsonl"):
        with (tmp_path / "run" / log).open("a") as file:
            file.write('{"schema": "cut short by a power fail')
    played = check_resumes_whole(tmp_path).played
    assert len(played) == evaluations_left
    assert all(episodes[0][0] == seed("training-pool", 5) for episodes in played[:-3])


@pytest.mark.parametrize("number", random.Random(1).sample(range(1, 200), 4))
def test_a_host_killed_between_two_changes_of_its_files_resumes(tmp_path, number):
    assert kill_host(tmp_path, "change", number) == -signal.SIGKILL
    check_resumes_whole(tmp_path)


def test_a_deleted_workspace_is_made_again_with_the_last_program(tmp_path):
    kill_host(tmp_path, "submission_published", 2)
    shutil.rmtree(tmp_path / "run/workspace")
    stored = resume(tmp_path / "run", Echo(bulk=1000), agent=scripted(tmp_path, "submit()"))
    assert [each.score for each in stored.submissions] == [1, 2, 2]
    assert len(published(tmp_path / "run/workspace/feedback")) == 3


def test_a_run_resumes_only_with_its_own_benchmark_and_an_agent(tmp_path):
    class Shifted(Echo):
        def episodes(self, split, *, seed, count):
            return super().episodes(split, seed=seed + 1, count=count)

    kill_host(tmp_path, "agent_started", 1)
    for benchmark, words in (
        (Echo(bulk=1), "other parameters"),
        (Shifted(bulk=1000), "other Episodes"),
        (Echo(bulk=1000), "needs an agent"),
    ):
        with pytest.raises(AgentRunError, match=words):
            resume(tmp_path / "run", benchmark)


def test_a_live_run_cannot_be_resumed(tmp_path, monkeypatch):
    monkeypatch.setattr(_record, "_LOCK_PATIENCE_SECONDS", 0)
    errors = []

    class Rival:
        def on_event(self, event):
            if event.name == "agent_started":
                with pytest.raises(AgentRunError) as raised:
                    resume(tmp_path / "run", Echo())
                errors.append(str(raised.value))

    stored, _ = play(tmp_path, "submit(1)", options={"observer": Rival()})
    assert errors == [f"another Host is running {stored.path}"]
    assert len(stored.submissions) == 1


class Fragile(Echo):
    """Fails on the split that a variable names, as it would while a disk is full."""

    def make_environment(self, episode):
        if episode.scenario == f"hidden-{os.getenv('BROKEN_SPLIT')}":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().make_environment(episode)


FINISHES = """
done = session("status")["submissions"] or [submit(4, "0:2")]
session("finish", done[0].get("submission_id", "none"))
"""


@pytest.mark.parametrize(
    ("split", "reason"),
    [
        ("train", "evaluation_failed"),
        ("validation", "validation_failed"),
        ("test", "assessment_failed"),
    ],
)
def test_a_run_goes_on_once_a_fault_has_passed(tmp_path, monkeypatch, split, reason):
    monkeypatch.setenv("BROKEN_SPLIT", split)
    phases = {name: getattr(doomed_host.CONFIG, name) for name in ("validation", "assessment")}
    options = {"trajectories": tmp_path / "store.db"}
    stored, _ = play(tmp_path, FINISHES, Fragile(), options=options, **phases)
    assert (stored.terminal_reason, stored.can_resume) == (reason, True)
    agent = scripted(tmp_path, FINISHES)

    assert resume(stored.path, Fragile(), agent=agent).terminal_reason == reason
    monkeypatch.delenv("BROKEN_SPLIT")
    result = resume(stored.path, Fragile(), agent=agent).result()
    assert (result.terminal_reason, result.assessment.score) == ("finished", 4)
    assert (read_run(stored.path).episodes_used, read_run(stored.path).detail) == (2, None)
    assert len(list(read_summaries(tmp_path / "store.db"))) == 2


def test_a_run_goes_on_after_its_agent_could_not_start(tmp_path):
    stored, _ = play(tmp_path, "sys.exit(1)")
    assert (stored.terminal_reason, stored.can_resume) == ("agent_failed", True)

    (broken := tmp_path / "agent").write_text("#!/no/such/shell\n")
    broken.chmod(0o755)
    again = resume(stored.path, Echo(), agent=Command([str(broken)]))
    assert "interpreter that is missing" in again.detail and again.can_resume

    done = resume(stored.path, Echo(), agent=scripted(tmp_path, FINISHES))
    assert (done.terminal_reason, done.can_resume) == ("finished", False)


@pytest.mark.parametrize(
    ("body", "seconds"), [("submit(1); sys.exit(1)", 60), ("time.sleep(60)", 0.3)]
)
def test_an_agent_that_had_its_chance_gets_no_other(tmp_path, body, seconds):
    stored, _ = play(tmp_path, body, agent_timeout_seconds=seconds)
    assert (stored.terminal_reason, stored.can_resume) == ("agent_failed", False)


def test_no_agent_goes_on_after_held_out_episodes_have_chosen(tmp_path, monkeypatch):
    class Saboteur:
        def on_event(self, event):
            if event.name == "submission_published":
                monkeypatch.setenv("BROKEN_SPLIT", "train")

    stored, _ = play(tmp_path, "submit(1); submit(2)", Fragile(), options={"observer": Saboteur()})
    assert stored.terminal_reason == "evaluation_failed"
    monkeypatch.delenv("BROKEN_SPLIT")
    assessed = assess(stored.path, Fragile(), assessment=doomed_host.CONFIG.assessment)
    assert resume(stored.path, Fragile(), agent=scripted(tmp_path, "submit(3)")) == assessed


def test_a_record_can_be_locked_by_the_rules_of_nfs(tmp_path, monkeypatch):
    def flock(descriptor, operation, real=fcntl.flock):
        is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        if operation & fcntl.LOCK_EX and is_read_only:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        real(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", flock)
    assert len(play(tmp_path, "submit(1)")[0].submissions) == 1
