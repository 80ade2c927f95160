"""What an agent can reach. Everything that it tries was set up by the test."""

import os
import socket
import sys

import pytest

from evopolicygym.execution import ProcessExecution
from evopolicygym.skills import AgentSkill
from tests.run.support import Echo, play, scripted

DENIED = "PermissionError"


@pytest.mark.parametrize("confined", [True, False])
def test_an_agent_reaches_its_own_places_and_the_network_only(tmp_path, monkeypatch, confined):
    monkeypatch.setenv("HOST_SECRET", "kept")
    (tmp_path / "private.txt").write_text("kept")
    (tmp_path / "shown.txt").write_text("shown")
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(socket.AF_UNIX) as daemon,
    ):
        monkeypatch.chdir(tmp_path)
        daemon.bind("daemon.sock")
        daemon.listen()
        body = f"""
        import resource, socket, tempfile
        def read(path): open(path, "rb").close()
        def write(path): open(path, "ab").close()
        submit(1)
        tell({{
            "seed": attempt(read, "../start.json"),
            "listing": attempt(os.listdir, ".."),
            "submission": attempt(read, "../submissions/submission-000001/feedback.json"),
            "ledger": attempt(write, "../ledger.jsonl"),
            "trajectories": attempt(read, "../../store.db"),
            "beside": attempt(read, "../../private.txt"),
            "outside": attempt(write, "../../new.txt"),
            "hard link": attempt(os.link, "../start.json", "linked"),
            "memory": attempt(read, "/proc/{os.getpid()}/mem"),
            "variables": attempt(read, "/proc/{os.getpid()}/environ"),
            "through proc": attempt(read, "/proc/{os.getpid()}/cwd/run/start.json"),
            "limits": attempt(resource.prlimit, {os.getpid()}, resource.RLIMIT_CORE),
            "benchmark": attempt(read, {sys.modules[play.__module__].__file__!r}),
            "daemon": attempt(lambda: socket.socket(socket.AF_UNIX).connect("../../daemon.sock")),
        }})
        tell({{
            "network": attempt(socket.create_connection, {server.getsockname()}),
            "workspace": attempt(write, "notes.txt"),
            "scratch": attempt(lambda: tempfile.TemporaryFile(dir=os.environ.get("TMPDIR"))),
            "settings": attempt(write, "../../settings/state"),
            "shown": attempt(read, "../../shown.txt"),
            "programs": attempt(subprocess.check_call, ["sh", "-c", ": > /dev/stderr"]),
            "terminal": attempt(os.openpty),
        }})
        tell("HOST_SECRET" in os.environ)
        """
        (tmp_path / "settings").mkdir()
        options = {
            "agent": scripted(
                tmp_path,
                body,
                readable_paths=[str(tmp_path / "shown.txt")],
                settings_paths=[f"{tmp_path}/settings/"],
            ),
            "execution": None if confined else ProcessExecution.unsafe(),
            "trajectories": tmp_path / "store.db",
        }
        stored, (forbidden, permitted, has_secret) = play(tmp_path, "", options=options)
    if confined:
        assert [name for name, outcome in forbidden.items() if outcome == "allowed"] == []
        assert set(forbidden.values()) == {DENIED, "OSError"}  # a link is "across devices"
    else:  # which shows that the attempts are sound; Yama may keep it out of its ancestors' memory
        assert {name for name, outcome in forbidden.items() if outcome != "allowed"} <= {"memory"}
    assert set(permitted.values()) == {"allowed"}
    assert not has_secret
    assert stored.agent.confined is confined


def test_a_folder_that_the_agent_may_read_has_the_record_cut_out(tmp_path):
    (tmp_path / "data.txt").write_text("shown")
    body = "tell([attempt(open, path) for path in ('../../data.txt', '../start.json')])"
    agent = scripted(tmp_path, body, readable_paths=[str(tmp_path)])
    assert play(tmp_path, "", options={"agent": agent})[1] == [["allowed", DENIED]]


def test_links_and_special_files_in_the_workspace_lead_the_host_nowhere(tmp_path):
    outside = tmp_path / "outside"
    (outside / "artifacts").mkdir(parents=True)
    for name in ("policy.py", "latest.json", "artifacts/trace.bin"):
        (outside / name).write_text("untouched")
    before = {path: path.stat().st_ctime_ns for path in (outside, *outside.rglob("*"))}
    stored, replies = play(
        tmp_path,
        f"""
        def plant(path, make):
            if os.path.lexists(path):
                os.rename(path, f"analysis/{{time.time_ns()}}")
            make(path)
            reply = submit()
            tell(reply.get("code") or json.loads(Path(reply["feedback"]).read_text())["score"])
        def link(target):
            return lambda path: os.symlink({str(outside)!r} + target, path)
        submit(1)
        plant("feedback/submissions/submission-000001", link(""))
        plant("feedback/submissions/submission-000003", link(""))
        plant("feedback/submissions/submission-000003/artifacts", link("/artifacts"))
        plant("feedback/latest.json", link("/latest.json"))
        plant("feedback/latest.json", os.mkfifo)
        plant("feedback/retention.json", lambda path: os.makedirs(path + "/deep/er"))
        plant("feedback/submissions", link(""))
        plant("feedback", link(""))
        plant("feedback", os.mkfifo)
        plant("feedback", lambda path: os.mkdir(path, 0))
        plant("program/policy.py", os.mkfifo)
        plant("program/policy.py", link("/policy.py"))
        plant("program", link(""))
        """,
        Echo(bulk=10),
        bulk_feedback_retention_bytes=1,
    )
    assert replies == [1] * 10 + ["program_invalid"] * 3
    assert {path: path.stat().st_ctime_ns for path in (outside, *outside.rglob("*"))} == before
    assert len(stored.result().submissions) == 11


def test_skills_are_published_read_only(tmp_path):
    folder = tmp_path / "tiny-skill"
    folder.mkdir()
    (folder / "SKILL.md").write_text("---\nname: tiny-skill\n---\nHello.\n")
    (folder / "tool").write_text("#!/bin/sh\necho 7\n")
    (folder / "tool").chmod(0o755)
    skill = AgentSkill.from_directory(folder)
    (folder / "SKILL.md").write_text("changed after it was captured")
    stored, replies = play(
        tmp_path,
        """
        tell(Path("skills/tiny-skill/SKILL.md").read_text().split()[-1])
        subprocess.run("skills/tiny-skill/tool")
        tell(attempt(open, "skills/tiny-skill/SKILL.md", "w"))
        tell(attempt(os.remove, "skills/tiny-skill/SKILL.md"))
        tell("skills/tiny-skill/SKILL.md" in Path("INSTRUCTIONS.md").read_text())
        """,
        options={"skills": [skill]},
    )
    assert replies == ["Hello.", 7, DENIED, DENIED, True]
    assert stored.skill_digests == {"tiny-skill": skill.digest}
