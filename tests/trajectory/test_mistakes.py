"""What users get wrong, and what disks do, costs no data."""

import gzip
import json
import sqlite3
import tracemalloc
from contextlib import closing
from types import SimpleNamespace

import attrs
import pyarrow.parquet
import pytest

from evopolicygym import catalog
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory import (
    RewardComponents,
    Sample,
    Store,
    attach_rewards,
    compute_batch_returns,
    export_trajectories,
    import_trajectories,
    measure_stage,
    read_summaries,
    read_trajectories,
    replay,
    rollout,
    rollout_actions,
    seal,
)
from evopolicygym.trajectory._formats import typed_columns
from tests.trajectory.samples import Showcase, command, plain, played, with_tokens, write_lines

WINDOW = {"environment_version": "env-v1", "policy_version": 3}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "s.db", create=True) as opened:
        opened.add(plain(name) for name in "abcdef")
        yield opened


def damage(store, statement):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute(statement)


def edited(trajectory, **changes):
    first, *others = trajectory.transitions
    return seal(attrs.evolve(trajectory, transitions=[attrs.evolve(first, **changes), *others]))


def test_a_claim_passes_over_damaged_trajectories_and_is_still_full(store):
    damage(store, "UPDATE bodies SET body = x'0011' WHERE position IN (2, 4)")
    claim = store.claim("u", limit=3, **WINDOW)
    assert [each.trajectory_id for each in claim.trajectories] == ["a", "c", "e"]
    assert (claim.passed_over, claim.remaining) == ({"invalid_action_evidence": 2}, 1)
    assert store.claim("u", limit=3, **WINDOW).trajectories == claim.trajectories


def test_a_claim_that_fails_consumes_nothing(store):
    damage(store, "UPDATE bodies SET body = CAST(x'ff' AS TEXT) WHERE position = 2")
    with pytest.raises(StoreError, match=r"s\.db: the store is damaged$"):
        store.claim("u", limit=3, **WINDOW)
    assert not any(each.consumed_by for each in store.summaries())


@pytest.mark.parametrize("change", ["summary = x'c1'", "summary = x'90'", "benchmark = 9"])
def test_a_damaged_summary_is_named(store, change):
    damage(store, f"UPDATE trajectories SET {change} WHERE position = 2")
    with pytest.raises(StoreError, match="the trajectory b is damaged"):
        list(read_summaries(store.path))


def test_late_rewards_change_nothing_else_and_keep_the_seeds(store, tmp_path):
    def rewarded(trajectory):
        return attach_rewards(trajectory, [RewardComponents(1, 0, 0, 0)] * 2, verifier_version="v")

    pending = seal(attrs.evolve(edited(with_tokens(), metrics={"a": 1}), reward_status="pending"))
    store.add([pending])
    for other in (
        edited(pending, token_ids=[7, 8]),
        seal(attrs.evolve(pending, environment_version="other")),
        seal(attrs.evolve(pending, task_id="other")),
    ):
        with pytest.raises(InputError, match="a different trajectory"):
            store.add([rewarded(other)])

    export_trajectories([pending], tmp_path / "for-the-verifier.json")
    (public,) = read_trajectories(tmp_path / "for-the-verifier.json")
    assert store.add([rewarded(public)]).updated == 1
    assert store[pending.trajectory_id] == rewarded(pending)


def test_replay_finds_a_tool_error_that_did_not_happen():
    difference = replay(edited(played(), tool_error="made up"))
    assert (difference.step_index, difference.field) == (0, "tool_error")


@pytest.mark.parametrize("name", ["s.db-wal", "s.db-shm", "s.db-journal"])
def test_no_part_of_a_store_is_replaced(store, name):
    with pytest.raises(InputError, match="a part of one"):
        export_trajectories([plain()], store.path.with_name(name), "jsonl")


def test_an_export_spares_its_source_folder_and_gives_no_nothing_for_something(tmp_path):
    source = write_lines(tmp_path / "a.json", [plain()])
    with pytest.raises(InputError, match="part of the source"):
        export_trajectories(tmp_path, source)
    with pytest.raises(InputError, match="has no trajectories"):
        export_trajectories([], source, "jsonl")
    assert json.loads(source.read_text()) == plain()


def test_a_replaced_export_stays_private(tmp_path):
    out = tmp_path / "seeds.jsonl"
    out.touch(0o600)
    export_trajectories([played()], out)
    assert out.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_exporting_a_stream_takes_flat_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(typed_columns, "_BATCH_BYTES", 2**19)

    def peak(count):
        # The long text is not the last observation, as in a task that ends with "accepted".
        samples = (Showcase("", f"{n}".ljust(100_000), "ok").sample() for n in range(count))
        source = tmp_path / "source.jsonl"
        export_trajectories(samples, source)  # so that making the Benchmarks is not weighed
        stream = (each for each in read_trajectories(source))
        tracemalloc.start()
        try:
            assert export_trajectories(stream, tmp_path / name).written == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # imports
    assert peak(100) < 2 * peak(10)


def test_a_dash_is_standard_input_and_output(tmp_path):
    line = json.dumps(plain()) + "\n"
    options = {"cwd": tmp_path, "input": line}
    done = command("trajectories", "export", "-", "-", "--format", "jsonl", "--json", **options)
    assert (json.loads(done.stdout), json.loads(done.stderr)["written"]) == (plain(), 1)
    assert list(tmp_path.iterdir()) == []
    command("trajectories", "export", "-", "a.parquet", **options)
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").num_rows == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"{}"), "compressed with gzip"),
        (b"PAR1\x15\xff", "it is Parquet"),
        (b'{"trajectory_id": "t", "messages": []}', "a row for a trainer"),
        (json.dumps(plain(note=1)).encode(), "/note: .* go under `extra`"),
        (b'{"a": "cut', r"Unterminated string \(column 7\)"),
    ],
    ids=["gzip", "parquet", "sft", "own-field", "cut"],
)
def test_a_file_of_another_kind_is_named_and_leaves_no_store(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        import_trajectories(tmp_path / "file", tmp_path / "s.db")
    assert not (tmp_path / "s.db").exists()


def test_one_item_is_not_taken_for_many(tmp_path):
    benchmark, episode = Showcase(0, 1), EpisodeSpec(0)
    for call in (
        lambda: rollout_actions(benchmark, episode, "lookup", policy_version=0),
        lambda: rollout(benchmark, episode, lambda _: Sample(0, events="retry"), policy_version=0),
        lambda: export_trajectories(plain(), tmp_path / "out.jsonl"),
        lambda: compute_batch_returns(played()),
    ):
        with pytest.raises(TypeError, match="put a single one in a list"):
            call()


def test_a_claim_needs_an_environment_version(store):
    with pytest.raises(InputError, match="the environment version must be some text"):
        store.claim("u", limit=1, environment_version=None, policy_version=3)


def test_stage_names_the_place_of_a_record_that_it_cannot_replay(tmp_path):
    source = write_lines(tmp_path / "a.jsonl", [plain()])
    with pytest.raises(InputError, match=r"a\.jsonl, line 1: no installed Benchmark"):
        measure_stage(source, source)


class Sized(Showcase):
    contract = SimpleNamespace(keywords={"gridSize": "grid_size"})

    def __init__(self, grid_size=1):
        super().__init__(0, grid_size)
        self.spec = attrs.evolve(self.spec, environment_parameters={"gridSize": grid_size})


def test_replay_rebuilds_a_parameter_whose_name_is_no_keyword(monkeypatch):
    entry = SimpleNamespace(target=f"{__name__}:Sized")
    monkeypatch.setattr(catalog, "installed_benchmarks", lambda: [entry])
    assert replay(Sized(5).sample()) is None


def test_a_store_is_not_made_under_an_exports_name(store, tmp_path):
    with pytest.raises(InputError, match=r"an SQLite file such as new\.db"):
        import_trajectories(store.path, tmp_path / "new.jsonl")
    assert not (tmp_path / "new.jsonl").exists()


def test_stage_notices_percentages_and_an_ending_that_never_occurs(tmp_path):
    figures = "--sft-tool-contract-pass-rate 1 --reward-replayable true --safety-regression 0"
    done = command("trajectories", "stage", *figures.split(), "--novel-success-gain", 3, status=2)
    assert "0.05 for 5%" in done.stderr
    export_trajectories([played()], source := tmp_path / "a.jsonl")
    sources = "--baseline", source, "--candidate", source
    done = command("trajectories", "stage", *sources, "--success-reason", "sucess")
    assert "which are: success." in done.stderr
