"""What the released version stored opens whole, and its commands' `--json` keeps its keys.

`make.py` says how `data/` was made. `printed.json` has what each command printed then.
"""

import json
import shutil
import tarfile
from hashlib import sha256
from pathlib import Path

import pyarrow.parquet
import pytest
from cartpole import CartPoleBenchmark

from evopolicygym.agents.tuner import TUNER
from evopolicygym.cli import main
from evopolicygym.run import read_run, resume
from evopolicygym.trajectory import Store, read_trajectories, to_record
from tests.released.make import program

DATA = Path(__file__).parent / "data"
PRINTED = json.loads((DATA / "printed.json").read_text())
# How an interval is computed may improve; what it is computed from may not change.
ESTIMATES = {"interval", "low", "high"}


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_keeps(new, old, place="", *, values=True):
    """`new` has all that `old` has, with the same types. It may have more keys."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), place
        for key in old.keys() - ESTIMATES:
            assert_keeps(new[key], old[key], f"{place}/{key}", values=values)
    elif isinstance(old, list):
        assert len(new) == len(old) if values else bool(new) >= bool(old), place
        for index, pair in enumerate(zip(new, old, strict=False)):
            assert_keeps(*pair, f"{place}/{index}", values=values)
    else:
        assert type(new) is type(old), place
        assert new == old or not values, place


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ("run", "killed-run"):
        with tarfile.open(f"{name}.tar.gz") as archive:
            archive.extractall(filter="tar")


@pytest.fixture
def command(capfd):
    def command(words):
        assert main([*words.split(), "--json"]) == 0
        return lines(capfd.readouterr().out)

    return command


@pytest.mark.parametrize("source", ["store.db", "export.jsonl"])
def test_every_field_of_every_trajectory_is_read(source):
    expected = lines((DATA / "export.jsonl").read_text())
    assert len(expected) == 12
    assert {each.get("failure") for each in expected} == {None, "exception", "invalid_action"}
    assert_keeps([to_record(each) for each in read_trajectories(source)], expected)


@pytest.mark.parametrize("source", ["store.db", "export.jsonl"])
@pytest.mark.parametrize(
    "name",
    ["trajectories list", "trajectories returns", "trajectories replay", "admit", "report store"],
)
def test_trajectories_are_listed_replayed_and_reported_as_then(command, source, name):
    found = command(PRINTED[name]["command"].replace("store.db", source))
    assert_keeps(found, lines(PRINTED[name]["stdout"]))


@pytest.mark.parametrize("imported", [False, True])
def test_a_claim_is_remembered_and_the_next_gets_only_the_rest(command, imported):
    if imported:
        Path("store.db").unlink()
        command("trajectories import export.jsonl store.db")
    first = lines(PRINTED["claim"]["stdout"])
    assert_keeps(command(PRINTED["claim"]["command"]), first)
    version = first[0]["environment_version"]
    with Store("store.db") as store:
        rest = store.claim("second", limit=9, environment_version=version, policy_version=3)
    assert len(rest.trajectories) == 3
    assert not {t.trajectory_id for t in rest.trajectories} & {t["trajectory_id"] for t in first}


@pytest.mark.parametrize("name", ["export.jsonl", "export.trl.jsonl", "export.atif.jsonl"])
def test_the_store_is_exported_as_then(command, name):
    command(f"trajectories export store.db new-{name}")
    expected = lines((DATA / name).read_text())
    if "trl" in name:  # a context restart gave a sample two rows then, and it now has the last
        expected = list({row["trajectory_id"]: row for row in expected}.values())
    assert_keeps(lines(Path(f"new-{name}").read_text()), expected)


def test_parquet_keeps_its_columns_and_their_values(command):
    command("trajectories export store.db new.parquet")
    new, old = map(pyarrow.parquet.read_table, ("new.parquet", "export.parquet"))
    assert old.num_rows > 166
    assert new.select(old.column_names).equals(old)
    assert old.schema.metadata.keys() <= new.schema.metadata.keys()


def test_an_atif_export_is_read_with_its_steps():
    def played(source):
        return [
            (each.trajectory_id, each.transitions.column("action"), list(each.transitions.rewards))
            for each in read_trajectories(source)
        ]

    assert played("export.atif.jsonl") == played("store.db")


def test_a_finished_run_is_shown_and_reported_as_then(command, tmp_path):
    then = PRINTED["run"]["stdout"].replace("/tmp/released/project", str(tmp_path))
    assert_keeps(command("run --resume run"), lines(then))
    assert_keeps(command("report run -o run.html"), lines(PRINTED["report run"]["stdout"]))


def test_a_finished_run_has_its_programs_artifacts_and_events():
    record = read_run("run")
    result = record.result()
    assert (record.config.seed, record.benchmark.id) == (7, CartPoleBenchmark().spec.id)
    assert len(result.submissions) == 2
    for each in result.submissions:
        written = json.loads(
            Path("run/submissions", each.submission_id, "feedback.json").read_text()
        )
        assert each.program.digest == written["program_digest"]
        assert (each.feedback.score, each.feedback.content) == (
            written["score"],
            written["content"],
        )
        assert [sha256(artifact.content).hexdigest() for artifact in each.feedback.artifacts] == [
            artifact["sha256"] for artifact in written["artifacts"]
        ]
    assert [(event.name, dict(event.fields)) for event in record.events()] == [
        (line["event"], line["fields"]) for line in lines(Path("run/events.jsonl").read_text())
    ]


def test_a_killed_run_resumes_and_ends_as_the_one_that_was_not_killed():
    assert len(read_run("killed-run").submissions) == 1
    resumed, whole = resume("killed-run", CartPoleBenchmark(), agent=TUNER), read_run("run")
    assert (resumed.terminal_reason, resumed.episodes_used) == ("finished", 10)
    assert [each.score for each in resumed.submissions] == [s.score for s in whole.submissions]
    assert resumed.assessment.score == whole.assessment.score


@pytest.mark.parametrize(
    "name",
    [
        "evaluate",
        "evaluate exception",
        "evaluate invalid_action",
        "compare",
        "check",
        "list",
        "import",
        "stage",
        "export.jsonl",
    ],
)
def test_json_keeps_its_keys(command, name):
    program("crashes", [0, 1])
    program("refused", [1, 7])
    shutil.copy("store.db", "copy.db")
    found = command(PRINTED[name]["command"])
    assert_keeps(found, lines(PRINTED[name]["stdout"]), values=False)
