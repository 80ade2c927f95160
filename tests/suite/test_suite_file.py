"""The suite file, its mistakes, and the included one."""

import re
from pathlib import Path

import pytest

from evopolicygym.suite import Anchors, Measurement, Member, load_suite
from evopolicygym.suite._table import scored


def test_a_member_has_the_suites_defaults_unless_it_has_its_own(here):
    Path("s.json").write_text(
        '{"episodes": 7.0, "anchors": {"zero": 0, "one": 2}, "members": {"cartpole": null,'
        '"b": {"benchmark": "x", "split": "train", "samples": 3, "parameters": {"k": [1]}}}}'
    )
    suite = load_suite("s.json")
    assert suite.name == "s"
    assert suite.members == (
        Member("cartpole", "cartpole", {}, "test", 7, 1, Anchors(0, 2)),
        Member("b", "x", {"k": [1]}, "train", 7, 3, Anchors(0, 2)),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "s.yaml: is empty"),
        ("member: {cartpole: }", "s.yaml:1: /member: unknown key 'member' (did you mean 'members'"),
        ("members: {}", "s.yaml:1: /members:"),
        ("members:\n  - cartpole", "s.yaml:1: /members: write each member as `NAME:`"),
        ("members:\n  a:\n  a:", "s.yaml:3: /members/a: the key 'a' is given twice"),
        ("members:\n  a:\n  A:", "s.yaml:3: /members/A: its folder is that of 'a'"),
        ("members:\n  ../a:", "s.yaml:2: /members/..~1a: a member's name is that of a folder"),
        ("members:\n  a:\n    episodes: 0", "s.yaml:3: /members/a/episodes:"),
        ("members:\n  a: {params: {}}", "s.yaml:2: /members/a/params: unknown key"),
        ("anchors: {zero: 1, one: 1}\nmembers: {a: }", "s.yaml:1: /anchors: `zero` and `one` must"),
        ("members:\n  a: {parameters: {n: 99999999999999999999}}", "s.yaml:2: /members/a:"),
        (
            "members:\n  lookup_submit:\n    parameters: {max_steps: 0}",
            "s.yaml:3: /members/lookup_submit/parameters: bad parameter",
        ),
        (
            "members:\n  cartpole:\n    anchors: {zero: 500, one: 20}",
            "s.yaml:3: /members/cartpole/anchors: a higher score is better here",
        ),
        (
            "members:\n  a:\n    benchmark: os:mkdir\n    parameters: {path: made}",
            "s.yaml:3: /members/a/benchmark: os:mkdir is not the class of a Benchmark",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(command, here, text, message):
    Path("s.yaml").write_text(text)
    before = sorted(here.iterdir())
    status, _, err = command("s.yaml")
    assert status == 2
    assert message in err
    assert sorted(here.iterdir()) == before


def test_where_lower_is_better_the_interval_still_runs_from_low_to_high():
    measured = Measurement(
        benchmark_id="b",
        environment_version="v",
        primary_metric="cost",
        score_direction="minimize",
        program_digest=f"sha256:{'0' * 64}",
        seed=0,
        episodes=9,
        failed=0,
        score=6,
        interval=(4, 7),
    )
    result = scored(Member("a", "a", {}, "test", 9, 1, Anchors(10, 2)), measured, is_kept=False)
    assert (result.normalised, result.normalised_interval) == (0.5, (0.375, 0.75))


def test_core16_has_sixteen_benchmarks_in_the_papers_configurations():
    benchmarks = load_suite("core16").load_benchmarks()
    assert len({benchmark.spec.id for benchmark in benchmarks.values()}) == 16
    assert benchmarks["doorkey"].spec.max_episode_steps == 2560


def test_core16s_anchors_are_the_papers_random_policy_and_its_best_agent(shared):
    table = (shared / "spec" / "core16.md").read_text().partition("Uniform random |")[2]
    rows = re.findall(r"^\| (\w+) \|((?: -?[\d.]+ \|){5})$", table, re.MULTILINE)
    paper = {name: list(map(float, row.split("|")[:5])) for name, row in rows}
    anchors = {member.name: member.anchors for member in load_suite("core16").members}
    assert anchors == {name: Anchors(row[4], max(row[:4])) for name, row in paper.items()}
