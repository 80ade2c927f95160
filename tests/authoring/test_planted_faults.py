"""Each planted fault is reported under its code, and under no other."""

import ast
import importlib.util
import re
import sys
from pathlib import Path

import attrs
import pytest

from evopolicygym.authoring import check_benchmark
from evopolicygym.authoring._conformance import checker
from evopolicygym.errors import BenchmarkError
from tests.authoring import broken_corridors
from tests.authoring.corridor import FIXTURES

HERE = Path(__file__).parent


def planted(path):
    """The code of each class that has one, read without importing what is not generated yet."""
    return {
        node.name: node.body[0].value.value
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef) and ast.unparse(node.body[0]).startswith("code = ")
    }


BY_HAND = planted(HERE / "broken_corridors.py")
FROM_A_FILE = planted(HERE / "vault" / "broken_vault.py")


def check(benchmark, fixtures=FIXTURES):
    return check_benchmark(benchmark, fixtures=fixtures, seconds=60)


def codes(report):
    return {issue.code for issue in report.issues}


@pytest.mark.parametrize(("name", "code"), BY_HAND.items())
def test_a_fault_in_a_hand_written_benchmark(name, code):
    assert codes(check(getattr(broken_corridors, name)())) == {code}


@pytest.mark.parametrize(("name", "code"), FROM_A_FILE.items())
def test_a_fault_in_a_benchmark_from_a_file(broken_vault, name, code):
    assert codes(check(getattr(broken_vault, name)(), None)) == {code}


def test_every_documented_code_has_a_planted_fault():
    manual = (HERE.parents[1] / "docs" / "conformance.md").read_text()
    documented = set(re.findall(r"^\| `(\w+\.\w+)` \|", manual, re.MULTILINE))
    in_tests_of_tasks = {"tasks.invalid", "observation.answer_leak"}
    in_tests_of_the_bridge = {"action.mask", "environment.drawing"}
    assert documented - in_tests_of_tasks - in_tests_of_the_bridge == {
        *BY_HAND.values(),
        *FROM_A_FILE.values(),
        "benchmark.hang",
    }


def test_a_hang_is_stopped_and_its_line_is_shown(monkeypatch):
    monkeypatch.setattr(checker, "_HUNG_SECONDS", 0)
    [issue] = check_benchmark(broken_corridors.HangsOnALevel(), seconds=1).issues

    assert issue.code == "benchmark.hang"
    assert issue.message.startswith("HangsOnALevel.environment.reset() was still running")
    assert issue.traceback.count("File ") == 1


def test_an_issue_has_the_authors_traceback_and_the_shortest_fixture():
    report = check(broken_corridors.CrashesAtTheWall())
    [issue] = report.issues

    assert (issue.step, issue.fixture.actions) == (2, (0, 0))
    assert "self.walls[0]" in issue.traceback
    assert issue.traceback.count("File ") == 1
    with pytest.raises(BenchmarkError, match=r'(?s)environment\.replay.*"actions": \[0, 0\]'):
        report.raise_for_errors()


@pytest.mark.parametrize(
    "name", ["WalksThroughTheWall", "UnseededLate", "NeverTruncates", "ClipsUnderASchema"]
)
def test_an_issues_fixture_shows_the_fault_again(name):
    benchmark = getattr(broken_corridors, name)()
    [issue] = check(benchmark).issues
    [again] = check_benchmark(benchmark, fixtures=[issue.fixture], seconds=1e-9).issues

    assert (again.code, again.step) == (issue.code, issue.step)
    assert again.message.startswith("fixtures[0]: ")


def test_an_issue_says_what_was_expected_and_found(broken_vault):
    [issue] = check(broken_vault.DialOffTheScale(), None).issues

    assert (issue.expected, issue.found) == ("an integer from 0 to 8", "9")
    assert issue.fixture.actions == ({"kind": "turn", "to": 8},)
    assert "in observe" in issue.traceback


def test_a_module_that_was_loaded_from_its_file_is_checked_in_another_process(
    tmp_path, monkeypatch
):
    source = tmp_path / "loose.py"
    source.write_text(
        "from tests.authoring.broken_corridors import PlansWithHash\n"
        "class Loose(PlansWithHash): pass\n"
    )
    spec = importlib.util.spec_from_file_location("not_on_the_path", source)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)

    assert codes(check(module.Loose())) == {"planning.process_dependent"}


def test_a_parameter_whose_keyword_is_not_its_name_is_tried(vault):
    class Renamed(vault.VaultBenchmark):
        contract = attrs.evolve(vault.VaultBenchmark.contract, keywords={"size": "dial_size"})

        def __init__(self, dial_size=5):
            super().__init__()

    assert codes(check(Renamed(), None)) == {"parameters.mismatch"}
