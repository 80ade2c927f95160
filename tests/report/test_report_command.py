"""`report` on stores, files and Runs."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from evopolicygym.cli import main
from evopolicygym.comparison import compare_stores
from evopolicygym.policy import TensorValue
from evopolicygym.report import _limits, read_report, write_report
from evopolicygym.statistics import mean_interval
from evopolicygym.trajectory import export_trajectories
from tests.report import support
from tests.report.support import all_text_of, blocks_of, crash, store_of, trajectory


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
    body = Path(page).read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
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
    (section,) = command("report store -o out.html --json --no-replay")["sections"]
    (group,) = section["groups"]
    assert group["score"] == pytest.approx(evaluated["score"])
    assert group["interval"] == pytest.approx(evaluated["interval"])
    assert 0 < group["failed"] == evaluated["content"]["policy_failures"] < 20
    assert [each["count"] for each in section["failures"]] == [group["failed"]]
    assert (group["label"], group["program_name"]) == ("v0 · mine · validation", "mine")
    assert (
        f"includes {group['failed']} failed Episodes (red), which counted for 0 each" in text_of()
    )
    assert f"The dashed line is the score, {group['score']:.4g}." in text_of()
    assert "pole_mass_kilograms = 0.1" in text_of()


def test_nothing_is_averaged_across_benchmarks_programs_versions_or_splits(command):
    kinds = [{}, {"policy_version": 1}, {"program_digest": "other"}, {"split": "test"}]
    kinds.append({"environment_version": "maze@2"})
    store_of("store", [trajectory(n, **kind) for _ in "ab" for n, kind in enumerate(kinds)])
    sections = command("report store -o out.html --json")["sections"]
    assert [[group["score"] for group in s["groups"]] for s in sections] == [[0, 2, 3, 1], [4]]
    assert command("report store -o out.html --policy-version 1 --json")["episodes"] == 2
    assert "it leaves out 8 Episodes" in text_of()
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


def traceback_of(*frames, ending):
    lines = (f'  File "{path}", line {line}, in f\n    code()\n' for path, line in frames)
    detail = f"Traceback (most recent call last):\n{''.join(lines)}{ending}"
    return trajectory(0.0, failure="exception", failure_detail=detail)


def test_a_cause_is_the_programs_own_line_and_the_error():
    library, deep = ("<python>/json/decoder.py", 7), "RecursionError: too deep"
    repeated = f"  [Previous line repeated 989 more times]\n{deep}"
    group = (
        "  + Exception Group Traceback (most recent call last):\n"
        '  |   File "policy.py", line 8, in act\n  |     many()\n'
        "  | ExceptionGroup: both (2 sub-exceptions)\n  +-+------- 1 -------\n    | OSError\n"
    )
    section, _ = shown(
        [
            *(traceback_of(("policy.py", line), library, ending="E: x") for line in (4, 4, 4, 5)),
            traceback_of(("policy.py", 9), *[("policy.py", 2)] * 3, ending=repeated),
            traceback_of(*[("policy.py", 2)] * 3, library, ending=f"{deep} while calling"),
            trajectory(0.0, failure="exception", failure_detail=group),
        ]
    )
    assert [(cause.count, cause.place, cause.message) for cause in section.causes] == [
        (3, "policy.py:4", "E: x"),
        (2, "policy.py:2", deep),
        (1, "policy.py:5", "E: x"),
        (1, "policy.py:8", "ExceptionGroup: both (2 sub-exceptions)"),
    ]


@pytest.mark.parametrize("programs", ["ab", "abc"])
def test_programs_on_the_same_tasks_get_the_verdicts_of_compare(command, programs):
    chance = random.Random(0)
    difficulty = [chance.uniform(0, 100) for _ in range(20)]
    for lead, name in enumerate(programs):
        played = [
            trajectory(each + lead + chance.random(), task_id=f"t{task}", program_name=name)
            for task, each in enumerate(difficulty)
            for _ in range(2)
        ]
        store_of(name, played)
        store_of("store", played)
    store_of("store", [trajectory(5, program_name="elsewhere")])
    (section,) = command("report store -o out.html --json")["sections"]
    expected = compare_stores({f"v0 · {name}": name for name in programs}).differences
    first, second = (each["interval"] for each in section["groups"][:2])
    assert second[0] < first[1], "the scores alone would read as a tie"
    for found, pair in zip(section["differences"][::-1], expected, strict=True):
        assert (found["program"], found["reference"]) == (pair.program, pair.reference)
        assert found["interval"] == pytest.approx(pair.interval[1:])
        assert (found["verdict"], found["wins"]) == ("better", pair.wins)
    assert "b is better than a" in text_of()


def test_programs_of_one_name_are_told_apart():
    digests = [f"sha256:{digit * 64}" for digit in "12"]
    section, _ = shown(trajectory(program_name="mine", program_digest=each) for each in digests)
    assert [group.title for group in section.groups] == [f"mine {d * 12}" for d in "12"]


def test_a_missing_interval_has_its_reason():
    assert "no interval: it takes 5 Episodes or more" in shown([trajectory(1), trajectory(2)])[1]


@pytest.mark.parametrize("name", ["maze@ab.cd", "@ab.cd", "ab.cd", "ab", "maze@ab"])
def test_a_version_is_chosen_by_what_the_page_shows(command, name):
    versions = ["maze@ab.cd", "maze@ef.01", "maze@ef.01"]
    store_of("store", [trajectory(environment_version=each) for each in versions])
    assert command(f"report store -o out.html --environment-version {name} --json")["episodes"] == 1
    assert "version ab.cd" in text_of()
    assert command("report store -o out.html --environment-version maze --json")["episodes"] == 3


def test_a_dash_is_standard_input_or_output():
    shown([trajectory(1), trajectory(3)])
    export_trajectories("store", "lines.jsonl")
    done = subprocess.run(
        [sys.executable, "-m", "evopolicygym", "report", "-", "-o", "-"],
        input=Path("lines.jsonl").read_bytes(),
        capture_output=True,
        check=True,
    )
    Path("piped.html").write_bytes(done.stdout)
    assert blocks_of("piped.html") == blocks_of("out.html")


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
    crashed = crash(f"ValueError: {support.POLICY_SEED} {support.SEED:#x}")
    named = [trajectory(trajectory_id=f"{n}-seed-{support.SEED}") for n in range(500)]
    store_of("store", [repeated, crashed, *named])
    output = json.dumps(command("report store -o out.html --json --episode 0")) + all_text_of(
        "out.html"
    )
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
    assert not re.search(r"\b(nan|inf)\b", Path("out.html").read_text().partition("</main>")[0])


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
    steps = [moment[0] for moment in blocks_of("out.html")["episode-2000"]["moments"]]
    assert steps == [*range(7501), *range(17_500, 20_000)]


def test_a_full_page_keeps_the_telling_episodes_and_any_that_is_asked_for(monkeypatch):
    monkeypatch.setattr(_limits, "STEP_BYTES", 60_000)
    monkeypatch.setattr(_limits, "LISTED_EPISODES", 10)
    chance = random.Random(0)
    noise = [[chance.randbytes(50).hex() for _ in range(400)] for _ in range(30)]
    _, text = shown((trajectory(n, observations=each) for n, each in enumerate(noise)), episode=7)
    blocks = blocks_of("out.html")
    kept = {int(k[8:]): [m[0] for m in v["moments"]] for k, v in blocks.items() if "episode" in k}
    assert kept.pop(7) == list(range(400))
    assert {n: (steps[0], steps[-1]) for n, steps in kept.items()} == dict.fromkeys(
        (0, 15, 29), (0, 399)
    )
    assert 800 < sum(map(len, kept.values())) < 60_000 / 50
    assert [row[0] for row in blocks["section-0"]["rows"]] == [0, 7, 15, *range(20, 30)]
    assert "the list has 13 of 30" in text


def test_a_run(command, recorded_run):
    run = recorded_run
    groups = command(f"report {run.path} -o out.html --json --no-replay")["sections"][0]["groups"]
    assert [each["score"] for each in groups[:3]] == [each.score for each in run.submissions]
    assert groups[-1]["interval"] == pytest.approx(run.assessment.interval[1:])
    returns = [each.reward or 0.0 for each in run.submissions[0].episodes]
    assert 0 < groups[0]["failed"] < 6
    assert groups[0]["interval"] == pytest.approx(mean_interval(returns)[1:])
    report, text = read_report(run.path), text_of()
    assert [each.spent for each in report.run.submissions] == [6, 12, 18]
    [pair] = report.sections[0].differences
    assert (pair.program, pair.verdict) == ("submission-000002, validation", "worse")
    for expected in ("AssertionError: <seed>", "Of those, failed 0 0% of 8", "time_limit = 500"):
        assert expected in text
    assert str(support.RUN_SEED) not in all_text_of("out.html")
    assert not [name for name in blocks_of("out.html") if name.startswith("film")]
    assert "inside a folder of" in command(f"report {run.path} -o {run.path}/workspace/a.html", 2)
    assert read_report(run.path, policy_version=1).episodes == 6


def test_a_run_that_kept_no_scores_says_why_an_interval_is_missing(command, recorded_run):
    shutil.copytree(recorded_run.path, "run")
    for path in Path("run").glob("submissions/*/scores.json"):
        path.unlink()
    groups = command("report run -o out.html --json --no-replay")["sections"][0]["groups"]
    assert [bool(each["interval"]) for each in groups[:3]] == [False, True, True]
    assert "No interval for submission-000001: the score is not known to be a mean" in text_of()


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
        ("store.html -o out.html --environment-version 2", "that version; it has maze@1"),
        ("store.html -o out.html --program x", "no trajectories of that Program"),
        ("store.html -o - --json", "both write to standard output"),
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


def test_a_missing_library_gives_the_command_that_installs_it(command, monkeypatch):
    store_of("store", [trajectory()])
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "pip install jinja2" in command("report store -o out.html", 2)
    assert read_report("store").episodes == 1
