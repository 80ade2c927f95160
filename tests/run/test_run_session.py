"""Whole Runs, with scripted agents."""

import io
import json

import pytest

from evopolicygym import RunResult
from evopolicygym.agents import Command, command_invocation
from evopolicygym.errors import AgentRunError, EvaluationError
from evopolicygym.execution import ProcessExecution
from evopolicygym.run import (
    AssessmentConfig,
    ConsoleProgress,
    RunConfig,
    ValidationConfig,
    assess,
    read_run,
    run,
)
from tests.run.support import Echo, is_alive, play, program, scripted, told

HELD_OUT = {
    "validation": ValidationConfig(episodes_per_candidate=3),
    "assessment": AssessmentConfig(episodes=3),
}
FIRST, SECOND, THIRD = (f"submission-00000{number}" for number in (1, 2, 3))


def test_a_script_written_for_0_3_runs_and_validation_overrules_the_agent(tmp_path):
    agent = scripted(
        tmp_path,
        """
        tell(submit(200, "0:2,4"))
        tell(submit(7))
        tell(submit("1 / 0", "1"))
        tell(session("status"))
        tell(session("finish", "submission-000001", "submission-000002", "submission-000003"))
        sys.exit(3)
        """,
    )
    progress = io.StringIO()
    result = run(
        program(tmp_path / "initial"),
        Echo(),
        agent=agent,
        execution=ProcessExecution.unsafe(),
        record_to=str(tmp_path / "run"),
        config=RunConfig(episode_budget=10, **HELD_OUT),
        observer=ConsoleProgress(progress),
    )
    first, _, third, status, finished = told(tmp_path / "run")
    assert first == {
        "submission_id": FIRST,
        "program_digest": result.submissions[0].program_digest,
        "score": 200,
        "episode_indices": [0, 1, 4],
        "episodes_used": 3,
        "episodes_remaining": 7,
        "feedback": f"feedback/submissions/{FIRST}/feedback.json",
    }
    assert (status["episodes_remaining"], status["submissions_remaining"]) == (5, 7)
    assert [each["score"] for each in status["submissions"]] == [200, 7, 0]
    assert finished["agent_authority_closed"] is True

    assert type(result) is RunResult
    assert (result.terminal_reason, result.final_submission_id) == ("finished", SECOND)
    assert result.final_program == result.submissions[1].program
    assert result.candidate_submission_ids == (FIRST, SECOND, THIRD)
    assert [(c.score, c.policy_failures) for c in result.validation.candidates] == [
        (-200, 0),
        (7, 0),
        (0, 3),
    ]
    assert [each.reward for each in result.assessment.episode_results] == [7, 7, 7]
    assert (result.assessment.score, result.assessment.interval) == (7, None)
    assert result.submissions[0].feedback.content == {"pair": (1, b"x")}
    assert result == read_run(tmp_path / "run").result()

    workspace = tmp_path / "run" / "workspace"
    episode = json.loads((workspace / third["feedback"]).read_text())["episodes"][0]
    assert (episode["episode_index"], episode["failure"]) == (1, "exception")
    assert "return 1 / 0" in episode["detail"]
    latest = json.loads((workspace / "feedback/latest.json").read_text())
    assert latest["feedback"] == f"submissions/{THIRD}/feedback.json"
    assert not (tmp_path / "run" / "control").exists()
    assert f"Validation chose {SECOND}" in progress.getvalue()


def test_seeds_are_those_of_0_3_and_stay_out_of_the_workspace(tmp_path):
    benchmark = Echo()
    body = "session('finish', submit(1, '0:3')['submission_id']); tell(dict(os.environ))"
    stored, _ = play(tmp_path, body, benchmark, seed=42, **HELD_OUT)
    # From the published vectors for the Run seed 42.
    assert [(episodes[0][0], [seed for _, seed in episodes]) for episodes in benchmark.played] == [
        (18379659693720673948, [14800640075610612724, 18417242732802892877, 4899245222503671816]),
        (10759615216421017987, [3098431837214796303, 7931525204409509264, 3730065371576838557]),
        (9258954799118358117, [4261329230964996467, 1154894102545032666, 11356828360833963974]),
    ]
    visible = [*(stored.path / "workspace").rglob("*"), stored.path / "agent/stdout.log"]
    text = "".join(path.read_text() for path in visible if path.is_file())
    seeds = [str(seed) for episodes in benchmark.played for pair in episodes for seed in pair]
    assert [secret for secret in (*seeds, "hidden-", "-report/") if secret in text] == []


def test_without_a_seed_each_run_draws_its_own(tmp_path):
    seeds = set()
    for name in "ab":
        (tmp_path / name).mkdir()
        seeds.add(play(tmp_path / name, "", options={"agent": Command(["true"])})[0].config.seed)
    assert len(seeds) == 2
    assert min(seeds) > 2**32


def test_refusals_say_why_and_cost_nothing(tmp_path):
    stored, replies = play(
        tmp_path,
        """
        import socket
        def raw(line):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
                connection.connect("../control/session.sock")
                connection.send(line + b"\\n")
                return json.loads(connection.recv(9999))["error"]
        silent = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        silent.connect("../control/session.sock")
        tell(raw(b'{"protocol": "agent-session/v2"}'))
        tell(raw(b"[" * 50_000))
        tell(raw(b'{"protocol": "agent-session/v3", "command": "submit", "episode_indices": []}'))
        tell(submit(1, "4"))
        tell(session("submit", "analysis", "--episodes", "0"))
        os.symlink("/etc/hostname", "program/link")
        tell(submit())
        os.remove("program/link")
        os.remove("program/policy.py")
        tell(submit())
        tell(session("finish", "submission-000001"))
        submit(1, "0:3")
        tell(submit(1, "0:2"))
        session("finish", "submission-000001")
        """,
        episode_budget=4,
    )
    assert [(reply["code"], reply.get("exit")) for reply in replies] == [
        ("protocol_mismatch", None),
        ("invalid_request", None),
        ("invalid_request", None),
        ("invalid_request", 1),
        ("client_error", 2),
        ("program_invalid", 1),
        ("program_invalid", 1),
        ("unknown_submission", 1),
        ("budget_exhausted", 1),
    ]
    assert "'link' is a symbolic link" in replies[5]["message"]
    assert "needs policy.py" in replies[6]["message"]
    assert (stored.episodes_used, stored.final_submission_id) == (3, FIRST)


def test_submissions_at_the_same_moment_cannot_overspend(tmp_path):
    stored, [replies] = play(
        tmp_path,
        """
        from concurrent.futures import ThreadPoolExecutor
        tell(list(ThreadPoolExecutor(8).map(lambda _: submit(None, "0:2"), range(8))))
        """,
        episode_budget=7,
    )
    assert sorted(r["submission_id"] for r in replies if "score" in r) == [FIRST, SECOND, THIRD]
    assert stored.episodes_used == 6


@pytest.mark.parametrize(
    ("body", "broken", "reason"),
    [
        ("submit(1)", None, "agent_exited"),
        ("submit(1, '0:3')", None, "budget_exhausted"),
        ("submit(1, '0:3'); sys.exit(1)", None, "agent_failed"),
        ("session('finish', submit(1)['submission_id'])", "validation", "validation_failed"),
        ("session('finish', submit(1)['submission_id'])", "test", "assessment_failed"),
    ],
)
def test_terminal_reasons(tmp_path, body, broken, reason):
    result = play(tmp_path, body, Echo(broken_split=broken), episode_budget=3, **HELD_OUT)[
        0
    ].result()
    assert result.terminal_reason == reason
    assert (result.final_program is not None) == (reason == "assessment_failed")
    assert (len(result.submissions), result.assessment) == (1, None)


@pytest.mark.parametrize(
    ("benchmark", "code", "cause"),
    [
        (Echo(broken_split="train"), "evaluation_failed", "cannot open seed"),
        (Echo(artifact="notes/summary.txt/inner"), "publication_failed", "summary.txt"),
    ],
)
def test_a_fault_ends_the_run_and_only_the_host_sees_its_cause(tmp_path, benchmark, code, cause):
    stored, [reply] = play(tmp_path, "tell(submit(1, '0:2')); time.sleep(60)", benchmark)
    assert reply["code"] == code
    assert cause not in reply["message"]
    assert cause in stored.detail
    assert "Traceback" in (stored.path / "faults.log").read_text()
    assert (stored.terminal_reason, stored.episodes_used) == ("evaluation_failed", 2)
    assert stored.submissions == ()


def test_an_agent_that_runs_out_of_time_is_ended_with_all_that_it_started(tmp_path):
    agent = Command(["sh", "-c", "setsid sleep 60 & echo $!; echo $$; exec sleep 60"])
    stored, pids = play(tmp_path, "", options={"agent": agent}, agent_timeout_seconds=0.7)
    assert (stored.terminal_reason, len(pids)) == ("agent_failed", 2)
    assert "ran out of time" in stored.detail
    assert not any(map(is_alive, pids))


def test_bulk_artifacts_go_oldest_first_and_never_the_newest(tmp_path):
    for limit, evicted in ((4000, [True, False, False]), (1, [True, True, False])):
        folder = tmp_path / str(limit)
        folder.mkdir()
        body = "submit(1); submit(2); submit(3)"
        stored, _ = play(folder, body, Echo(bulk=1000), bulk_feedback_retention_bytes=limit)
        for submission, is_gone in zip(stored.submissions, evicted, strict=True):
            copy = stored.path / "workspace/feedback/submissions" / submission.submission_id
            for place in (submission.path, copy):
                availability = json.loads((place / "availability.json").read_text())
                assert availability["evicted"] == ["trace.bin"] * is_gone
                assert (place / "artifacts/trace.bin").exists() != is_gone
                assert (place / "artifacts/notes/summary.txt").read_text() == "kept"
            assert len(submission.result().feedback.artifacts) == 2 - is_gone


def test_a_long_record_path_works_and_an_observer_that_raises_is_dropped(tmp_path):
    class Broken:
        calls = 0

        def on_event(self, event):
            self.calls += 1
            raise RuntimeError("no")

    parent = tmp_path.joinpath(*["a long name, ü " * 12] * 4)
    parent.mkdir(parents=True)
    options = {"record_to": parent / "run", "observer": Broken()}
    stored, _ = play(tmp_path, "session('finish', submit(1)['submission_id'])", options=options)
    assert (stored.terminal_reason, options["observer"].calls) == ("finished", 1)
    assert [event.name for event in stored.events()][-1] == "run_finished"


def test_a_run_without_finish_is_assessed_afterwards_and_only_once(tmp_path):
    benchmark = Echo()
    stored, _ = play(tmp_path, "[submit(n) for n in (1, 9, 200, 5)]", benchmark, **HELD_OUT)
    assert stored.validation is None
    after = assess(stored.path, benchmark)
    assert [each.score for each in after.validation.candidates] == [-200, 9, 5]
    assert (after.selected_submission_id, after.assessment.score) == (SECOND, 9)
    assert (after.terminal_reason, after.result().final_program) == ("agent_exited", None)

    evaluations = len(benchmark.played)
    assert assess(stored.path, benchmark) == after
    with pytest.raises(AgentRunError, match="already assessed"):
        assess(stored.path, benchmark, candidates=[FIRST])
    assert len(benchmark.played) == evaluations


class Forgetful:
    def build_invocation(self, task):
        return command_invocation(["true"], instructions="something else")


@pytest.mark.parametrize(
    ("config", "options", "error", "words"),
    [
        ({"split": "trian"}, {}, EvaluationError, "trian"),
        ({"assessment": AssessmentConfig(episodes=1, split="tset")}, {}, EvaluationError, "tset"),
        ({"split": "validation", **HELD_OUT}, {}, AgentRunError, "Validation must be held out"),
        ({"split": "test", **HELD_OUT}, {}, AgentRunError, "Assessment must be held out"),
        ({"episode_budget": 10**9}, {}, AgentRunError, "at most 1,000,000"),
        ({}, {"agent": Command(["no-such-agent"])}, AgentRunError, "not on PATH"),
        ({}, {"agent": Forgetful()}, AgentRunError, "instructions"),
        ({}, {"agent": "codex"}, TypeError, "agent must be"),
        ({}, {"skills": ["a-path"]}, TypeError, "AgentSkill"),
        ({}, {"record_to": "initial"}, AgentRunError, "already exists"),
        ({}, {"record_to": "missing/run"}, AgentRunError, "does not exist"),
        ({}, {"trajectories": "run/store.db"}, AgentRunError, "outside"),
        ({}, {"agent": Command(["true"], settings_paths=["."])}, AgentRunError, "overlaps"),
    ],
)
def test_bad_settings_fail_before_anything_is_written(
    tmp_path, monkeypatch, config, options, error, words
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=words):
        play(tmp_path, "", options={"agent": Command(["true"]), **options}, **config)
    assert [path.name for path in tmp_path.iterdir()] == ["initial"]


def test_a_damaged_record_is_named(tmp_path):
    stored, _ = play(tmp_path, "submit(1)")
    (stored.submissions[0].path / "program/policy.py").write_text("changed")
    with pytest.raises(AgentRunError, match="program has changed"):
        stored.result()
    with (stored.path / "ledger.jsonl").open("a") as ledger:
        ledger.write('{"entry": "refund"}\n')
    with pytest.raises(AgentRunError, match=r"ledger\.jsonl, line 3"):
        read_run(stored.path)
