"""`evopolicygym trajectories`, as a user runs it."""

import json
import math
import subprocess
import sys
from typing import get_args

import attrs
import minari
import pytest

from evopolicygym._records.commands_generated import trajectories as printed
from evopolicygym.trajectory import (
    Reason,
    TrajectorySummary,
    read_summaries,
    read_trajectories,
    to_record,
)
from tests.schema_validation import validate
from tests.trajectory.samples import (
    VERSION,
    command,
    plain,
    played,
    read_lines,
    write_lines,
)

COMMANDS = "commands/trajectories.schema.json"
SCHEMAS = {
    "list": f"{COMMANDS}#/$defs/TrajectorySummary",
    "import": f"{COMMANDS}#/$defs/Added",
    "export": f"{COMMANDS}#/$defs/Exported",
    "returns": f"{COMMANDS}#/$defs/Returns",
    "admit": f"{COMMANDS}#/$defs/Admission",
    "claim": "records/trajectory.schema.json",
    "replay": f"{COMMANDS}#/$defs/Replayed",
    "stage": f"{COMMANDS}#/$defs/Stage",
}
FLAKY = """\
class Policy:
    def __init__(self, seed):
        self.seed = seed
    def act(self, observation):
        if observation == "ready":
            return "lookup"
        return "submit:4" if self.seed % 2 else {}["no such key"]
def make_policy(context):
    return Policy(context.policy_seed)
"""


def trajectories(*words, **options):
    return command("trajectories", *words, **options)


def lines(name, *words, **options):
    """What a command prints with --json, checked against its schema."""
    output = trajectories(name, *words, "--json", **options).stdout
    documents = list(map(json.loads, output.splitlines()))
    for document in documents:
        validate(document, SCHEMAS[name])
        validate(document, COMMANDS)
    return documents


def window(version="env-v1", policy=3):
    return "--environment-version", version, "--policy-version", policy


def test_an_evaluation_is_recorded_claimed_and_replayed(tmp_path):
    program, store = tmp_path / "program", tmp_path / "s.db"
    program.mkdir()
    (program / "policy.py").write_text(FLAKY)
    words = ("evaluate", "lookup_submit", program, "--episodes", 8, "--record", store, "--json")
    result = json.loads(command(*words).stdout)
    summaries = lines("list", store)
    good = [each["trajectory_id"] for each in summaries if not each["failure"]]

    assert 0 < len(good) < 8
    assert [each["failure_detail"] for each in summaries] == [
        each["detail"] for each in result["episodes"]
    ]
    assert [each["total_reward"] for each in summaries] == [e["reward"] for e in result["episodes"]]
    assert sum(each["score"] for each in summaries) / 8 == result["score"] == len(good) / 8
    assert summaries[0]["benchmark"]["primary_metric"] == "success_rate"
    assert [each["trajectory_id"] for each in lines("returns", store) if each["returns"]] == good
    assert [each["matches"] for each in lines("replay", store)] == [True] * 8

    claim = ("claim", store, "--update-id", "u", "--limit", 8, *window(VERSION, 0))
    held_out = trajectories(*claim, "--json")
    assert not held_out.stdout and f"{len(good)} split_mismatch" in held_out.stderr
    claim += ("--split", "validation")
    first, again = trajectories(*claim, "--json"), lines(*claim)
    assert [each["trajectory_id"] for each in again] == good
    assert list(map(json.loads, first.stdout.splitlines())) == again
    assert f"({8 - len(good)} reward_not_ready)" in first.stderr
    assert {each["reason"] for each in lines("admit", store, *window(VERSION, 0))} == {
        "already_consumed",
        "reward_not_ready",
    }

    out = tmp_path / "out.jsonl"
    assert lines("export", store, out) == [{"format": "jsonl", "written": 8, "skipped": {}}]
    for record in read_lines(out):
        validate(record, SCHEMAS["claim"])
    assert lines("import", out, store) == [{"added": 0, "updated": 0, "duplicates": 8}]


def test_a_plain_reward_counts_as_task_and_minari_reads_the_episodes(tmp_path):
    store = tmp_path / "s.db"
    command("evaluate", "cartpole", "--episodes", 2, "--record", store, "--policy-version", 7)
    trajectories("export", store, tmp_path / "out.minari")
    first = next(read_trajectories(store))
    dataset = minari.MinariDataset(tmp_path / "out.minari" / "data")

    assert first.policy_version == 7
    parts = to_record(first)["transitions"][0]["reward_components"]
    assert parts == {"task": 1, "process": 0, "safety": 0, "cost": 0}
    assert dataset.total_steps == sum(each.steps for each in read_summaries(store))
    assert dataset[0].observations.tolist() == [
        first.initial_state,
        *first.transitions.column("observation"),
    ]
    assert dataset.action_space.n == 2


def test_a_file_is_judged_line_by_line(tmp_path):
    unsound = plain("nan")
    unsound["transitions"][0]["reward_components"]["task"] = math.nan
    source = write_lines(tmp_path / "in.jsonl", [plain(), plain("old", policy_version=1), unsound])

    assert lines("admit", source, *window(), "--max-policy-lag", 1) == [
        {"trajectory_id": "t", "eligible": True, "reason": "ok"},
        {"trajectory_id": "old", "eligible": False, "reason": "stale_policy"},
        {"trajectory_id": "nan", "eligible": False, "reason": "invalid_action_evidence"},
    ]
    assert "line 3" in trajectories("import", source, tmp_path / "s.db", status=2).stderr
    assert lines("returns", "/dev/stdin", "--gamma", 0.5, input=json.dumps(plain())) == [
        {
            "trajectory_id": "t",
            "returns": [
                {"step_index": 0, "reward": 0.15, "return": 0.625},
                {"step_index": 1, "reward": 0.95, "return": 0.95},
            ],
        }
    ]


def test_an_export_to_standard_output_can_be_appended(tmp_path):
    write_lines(tmp_path / "all.jsonl", [plain("old")])
    write_lines(tmp_path / "in.jsonl", [plain("new")])
    words = "-m evopolicygym trajectories export in.jsonl /dev/stdout --format jsonl"
    with (tmp_path / "all.jsonl").open("a") as out:
        subprocess.run([sys.executable, *words.split()], stdout=out, cwd=tmp_path, check=True)

    assert read_lines(tmp_path / "all.jsonl") == [plain("old"), plain("new")]


def test_replay_exits_1_and_names_the_step(tmp_path):
    record = plain()
    record["transitions"][1]["reward_components"]["task"] = 9
    source = write_lines(tmp_path / "in.jsonl", [record])
    output = trajectories("replay", source, "--benchmark", "lookup_submit", status=1).stdout

    assert "t  at step 1, reward_components/task was recorded as 9.0 but replays as 1.0" in output
    (line,) = lines("replay", source, "--benchmark", "lookup_submit", status=1)
    assert line["difference"] == {
        "step_index": 1,
        "field": "reward_components/task",
        "recorded": 9,
        "replayed": 1,
    }


HANGING = """
import time
from evopolicygym.catalog import find_benchmark

class Hanging(find_benchmark("lookup_submit")):
    def make_environment(self, episode):
        time.sleep(3600)
"""


def test_replay_and_stage_stop_a_hang_at_the_environment_timeout(tmp_path, monkeypatch):
    (tmp_path / "hanging.py").write_text(HANGING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    source = write_lines(tmp_path / "in.jsonl", [plain()])
    options = ("--benchmark", "hanging:Hanging", "--environment-timeout", 0.1)

    for words in (("replay", source), ("stage", "--baseline", source, "--candidate", source)):
        assert "hung in make_environment()" in trajectories(*words, *options, status=1).stderr


def test_stage_takes_figures_or_measures_them(tmp_path):
    figures = ["--sft-tool-contract-pass-rate", 0.9, "--novel-success-gain", 0.08]
    figures += ["--safety-regression", 0, "--reward-replayable", "false"]
    assert lines("stage", *figures) == [{"decision": "blocked", "reason": "reward_not_replayable"}]

    before, after = (
        write_lines(
            tmp_path / f"{len(a)}.jsonl",
            [to_record(played(a, seed=n, split="test")) for n in range(12)],
        )
        for a in (["lookup"], ["lookup", "submit:4"])
    )
    (verdict,) = lines("stage", "--baseline", before, "--candidate", after)
    assert verdict["decision"] == "agentic_rl_candidate"
    assert 0 < verdict["novel_success_gain"]["low"] < verdict["novel_success_gain"]["mean"] == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("returns", "missing.db"), "missing.db"),
        (("returns", "in.jsonl", "--gamma", "nan"), "gamma"),
        (("claim", "in.jsonl", "--update-id", "u", "--limit", 1, *window()), "not a trajectory st"),
        (("stage", "--baseline", "in.jsonl"), "--candidate"),
    ],
)
def test_bad_input_exits_2(tmp_path, words, cause):
    write_lines(tmp_path / "in.jsonl", [plain()])

    assert cause in trajectories(*words, status=2, cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_a_return_that_overflows_is_listed_as_null(tmp_path):
    record = plain()
    for transition in record["transitions"]:
        transition["reward_components"]["task"] = 1e308
    (summary,) = lines("list", write_lines(tmp_path / "in.jsonl", [record]))
    assert summary["total_reward"] is None


def test_the_schema_keeps_up_with_the_library():
    assert tuple(attrs.fields_dict(printed.TrajectorySummary)) == TrajectorySummary._fields
    assert get_args(printed.Reason) == get_args(Reason)
