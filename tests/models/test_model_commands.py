"""`evaluate --model`, and `compare` with models or stores, as commands."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from evopolicygym._dialogue import Dialogue
from evopolicygym.authoring.sampling import Sampler
from evopolicygym.catalog import load_named
from evopolicygym.cli import main
from evopolicygym.trajectory import read_trajectories
from tests.models.server import KEY, error, said, serving, solver
from tests.schema_validation import validate

LOOKUP = ["lookup_submit", "--param", "random_value=true"]


@pytest.fixture
def run(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def run(*words, status=0):
        assert main(list(map(str, words))) == status, capfd.readouterr().err
        out, err = capfd.readouterr()
        assert KEY not in out + err
        if "--json" not in words:
            return out + err
        validate(document := json.loads(out), f"commands/{words[0]}.schema.json")
        return document

    return run


@pytest.fixture
def server():
    """The model `good` solves the task, and any other guesses."""
    with serving(lambda r: solver(r) if r["model"] == "good" else said("submit:1")) as server:
        yield server


def test_evaluate_prints_as_for_a_program(run, server, tmp_path):
    (tmp_path / "prompt.txt").write_bytes("Gagne, s’il te plaît.\r\n".encode("utf-8-sig"))
    words = ["evaluate", *LOOKUP, "--episodes", 5, "--samples", 2]
    model = ["--model", "good", "--base-url", server.url + "/", "--record", "s.db"]
    model += ["--system-prompt-file", "prompt.txt", "--temperature", 0, "--option", 'stop=["."]']
    printed, expected = run(*words, *model, "--json"), run(*words, "--json")
    for key in expected.keys() - {"program_digest", "confinement"}:
        assert printed[key] == expected[key]
    assert (printed["model"], printed["usage"]["prompt_tokens"]) == ("good", 200)
    request = server.requests[0]
    assert request["messages"][0]["content"] == "Gagne, s’il te plaît."
    assert (request["temperature"], request["stop"]) == (0, ["."])
    assert server.headers["Authorization"] == f"Bearer {KEY}"

    again = run(*words, *model)
    assert "Model         good" in again and "10 of which it had" in again
    assert len(server.requests) == 20


@pytest.mark.parametrize("format", [None, "tools", "json", "text"])
def test_every_installed_benchmark_can_be_played(run, format):
    """The model gives one action of the space, as it was asked to, and then gives up."""
    names = [each["name"] for each in run("list", "--json")]
    for name in ["cartpole", "balatro"] if format else names:
        spec = load_named(name, []).spec
        action, dialogue = Sampler(spec.action_space, seed=0).sample(), Dialogue.of(spec)

        def reply(request, action=action, dialogue=dialogue):
            if len(request["messages"]) > 2:
                return said("", ending="length")
            if "tools" in request:
                return said(None, dialogue.call_of(action))
            return said(
                dialogue.text_of(action, "json" if "response_format" in request else "text")
            )

        with serving(reply) as server:
            words = ["--model", "m", "--base-url", server.url, "--episodes", 1]
            words += [
                "--record",
                store := f"{name}.db",
                *["--action-format", format] * bool(format),
            ]
            run("evaluate", name, *words, "--json")
        [trajectory] = read_trajectories(store)
        assert trajectory.transitions[0].action == (action.strip() if dialogue.is_text else action)
        assert spec.description.strip() in server.requests[0]["messages"][0]["content"]


def test_a_servers_failure_is_no_score(run):
    with serving(lambda request: error(500, f"No memory for {KEY}")) as server:
        words = ["--model", "m", "--base-url", server.url, "--retries", 0, "--json"]
        printed = run("evaluate", "cartpole", *words, status=1)
    assert printed["episodes"] == [] and "HTTP 500: No memory for [key]" in printed["error"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--model m", "needs --base-url"),
        ("--base-url URL", "without --model"),
        ("--temperature 0", "without --model"),
        ("--model m --base-url URL --workers 2", "--workers has no effect"),
        ("--model m --model n --base-url URL", "compare"),
        ("folder --model m --base-url URL", "not both"),
        ("--model m --base-url URL --option stream=true", "stream cannot be an option"),
        ("--model m --base-url URL --option logprobs=True", "not valid JSON"),
        ("--model m --base-url URL --system-prompt-file none.txt", "none.txt"),
        ("--model m --base-url URL --split tset --record s.db", "tset"),
    ],
)
def test_mistakes_are_named_before_any_request(run, server, words, message):
    assert message in run(
        "evaluate", "cartpole", *words.replace("URL", server.url).split(), status=2
    )
    assert not server.requests and not os.listdir()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_keeps_its_finished_episodes(run, number):
    is_stuck = threading.Event()

    async def reply(request):
        if len(server.requests) > 6:
            is_stuck.set()
            await asyncio.sleep(60)
        return solver(request)

    with serving(reply) as server:
        words = ["--model=m", f"--base-url={server.url}", "--concurrency=1", "--record=s.db"]
        command = [
            sys.executable,
            "-m",
            "evopolicygym",
            "evaluate",
            *LOOKUP,
            "--episodes=9",
            *words,
        ]
        with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
            is_stuck.wait(60)
            process.send_signal(number)
            out, err = process.communicate()
    assert process.returncode == 128 + number and "Traceback" not in err, err
    assert "after 3 of 9" in out and len(list(read_trajectories("s.db"))) == 3


def test_compare_takes_two_models(run, server):
    words = ["--model", "bad", "--model", "good", "--base-url", server.url, "--episodes", 12]
    printed = run("compare", *LOOKUP, *words, "--record", "s.db", "--json")
    assert (printed["best"], printed["differences"][0]["wins"]) == ("good", 12)
    asked = len(server.requests)
    assert "good is better than bad" in run("compare", *LOOKUP, *words, "--record", "s.db")
    assert len(server.requests) == asked
    assert "several policies" in run("compare", "s.db", "./s.db", status=2)


def test_compare_takes_two_stores_and_pairs_their_tasks(run, server):
    model = ["--model", "bad", "--base-url", server.url, "--samples", 2]
    run("evaluate", *LOOKUP, *model, "--episodes", 12, "--record", "model.db")
    run("evaluate", *LOOKUP, "--episodes", 15, "--record", "program.db")
    printed = run("compare", "model.db", "program.db", "--json")
    assert (printed["best"], printed["tasks"]) == ("program.db", 12)
    rows = [(e["score"], e["episodes"], e["tasks_left_out"]) for e in printed["programs"]]
    assert rows == [(0, 24, 0), (1, 12, 3)]
    assert "program.db has 3 more" in run("compare", "lookup_submit", "model.db", "program.db")

    run("evaluate", *LOOKUP, "--seed", 1, "--record", "seed.db")
    assert "share no task" in run("compare", "model.db", "seed.db", status=2)
    run("evaluate", *LOOKUP, "--param", "max_steps=9", "--record", "longer.db")
    assert "different environment versions" in run("compare", "model.db", "longer.db", status=2)

    run("evaluate", *LOOKUP, "--episodes", 3, "--record", "longer.db")
    assert "--environment-version" in run("compare", "model.db", "longer.db", status=2)
    version = ["--environment-version", next(read_trajectories("model.db")).environment_version]
    assert run("compare", "model.db", "longer.db", *version, "--json")["tasks"] == 3
