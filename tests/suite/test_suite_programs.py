"""Programs over a suite: the table, what is kept, and what goes wrong."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cartpole import CartPoleBenchmark

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.statistics import mean_interval
from evopolicygym.suite import Programs, play_suite, read_suite_results
from tests.schema_validation import validate
from tests.suite.support import kept, scores, write_program

MINE = ("tiny.yaml", "mine", "--workers", "1", "--json")
BOTH = ["pole", "lookup_submit"]


def add_member(text):
    with open("tiny.yaml", "a") as file:
        file.write(f"  {text}\n")


def test_scores_are_those_of_evaluate_and_are_normalised_and_summed_up(here):
    results = play_suite("tiny.yaml", Programs.from_directory("mine"), workers=1)
    config = EvaluationConfig(split="test", episodes=6, workers=1)
    alone = evaluate(Program.from_directory("mine/pole"), CartPoleBenchmark(), config=config)
    mean, low, high = mean_interval(alone.episode_scores)
    (player,) = results.players
    pole, lookup = player.members
    assert (pole.measured.score, pole.measured.interval) == (alone.feedback.score, (low, high))
    assert pole.normalised == pytest.approx((mean - 20) / 480)
    assert pole.normalised_interval == pytest.approx(((low - 20) / 480, (high - 20) / 480))
    assert (lookup.measured.score, lookup.normalised) == (0, 0)
    assert player.aggregate.mean == player.aggregate.median == pytest.approx(pole.normalised / 2)
    above = abs(complex((high - mean) / 480, lookup.measured.interval[1])) / 2
    assert player.aggregate.interval == pytest.approx(((low - 20) / 960, (mean - 20) / 960 + above))
    assert read_suite_results("tiny-results") == results
    assert Path("tiny-results").stat().st_mode & 0o077 == 0
    for file in Path("tiny-results").rglob("*.json"):
        validate(json.loads(file.read_text()), "records/suite_results.schema.json")


def test_the_text_has_a_table_for_each_player_and_tells_of_failures(command):
    write_program(Path("mine/pole"), "1 / 0")
    status, out, _ = command("tiny.yaml", "baseline", "random", "mine", "--workers", "1")
    assert status == 0
    rows = [line.split() for line in out.splitlines()]
    assert [row[1] for row in rows if row[:1] == ["Player"]] == ["baseline", "random", "mine"]
    assert [row[3] for row in rows if row[:1] == ["lookup_submit"]] == ["1", "0", "0"]
    assert ["pole", "6", "6", "0", "none", "-0.042", "none"] in rows
    assert "ZeroDivisionError" in out
    assert out.count("\nMean ") == out.count("\nMedian ") == 3


def test_only_what_has_changed_is_played_again(command):
    first = command(*MINE)[1]
    again = command(*MINE, "--environment-timeout", "99")[1]
    assert (kept(first), kept(again), scores(again)) == ([], BOTH, scores(first))
    assert kept(command("tiny.yaml", "mine", "--workers", "2", "--json")[1]) == BOTH

    write_program(Path("mine/pole"), "0")
    edited = command(*MINE)[1]
    assert kept(edited) == ["lookup_submit"]
    assert scores(edited)["pole"] < scores(first)["pole"]

    text = Path("tiny.yaml").read_text()
    Path("tiny.yaml").write_text(text.replace("true", "false").replace("zero: 20", "zero: 0"))
    changed = command(*MINE)[1]
    assert kept(changed) == ["pole"]
    assert changed["players"][0]["members"][0]["normalised"] == scores(edited)["pole"] / 500
    for option in ("seed=1", "episodes=5", "samples=2", "split=train", "timeout=9", "memory=2G"):
        assert kept(command(*MINE, "--only", "pole", f"--{option}")[1]) == [], option


def test_another_secret_is_another_seed(command, monkeypatch, here):
    command(*MINE)
    monkeypatch.setenv("XDG_STATE_HOME", str(here / "state"))
    assert kept(command(*MINE)[1]) == []


def test_a_program_is_played_again_once_its_library_is_installed_or_upgraded(
    command, here, monkeypatch
):
    (site := here / "site-packages").mkdir()
    monkeypatch.syspath_prepend(site)
    with open("mine/pole/policy.py", "a") as file:
        file.write("import steering\n")
    assert command(*MINE)[1]["players"][0]["members"][0]["measured"]["failed"] == 6

    (site / "steering.py").write_text("")
    (about := site / "steering-1.dist-info").mkdir()
    (about / "RECORD").write_text("steering.py,,\n")
    importlib.invalidate_caches()
    for version, expected in ((1, ["lookup_submit"]), (1, BOTH), (2, ["lookup_submit"])):
        (about / "METADATA").write_text(f"Name: steering\nVersion: {version}\n")
        table = command(*MINE)[1]
        assert (kept(table), table["players"][0]["members"][0]["measured"]["failed"]) == (
            expected,
            0,
        )
    (about / "RECORD").write_text("steering.py,sha256=reinstalled,0\n")
    assert kept(command(*MINE)[1]) == ["lookup_submit"]


@pytest.mark.parametrize(
    ("name", "edited"),
    [
        ("steering/results.py", "from gains import GAIN\nSIDE = 0 * GAIN\n"),
        ("steering/side.txt", "0"),
        ("gains.py", "GAIN = 0\n"),
    ],
)
def test_a_program_is_played_again_after_an_edit_to_its_library(
    command, here, monkeypatch, name, edited
):
    (here / "lib/steering").mkdir(parents=True)
    (here / "lib/gains.py").write_text("GAIN = 1\n")
    (here / "lib/steering/__init__.py").write_text("")
    (here / "lib/steering/side.txt").write_text("1")
    (here / "lib/steering/results.py").write_text(
        "import pathlib\nfrom gains import GAIN\n"
        "SIDE = GAIN * int(pathlib.Path(__file__).with_name('side.txt').read_text())\n"
    )
    write_program(here / "mine/pole", "int(o[2] > 0) * results.SIDE")
    with open("mine/pole/policy.py", "a") as file:
        file.write("from steering import results\n")
    monkeypatch.setenv("PYTHONPATH", str(here / "lib"))

    def play():
        words = [sys.executable, "-m", "evopolicygym", "suite", *MINE, "--only", "pole", "--seed=0"]
        return json.loads(subprocess.run(words, capture_output=True).stdout)

    before = play()
    (here / "lib/unrelated.py").write_text("x = 1")
    assert kept(play()) == ["pole"]
    (here / "lib" / name).write_text(edited)
    after = play()
    assert kept(after) == []
    assert 0 < scores(after)["pole"] < 12 < scores(before)["pole"]


def test_a_name_that_the_locale_lacks_is_escaped(here):
    Path("s.yaml").write_text("name: Zoë\nepisodes: 1\nmembers: {lookup_submit: }", "utf-8")
    words = [sys.executable, "-m", "evopolicygym", "suite", "s.yaml", "--workers", "1"]
    assert b"Zo\\xeb" in subprocess.check_output(
        words, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )


def test_a_benchmark_whose_code_has_changed_is_played_again(here):
    Path("own.yaml").write_text("episodes: 1\nmembers: {own: {benchmark: 'own:Own'}}")
    seen = []
    for score in (1, 1, 22):
        Path("own.py").write_text(
            "from lookup_submit import LookupSubmitBenchmark\n"
            "class Own(LookupSubmitBenchmark):\n"
            f"    def episode_score(self, outcome): return {score}.0\n"
        )
        words = ["-m", "evopolicygym", "suite", "own.yaml", "--workers", "1", "--json"]
        table = json.loads(subprocess.check_output([sys.executable, *words]))
        seen.append((scores(table)["own"], kept(table)))
    assert seen == [(1, []), (1, ["own"]), (22, [])]


def test_a_member_without_a_score_costs_the_aggregate_and_nothing_else(command, monkeypatch):
    text = Path("tiny.yaml").read_text().replace("members:", "anchors: {zero: 0, one: 9}\nmembers:")
    faulty = "  brittle: {benchmark: 'tests.suite.support:Brittle'}\n  absent:\n  pole:"
    Path("tiny.yaml").write_text(text.replace("  pole:", faulty))
    add_member("unwritten: {benchmark: cartpole}")
    write_program(Path("mine/brittle"), "0")
    monkeypatch.setenv("BRITTLE", "fault")
    status, table, _ = command(*MINE)
    (player,) = table["players"]
    brittle, absent, *_, unwritten = player["members"]
    assert (status, player["aggregate"]) == (1, None)
    assert player["why_no_aggregate"] == "brittle, absent and unwritten have no score"
    assert brittle["cause"].startswith("KeyError")
    assert "no Benchmark named 'absent'" in absent["problem"]
    assert unwritten["problem"] == "there is no folder mine/unwritten"

    monkeypatch.delenv("BRITTLE")
    write_program(Path("mine/unwritten"), "0")
    Path("tiny.yaml").write_text(Path("tiny.yaml").read_text().replace("  absent:\n", ""))
    status, table, _ = command(*MINE)
    assert (status, kept(table)) == (0, BOTH)
    assert table["players"][0]["aggregate"]


def test_an_interrupted_suite_shows_what_it_has_and_goes_on(command, monkeypatch):
    add_member("brittle: {benchmark: 'tests.suite.support:Brittle', anchors: {zero: 0, one: 9}}")
    write_program(Path("mine/brittle"), "0")
    monkeypatch.setenv("BRITTLE", "interrupt")
    status, table, err = command(*MINE)
    assert (status, scores(table)["brittle"], table["players"][0]["aggregate"]) == (130, None, None)
    assert "The same command plays the rest" in err
    monkeypatch.delenv("BRITTLE")
    status, table, _ = command(*MINE)
    assert (status, kept(table)) == (0, BOTH)


def test_members_can_be_played_one_at_a_time(command):
    status, table, _ = command(*MINE, "--only", "pole")
    assert (status, table["players"][0]["why_no_aggregate"]) == (0, "lookup_submit has no score")
    table = command(*MINE, "--only", "lookup_submit")[1]
    assert kept(table) == ["pole"]
    assert table["players"][0]["aggregate"]


def test_the_aggregate_needs_all_anchors_and_its_interval_enough_episodes(command):
    (player,) = command(*MINE, "--episodes", "2")[1]["players"]
    assert player["aggregate"]["interval"] is None
    assert player["aggregate"]["why_no_interval"] == "pole has no interval"
    add_member("bare: {benchmark: cartpole}")
    write_program(Path("mine/bare"), "0")
    status, table, _ = command(*MINE, "--episodes", "2")
    assert (status, table["players"][0]["why_no_aggregate"]) == (0, "bare has no anchors")


def test_one_program_can_play_every_member_and_twins_add_no_evidence(command):
    twins = "members: {a: {benchmark: cartpole}, b: {benchmark: cartpole}}"
    Path("twins.yml").write_text(f"episodes: 6\nanchors: {{zero: 0, one: 100}}\n{twins}")
    (player,) = command("twins.yml", "mine/pole", "--workers", "1", "--json")[1]["players"]
    one = player["members"][0]["normalised_interval"]
    assert player["aggregate"]["interval"] == pytest.approx(one)


def test_a_damaged_score_is_never_used_and_spoils_no_other(command):
    command(*MINE)
    (pole,), (lookup,) = (Path("tiny-results/members", name).glob("*.json") for name in BOTH)
    later = pole.read_text().replace("suite-score/v1", "suite-score/v2")
    for content in (pole.read_text()[:50], later, lookup.read_text()):
        pole.write_text(content)
        status, table, _ = command(*MINE)
        assert (status, kept(table)) == (1, ["lookup_submit"])
        assert str(pole) in table["players"][0]["members"][0]["problem"]
    pole.unlink()
    shutil.move("tiny-results", "moved")
    status, table, _ = command(*MINE, "--record-to", "moved")
    assert (status, kept(table)) == (0, ["lookup_submit"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tiny.yaml nowhere", "there is no folder 'nowhere'"),
        ("mine tiny.yaml", "mine is a folder; the suite's file or name comes first"),
        ("core17", "no suite file 'core17' (included: core16)"),
        ("tiny.yaml mine mine/", "two players are named 'mine'"),
        ("tiny.yaml --only pol", "no member 'pol' (did you mean 'pole'?)"),
        ("tiny.yaml --record-to mine", "mine has other files"),
        ("tiny.yaml --record-to tiny.yaml", "tiny.yaml is not a folder"),
        ("tiny.yaml mine --record-to mine/pole/out", "inside a Program's folder"),
        ("tiny.yaml --page tiny.yaml", "must end in .html"),
        ("tiny.yaml --budget 5", "--budget has no effect without --agent"),
        ("tiny.yaml --policy-version 1", "--policy-version has no effect"),
        ("tiny.yaml --temperature 1", "--temperature has no effect"),
        ("tiny.yaml --agent tuner", "with --record-to"),
        ("tiny.yaml --agent tuner --effort high --record-to out", "--effort does not go with"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(command, here, words, message):
    before = sorted(here.rglob("*"))
    status, out, err = command(*words.split())
    assert (status, out) == (2, "")
    assert message in err
    assert sorted(here.rglob("*")) == before
