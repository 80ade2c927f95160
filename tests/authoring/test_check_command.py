import json
import subprocess
import sys


def check(*arguments):
    command = [sys.executable, "-m", "evopolicygym", "check", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_pass_names_what_was_not_checked():
    done = check("tests.authoring.corridor:Corridor", "--param", "length=3")

    assert done.returncode == 0
    assert done.stdout.startswith("tests/Corridor/mean-return-v1 passed.\n\nNot checked:\n")


def test_an_issue_exits_with_1_and_is_complete_in_json():
    done = check("tests.authoring.broken_corridors:WalksThroughTheWall", "--json")
    report = json.loads(done.stdout)
    [issue] = report["issues"]

    assert (done.returncode, report["passed"]) == (1, False)
    assert (issue["code"], issue["step"], issue["found"]) == ("observation.space", 2, "-1")
    assert issue["fixture"]["actions"] == [0, 0]


def test_a_parameter_that_was_passed_must_be_published():
    done = check("tests.authoring.broken_corridors:IgnoresTheFloor", "--param", "floor=ice")

    assert done.returncode == 1
    assert "IgnoresTheFloor(floor='ice') publishes floor='stone'" in done.stdout


def test_running_out_of_time_is_no_pass():
    done = check("tests.authoring.corridor:Corridor", "--seconds", "1e-9", "--json")
    report = json.loads(done.stdout)

    assert done.returncode == 1
    assert (report["passed"], report["inconclusive"], report["issues"]) == (False, True, [])


def test_bad_usage_exits_with_2():
    done = check("tests.authoring.corridor:Corridor", "--seconds", "-1")

    assert (done.returncode, done.stdout) == (2, "")
    assert "seconds must be above 0" in done.stderr
    assert "Traceback" not in done.stderr
