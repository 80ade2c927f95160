"""`report` on stores, files and Runs."""

import json
import os
import random
import re
import sys
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from evopolicygym.cli import main
from evopolicygym.policy import TensorValue
from evopolicygym.report import read_report, write_report
from evopolicygym.statistics import mean_interval
from evopolicygym.trajectory import export_trajectories
from tests.report import support
from tests.report.support import crash, store_of, trajectory


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capfd):
    def run(words, status=0):
        capfd.readouterr()
        assert main(words.split()) == status
        out, error = capfd.readouterr()
        return error if status else json.loads(out) if "--json" in words else out

    return run


def text_of(page="out.html"):
    body = Path(page).read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def shown(trajectories, **keywords):
    report = write_report(store_of("store", trajectories), "out.html", **keywords)
    return report.sections[0], text_of()


def test_the_score_is_that_of_the_evaluation_with_its_failures(command):
    os.mkdir("mine")
    Path("mine/policy.py").write_text(
        "class P:\n    def act(self, o):\n        return 7 if P.errs else int(o[2] > 0)\n"
        "def make_policy(context):\n    P.errs = context.policy_seed % 3 == 0\n    return P()\n"
    )
    evaluated = command("evaluate cartpole mine --episodes 20 --record store --json")
    (section,) = command("report store -o out.html --json")["sections"]
    (group,) = section["groups"]
    assert group["score"] == pytest.approx(evaluated["score"])
    assert group["interval"] == pytest.approx(evaluated["interval"])
    assert 0 < group["failed"] == evaluated["content"]["policy_failures"] < 20
    assert [each["count"] for each in section["failures"]] == [group["failed"]]
    assert "pole_angle" in text_of()


def test_nothing_is_averaged_across_benchmarks_programs_versions_or_splits(command):
    kinds = [{}, {"policy_version": 1}, {"program_digest": "other"}, {"split": "test"}]
    kinds.append({"environment_version": "maze@2"})
    store_of("store", [trajectory(n, **kind) for _ in "ab" for n, kind in enumerate(kinds)])
    sections = command("report store -o out.html --json")["sections"]
    assert [[group["score"] for group in s["groups"]] for s in sections] == [[0, 2, 3, 1], [4]]
    assert command("report store -o out.html --policy-version 1 --json")["episodes"] == 2
    assert command("report store -o out.html --environment-version maze@2 --json")["episodes"] == 2


def test_repeated_samples_of_a_task_do_not_narrow_the_interval():
    section, text = shown(trajectory(n, task_id=str(n)) for _ in range(9) for n in range(5))
    assert section.groups[0].interval == pytest.approx(mean_interval(range(5)))
    assert "samples of 5 tasks" in text


def test_a_mean_that_leaves_out_failures_is_not_called_the_score():
    section, text = shown([trajectory(4), trajectory(6, score=None), crash("E", score=None)])
    assert (section.groups[0].score, section.groups[0].mean_return) == (None, 5)
    assert "not the Benchmark's score" in text


def test_failures_are_grouped_by_place_and_message_but_not_by_values():
    section, text = shown(
        [
            crash("KeyError: 'a'", line=9),
            *(crash(f"KeyError: 'key{n}'") for n in range(3)),
            *(crash(f"ValueError: {n / 7} is too large") for n in range(2)),
            crash("ValueError: the pole fell"),
        ]
    )
    assert [(cause.count, cause.message) for cause in section.causes] == [
        (3, "KeyError: 'key0'"),
        (2, "ValueError: 0.0 is too large"),
        (1, "KeyError: 'a'"),
        (1, "ValueError: the pole fell"),
    ]
    assert 'File "policy.py", line 9, in act' in text


def test_the_episode_is_the_median_or_the_one_asked_for(command):
    episodes = [trajectory(n, trajectory_id=f"e{n}", parts=(0.5, 0, 0.25)) for n in (9, 1, 5)]
    section, text = shown(episodes)
    assert section.groups[0].episode.name == "e5"
    assert "Task Process Safety Cost Reward 0 0 go 5 0.5 0 −0.25 5.25" in text
    command("report store -o out.html --episode e9")
    assert "e9 , as requested" in text_of()


def test_a_file_gives_the_page_of_its_store_though_a_line_repeats():
    shown([trajectory(1), trajectory(3), crash("E")])
    export_trajectories("store", "lines/store", "jsonl")
    lines = Path("lines/store").read_text().splitlines()
    Path("lines/store").write_text("\ufeff" + "\r\n".join([*lines, "", lines[0]]), "utf-8")
    write_report("lines/store", "file.html")
    assert Path("file.html").read_bytes() == Path("out.html").read_bytes()


def test_no_seed_or_scenario_appears_even_where_one_was_repeated(command):
    seen = [{"seed": support.SEED, "text": f"seed {support.SEED}"}] * 2
    repeated = trajectory(observations=seen, action=support.POLICY_SEED)
    store_of("store", [repeated, crash(f"ValueError: {support.POLICY_SEED} {support.SEED:#x}")])
    output = json.dumps(command("report store -o out.html --json")) + Path("out.html").read_text()
    for secret in (support.SEED, support.POLICY_SEED):
        assert not any(form in output for form in (str(secret), f"{secret:,}", f"{secret:x}"))
    assert not re.search("hidden-scenario|private-metric|task-\\d", output)
    assert "ValueError: <seed>" in text_of()


def random_value(chance, depth=0):
    shape = chance.choice([(), (0,), (3,), (50,), (9, 9), (6, 6, 3), (2, 8, 8), (2, 2, 3, 4)])
    dtype = chance.choice(["uint8", "float32", "bool"])
    choices = [None, True, -(2**63), 1.7e308, -1.7e308, 5e-324, 3, "", "a" * 999, b"x"]
    choices.append(TensorValue.from_numpy(np.full(shape, chance.randrange(99)).astype(dtype)))
    if depth < 2 and chance.random() < 0.5:
        items = [random_value(chance, depth + 1) for _ in range(chance.randrange(3))]
        return chance.choice([items, tuple(items), dict(zip("ab", items, strict=False))])
    return chance.choice([*choices, *choices[-1:] * 4])


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("seed", range(8))
def test_any_values_can_be_drawn(command, seed):
    chance = random.Random(seed)
    rewards = chance.sample([0.0, 1.0, 1 + 2e-16, 5e-324, 1.7e308, -1.7e308, 1e15, 1e15 + 1], 2)
    episodes = [
        trajectory(
            chance.choice(rewards),
            observations=[random_value(chance) for _ in range(chance.choice([1, 2, 9]))],
            action=random_value(chance),
            policy_version=number % 6,
        )
        for number in range(14)
    ]
    store_of("store", episodes)
    assert command("report store -o out.html --json")["episodes"] == 14
    assert not re.search(r"\bnan\b", Path("out.html").read_text())


def test_the_page_does_not_grow_with_the_store():
    words = ["".join(random.Random(n).choices("abcdef", k=12)) for n in range(2000)]
    failures = (
        crash(f"E: {word} {'<' * 5000}", policy_version=n % 500) for n, word in enumerate(words)
    )
    long = trajectory(observations=[[n % 7, n / 3] for n in range(20_000)], policy_version=500)
    _, text = shown([*failures, long])
    assert os.path.getsize("out.html") < 2**20
    assert "latest 200 of 501" in text
    assert "1,988 failures of rarer causes" in text


@pytest.mark.parametrize("has_store", [False, True])
def test_a_run(command, has_store):
    run = support.record_run("run", trajectories="store" if has_store else None)
    groups = command("report run -o run/out.html --json")["sections"][0]["groups"]
    assert [each["score"] for each in groups[:3]] == [each.score for each in run.submissions]
    assert groups[-1]["interval"] == pytest.approx(run.assessment.interval[1:])
    story, text = read_report("run").run, text_of("run/out.html")
    assert [each.spent for each in story.submissions] == [3, 6, 9]
    assert [(d.program, d.verdict) for d in story.differences] == [("submission-000002", "worse")]
    for expected in ("- return 0 + return int(o[2] > 0)", "ValueError: <seed>", "pole_angle"):
        assert expected in text
    assert str(support.RUN_SEED) not in text
    assert "inside a folder of run" in command("report run -o run/workspace/out.html", 2)
    assert "is a Run" in command("report run -o out.html --policy-version 1", 2)


def test_a_run_without_submissions(command):
    support.record_run("run", "raise SystemExit(3)")
    command("report run -o out.html")
    assert "agent failed" in text_of()
    assert "nothing was submitted" in text_of()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("store.html -o store.html", "is the source"),
        ("store.html -o link.html", "is the source"),
        ("bad.jsonl -o store.html", "is a database"),
        ("store.html -o bad.jsonl", "must end in .html"),
        ("store.html -o .", "is a folder"),
        ("missing -o out.html", "missing: No such file"),
        ("bad.jsonl -o out.html", "bad.jsonl, line 2: it is not JSON"),
        ("empty.jsonl -o out.html", "empty.jsonl has no trajectories"),
        ("store.html -o out.html --policy-version 9", "no trajectories of that version"),
        ("store.html -o out.html --episode x", "has the id 'x'"),
    ],
)
def test_bad_input_changes_no_file(command, words, message):
    store_of("store.html", [trajectory()])
    os.symlink("store.html", "link.html")
    for name, content in {"bad.jsonl": "\nnope", "empty.jsonl": "", "out.html": "old"}.items():
        Path(name).write_text(content)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in command(f"report {words}", 2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_leaves_the_earlier_page(command, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    store_of("store", [trajectory()])
    Path("out.html").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "out.html: No space left" in command("report store -o out.html", 1)
    assert (Path("out.html").read_text(), sorted(os.listdir())) == ("old", ["out.html", "store"])


@pytest.mark.parametrize("library", ["jinja2", "matplotlib"])
def test_a_missing_library_gives_the_command_that_installs_it(command, monkeypatch, library):
    store_of("store", [trajectory()])
    monkeypatch.setitem(sys.modules, library, None)
    assert "pip install jinja2 matplotlib" in command("report store -o out.html", 2)
    assert read_report("store").episodes == 1
