"""`evopolicygym run` and `evopolicygym-session`, as a user starts them."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from time import sleep

import pytest

from evopolicygym.cli import main
from evopolicygym.run import read_run
from tests.run.support import script, told

BIN = Path(sys.executable).parent
FEW = ("--validation-episodes", "2", "--assessment-episodes", "3", "--workers", "1")


def evopolicygym(folder, *words):
    return subprocess.run(
        [BIN / "evopolicygym", "run", *words], cwd=folder, capture_output=True, text=True
    )


def test_the_tuner_improves_cartpole_and_spends_what_it_must(tmp_path):
    words = ("cartpole", "--agent", "tuner", "--record-to", "run", "--seed", "1", "--json")
    done = evopolicygym(tmp_path, *words, "--budget", "17", "--spend-all", *FEW)
    assert done.returncode == 0, done.stderr
    outcome = json.loads(done.stdout)
    assert (outcome["terminal_reason"], outcome["episodes_used"]) == ("finished", 17)
    assert outcome["assessment"]["score"] > 2 * outcome["submissions"][0]["score"]
    assert Path(outcome["program"], "policy.py").is_file()
    assert "Validation chose" in done.stderr


def test_an_agent_checks_types_and_its_run_is_assessed_by_one_command(tmp_path):
    script(
        tmp_path / "agent.py",
        """
        policy = Path("program/policy.py")
        policy.write_text(policy.read_text().replace("1 if angle", "2 if angle"))
        tell(subprocess.run(["mypy", "--strict", "program"], capture_output=True, text=True).stdout)
        policy.write_text(policy.read_text().replace("2 if angle", "1 if angle"))
        submit()
        tell(json.loads(Path("benchmark/spec.json").read_text())["action_space"]["enum"])
        tell(sorted(map(str, Path("benchmark").glob("*/*.py"))))
        host = Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1]
        tell(Path(f"/proc/{host}/cmdline").read_text().strip("\\0"))
        """,
    )
    words = ("cartpole", "--agent", "python agent.py", "--record-to", "run", "--seed", "987654")
    done = evopolicygym(tmp_path, *words, *FEW)
    assert done.returncode == 0, done.stderr
    assert "agent_exited" in done.stdout
    assert "evopolicygym run --assess run" in done.stdout
    checked, actions, types, command_line = told(tmp_path / "run")
    assert "Incompatible return value type" in checked
    assert "Found 1 error" in checked
    assert (actions, types) == ([0, 1], ["benchmark/cartpole_types/__init__.py"])
    assert command_line == "evopolicygym run"

    outcome = json.loads(evopolicygym(tmp_path, "--assess", "run", "--json").stdout)
    assert (outcome["terminal_reason"], outcome["final_submission_id"]) == ("agent_exited", None)
    assert outcome["selected_submission_id"] == "submission-000001"
    assert outcome["assessment"]["episodes"] == 3


def test_an_interrupted_run_resumes_from_another_folder_with_no_other_option(tmp_path):
    script(
        tmp_path / "agent.py",
        """
        if "interrupted" not in sys.argv[1]:
            submit()
            Path("analysis/waiting").touch()
            time.sleep(60)
        session("finish", submit()["submission_id"])
        """,
    )
    words = ("cartpole", "--agent", "python agent.py {instructions}", "--record-to", "run", *FEW)
    with subprocess.Popen(
        [BIN / "evopolicygym", "run", *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as host:
        while host.poll() is None and not (tmp_path / "run/workspace/analysis/waiting").exists():
            sleep(0.02)
        host.send_signal(signal.SIGTERM)
        assert "evopolicygym run --resume run" in host.stderr.read()
    assert read_run(tmp_path / "run").terminal_reason is None
    done = evopolicygym(tmp_path / "run/agent", "--resume", "..", "--json")
    outcome = json.loads(done.stdout)
    assert (outcome["final_submission_id"], outcome["episodes_used"]) == ("submission-000002", 2)


def test_a_failed_agent_exits_1_with_its_last_words(tmp_path):
    agent = "sh -c 'printf \"not logged in\\033[2J\" >&2; exit 4'"
    done = evopolicygym(tmp_path, "cartpole", "--agent", agent, "--record-to", "run", "--quiet")
    assert (done.returncode, done.stderr) == (1, "")
    assert "exited with status 4" in done.stdout
    assert r"not logged in\x1b[2J" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--agent tuner --split trian", "trian"),
        ("--agent tuner --assessment-split train", "must be held out"),
        ("--agent tuner --budget 5 --max-episodes-per-submission 6", "cannot exceed"),
        ("--agent tuner --model m", "--model does not go with --agent tuner"),
        ("--agent tuner --skill nowhere", "nowhere"),
        ("--agent tuner --agent-read nowhere", "does not exist"),
        ("--agent codex --model m", "needs --effort"),
        ("--agent codex --model m --effort high --executable ./none", "not an executable"),
        ("--agent no-such-agent", "not on PATH"),
        ("--agent python~absent.py", "absent.py, which does not exist"),
        ("--agent true~|~tee~log", "without a shell, so '|' would not work"),
        ("--agent KEY=1~true", "without a shell, so 'KEY=' would not work"),
        ("--agent tuner --agent-env KEY=secret", "export KEY, and give"),
        ("--agent tuner --agent-env NOT_SET_ANYWHERE", "which is not set"),
        ("--agent tuner --agent-settings nowhere", "end it with /"),
        ("--agent tuner --trajectories episodes.jsonl", "such as episodes.db"),
        ("--agent tuner --memory 0", "64 MiB or more"),
        ("--agent ~", "--agent is no command"),
        ("", "needs BENCHMARK and --agent"),
    ],
)
def test_bad_options_exit_2_and_write_nothing(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    words = [word.replace("~", " ") for word in words.split()]
    assert main(["run", "cartpole", "--record-to", "run", *words]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_earlier_work_in_the_programs_folder_does_not_reach_the_agent(tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "policy.py").write_text("def make_policy(context): ...\n")
    words = ("cartpole", ".", "--agent", "sh -c 'true | true'", *FEW, "--record-to")
    assert evopolicygym(mine, *words, "../first", "--trajectories", "../s.db").returncode == 0

    for name, what in (("first", "the record of a Run"), ("s.db", "a trajectory store")):
        shutil.move(tmp_path / name, mine)
        assert f"holds {name}, {what}" in evopolicygym(mine, *words, "../second").stderr
        shutil.move(mine / name, tmp_path)
    assert not (tmp_path / "second").exists()


def test_the_session_command_outside_a_run():
    def session(*words):
        command = [BIN / "evopolicygym-session", *words]
        return subprocess.run(command, env={}, capture_output=True, text=True)

    done = session("status")
    assert (done.returncode, json.loads(done.stderr)["error"]["code"]) == (2, "client_error")
    done = session("submit", "program", "--episodes=3:1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "the range 3:1 is empty" in done.stderr
