"""The command line's frame, `list` and `evaluate`."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from evopolicygym.catalog import read_parameters
from evopolicygym.cli import main
from evopolicygym.trajectory import Store
from tests.evaluation.support import source, with_tests_importable

ECHO = "tests.evaluation.support:Echo"
NOISY = """
import ctypes, os
from tests.evaluation.support import Echo

print("on import")

def step(index):
    print("from Python")
    ctypes.CDLL(None).puts(b"from C")
    return 1 / 0 if index == 2 else None

def Noisy():
    return Echo(step=step)
"""


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name, act in [("good", "return (1,)"), ("bad", "raise KeyError('oops')")]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "policy.py").write_text(source(act))

    def run(*words):
        try:
            status = main(words)
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run


def test_every_command_has_help_with_an_example(command):
    status, overview, _ = command("--help")
    names = re.findall(r"^    ([a-z]+)", overview, re.MULTILINE)
    assert status == 0
    assert {"list", "evaluate"} <= set(names)
    for name in names:
        assert f"evopolicygym {name}" in command(name, "--help")[1].partition("examples:")[2]


def test_help_imports_nothing_heavy():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); "
    script += "from evopolicygym.cli import main; main(['--help'])"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert not {"numpy", "gymnasium", "attrs", "rich", "msgspec"} & set(loaded.split())


def test_list(command):
    assert "cartpole " in command("list")[1]
    entries = {entry["name"]: entry for entry in json.loads(command("list", "--json")[1])}
    assert entries["cartpole"]["target"] == "cartpole:CartPoleBenchmark"


def test_list_describes_each_benchmark_of_a_distribution_without_importing_it(
    command, tmp_path, monkeypatch
):
    (about := tmp_path / "site/pair-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: pair\nVersion: 1\nSummary: Shared.\n")
    targets = "p1 = pair.games:A\np2 = pair.games:B\np3 = pair.gone:A\np4 = pair:A\n"
    (about / "entry_points.txt").write_text(f"[evopolicygym.benchmarks]\n{targets}")
    (package := tmp_path / "site/pair").mkdir()
    (package / "__init__.py").write_text("this is not Python")
    (package / "games.py").write_text('class A:\n """Win a\n game. More."""\nclass B: ...')
    monkeypatch.syspath_prepend(package.parent)
    summaries = {e["name"]: e["summary"] for e in json.loads(command("list", "--json")[1])}
    assert [summaries.pop(f"p{n}") for n in (1, 2, 3, 4)] == ["Win a game.", *["Shared."] * 3]
    assert len(set(summaries.values())) == len(summaries)


def test_the_baseline_is_the_default_and_the_summary_has_an_interval(command):
    status, output, errors = command("evaluate", "pendulum", "--episodes", "5")
    assert (status, errors) == (0, "")
    assert "5 completed, 0 failed" in output
    assert "Confined      yes" in output
    assert " to " in output.partition("95% interval")[2]
    assert "none: it takes 5 Episodes" in command("evaluate", "pendulum", "--episodes", "4")[1]
    assert "95% interval  0.4" in command("evaluate", "lookup_submit", "--episodes", "5")[1]


def test_json_and_parameters(command):
    status, output, _ = command("evaluate", ECHO, "--param", "steps=2", "--json", "good")
    result = json.loads(output)
    assert (status, result["benchmark_id"], result["score"]) == (0, "test/Echo/v1", 2.0)
    assert result["content"] == [[{"$type": "tuple", "items": [1]}] * 2]
    assert result["episodes"] == [
        {"status": "completed", "reward": 2.0, "steps": 2, "failure": None, "detail": None}
    ]
    assert {"environment_digest", "program_digest", "confinement"} <= set(result)


def test_a_policys_failure_is_shown_and_is_no_error(command):
    status, output, _ = command("evaluate", ECHO, "bad", "--episodes=2", "--allow-unsafe-process")
    assert status == 0
    assert "Failures      2 exception" in output
    assert "KeyError: 'oops'" in output
    assert "Confined      NO" in output


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_fault_names_the_authors_line_and_printing_spoils_no_json(command, tmp_path, workers):
    (tmp_path / "noisy.py").write_text(NOISY)
    words = ["evaluate", "noisy:Noisy", "good", "--json", "--episodes=4", "--workers", workers]
    done = subprocess.run(
        [sys.executable, "-m", "evopolicygym", *words],
        env=with_tests_importable(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert len(json.loads(done.stdout)["episodes"]) == 2
    assert "ZeroDivisionError: division by zero" in done.stderr
    assert "noisy.py:10, in step" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["nothing"], "installed: "),
        (["no.such:Class"], "there is no module 'no.such'"),
        (["json:Missing"], "has no 'Missing'"),
        (["json:JSONDecoder"], "is not a Benchmark"),
        (["a/b.py:C"], "module:Class"),
        ([ECHO], "has no baseline_program()"),
        (["cartpole", "absent"], "there is no folder 'absent'"),
        (["cartpole", "good/policy.py"], "give the folder"),
        (["cartpole", "."], "needs policy.py"),
        (["cartpole", "--param", "x=1"], "unexpected keyword argument 'x'"),
        (["cartpole", "--param", "x"], "K=V"),
        (["cartpole", "--param", "x=1", "--param", "x=2"], "twice"),
        (["cartpole", "--param", "x=[1,"], "not valid JSON"),
        ([ECHO, "good", "--param", "steps=0"], "bad parameter"),
        (["cartpole", "--split", "tset"], "expected train, validation, test"),
        (["cartpole", "--episodes", "0"], "1 or more"),
        (["cartpole", "--episodes", "99999999999999"], "at most"),
        (["cartpole", "--seed", "-1"], "from 0 to"),
        (["cartpole", "--timeout", "nan"], "positive number"),
        (["cartpole", "--policy-version", "1"], "without --record"),
        (["cartpole", "--record", "no/such/folder"], "no/such"),
        (["cartpole", "--memory", "4"], "64 MiB or more"),
    ],
)
def test_bad_input_exits_2_with_its_cause(command, words, expected):
    status, output, errors = command("evaluate", *words)
    assert (status, output) == (2, "")
    assert expected in errors
    assert "Traceback" not in errors


def test_recording(command, tmp_path):
    words = ["evaluate", ECHO, "good", "--episodes=3", "--record", "store.sqlite", "--json"]
    assert command(*words, "--split=other")[0] == 2
    assert not (tmp_path / "store.sqlite").exists()
    version = json.loads(command(*words, "--policy-version=4", "--workers=2")[1])[
        "environment_version"
    ]
    assert (
        "Recorded 1 in store.sqlite" in command("evaluate", ECHO, "bad", "--record=store.sqlite")[1]
    )
    with Store(tmp_path / "store.sqlite") as store:
        found = [(s.environment_version, s.policy_version, s.failure) for s in store.summaries()]
    assert found == [(version, 4, None)] * 3 + [(version, 0, "exception")]


def test_parameters_are_read_as_people_type_them():
    typed = {"8x8": "8x8", "1": 1, ".5": 0.5, "1e3": 1e3, "false": False, "False": False}
    typed |= {'"1"': "1", "[1]": [1], "": "", "a=b": "a=b", " 2 ": 2}
    for text, value in typed.items():
        found = read_parameters(ECHO, [f"k={text}"])
        assert repr(found) == repr({"k": value})


def test_a_terminal_gets_a_progress_bar(command):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "evopolicygym", "evaluate", ECHO, "good", "--episodes=3", "--json"],
        env=with_tests_importable(TERM="xterm"),
        stdout=subprocess.PIPE,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                drawn += chunk
        os.close(ours)
        assert json.load(process.stdout)["score"] == 1.0
    assert b"3/3" in drawn
