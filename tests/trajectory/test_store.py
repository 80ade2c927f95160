"""The store, with real threads, processes and kills."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import attrs
import pytest

from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory import (
    Added,
    Recorder,
    RewardComponents,
    Store,
    assess_agentic_update,
    attach_rewards,
    find_trajectory,
    from_record,
    read_summaries,
    to_record,
)
from tests.trajectory.samples import CARRIERS, Showcase, plain, played, with_tokens


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db", create=True) as opened:
        yield opened


def claim(store, update, limit=100, **window):
    window = {"environment_version": "env-v1", "policy_version": 3, **window}
    return store.claim(update, limit=limit, **window)


def ids(trajectories):
    return [each.trajectory_id for each in trajectories]


def test_everything_comes_back_as_it_went_in(store):
    given = [
        Showcase(*CARRIERS).sample((1, b"x")),
        with_tokens(),
        played([7]),
        from_record(plain() | {"initial_state": {"b": 1, "a": 2}}),
    ]
    store.add(given)

    assert list(store) == given
    assert [from_record(json.loads(json.dumps(to_record(each)))) for each in store] == given
    first = store[given[0].trajectory_id]
    assert repr(first.transitions.column("observation")[2:]) == repr(tuple(CARRIERS[3:]))
    assert list(first.transitions[0].observation) == ["$type", "a", "b"]  # as the Policy saw it
    assert list(store[given[3].trajectory_id].initial_state) == ["b", "a"]
    resorted = json.loads(json.dumps(to_record(first), sort_keys=True))
    assert assess_agentic_update(resorted, first.environment_version, 0)["eligible"]


def test_the_same_record_is_kept_once_and_a_different_one_is_refused(store):
    assert store.add([plain(), plain()]) == Added(added=1, duplicates=1)
    with pytest.raises(InputError, match="a different trajectory has the id 't'"):
        store.add([plain("new"), plain(task_id="other")])

    assert ids(store) == ["t"]


def test_consumption_survives_adding_in_any_order(store):
    store.add([plain("a"), plain("b")])
    claim(store, "u1", limit=1)

    assert store.add([plain("a"), plain("b", consumed_by="elsewhere")]) == Added(0, 1, 1)
    assert claim(store, "u2").trajectories == ()
    with pytest.raises(InputError, match="consumed by 'u1', not by 'u9'"):
        store.add([plain("a", consumed_by="u9")])


def test_late_rewards_replace_the_pending_record(store):
    pending = plain(reward_status="pending")
    rewarded = attach_rewards(pending, [RewardComponents(1, 0, 0, 0)] * 2, verifier_version="v")
    store.add([pending])

    assert claim(store, "u").passed_over == {"reward_not_ready": 1}
    assert store.add([rewarded, pending]) == Added(updated=1, duplicates=1)
    batch = claim(store, "u")
    assert batch.trajectories == (attrs.evolve(rewarded, consumed_by="u"),)
    assert (batch.passed_over, len(store)) == ({}, 1)


def test_a_claim_takes_the_oldest_policy_first_and_accounts_for_the_rest(store):
    edited = to_record(played()) | {"environment_version": "env-v1"}
    store.add(plain(f"v{version}", policy_version=version) for version in (3, 4, 0, 2, 1))
    store.add([edited, plain("x", environment_version="v2"), plain("y", transitions=[])])
    batch = claim(store, "u", limit=2, max_policy_lag=2)

    assert (ids(batch.trajectories), batch.remaining) == (["v1", "v2"], 1)
    assert batch.passed_over == {
        "future_policy": 1,
        "stale_policy": 1,
        "invalid_action_evidence": 1,
        "environment_version_mismatch": 1,
        "missing_terminal_evidence": 1,
    }
    assert claim(store, "next", max_policy_lag=2).passed_over["already_consumed"] == 2


def test_an_update_gets_its_batch_again_whatever_has_changed(store):
    store.add(map(plain, "abc"))
    first = claim(store, "u", limit=2)
    store.add([plain("d")])
    again = claim(store, "u", policy_version=9)

    assert (first.resumed, again.resumed) == (False, True)
    assert again.trajectories == first.trajectories
    assert ids(claim(store, "next").trajectories) == ["c", "d"]


def test_threads_that_share_a_store_consume_each_record_once(store):
    store.add(plain(f"t{number}") for number in range(200))
    with ThreadPoolExecutor(4) as pool:
        claims = list(pool.map(lambda number: claim(store, f"u{number}", limit=5), range(50)))

    taken = [name for each in claims for name in ids(each.trajectories)]
    assert sorted(taken) == sorted(ids(store))


WORKER = """
import itertools, json, sys
from evopolicygym.trajectory import Store

path, name, rounds, record = sys.argv[1], sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4])
print(flush=True)
sys.stdin.readline()
with Store(path, create=True) as store:
    for number in range(rounds):
        update = f"{name}-{number}"
        store.add({**record, "trajectory_id": f"{update}-{i}"} for i in range(10))
        claim = store.claim(update, environment_version="env-v1", policy_version=3, limit=10)
        print(json.dumps([update, [each.trajectory_id for each in claim.trajectories]]), flush=True)
"""


def start_workers(path, count, rounds):
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", WORKER, path, f"w{n}", str(rounds), json.dumps(plain())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for n in range(count)
    ]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:  # together, so that they also race to create the store
        print(file=worker.stdin, flush=True)
    return workers


def batches_of(worker):
    with worker:
        return [json.loads(line) for line in worker.stdout if line.endswith("\n")]


def test_eight_processes_consume_each_record_once(tmp_path):
    workers = start_workers(tmp_path / "s.db", 8, 15)
    taken = [name for worker in workers for _, names in batches_of(worker) for name in names]

    assert [worker.returncode for worker in workers] == [0] * 8
    assert len(taken) == len(set(taken)) == 8 * 15 * 10


def test_killed_workers_resume_with_nothing_lost_or_used_twice(tmp_path):
    path, chance, reported = tmp_path / "s.db", random.Random(0), {}
    for _ in range(6):
        workers = start_workers(path, 2, 10**6)
        for worker in workers:
            # Past the updates that it merely resumes, so that the kill meets real work.
            for line in worker.stdout:
                update, names = json.loads(line)
                is_new = update not in reported
                assert reported.setdefault(update, names) == names
                if is_new:
                    break
            time.sleep(chance.uniform(0, 0.02))
            worker.kill()
        for update, names in (batch for worker in workers for batch in batches_of(worker)):
            assert reported.setdefault(update, names) == names

    with Store(path) as store:
        assert len(store) == len(ids(store)) and len(store) % 10 == 0
        for update, names in reported.items():
            assert ids(claim(store, update).trajectories) == names
        updates = {each.consumed_by for each in store.summaries()} - {None} | {"rest"}
        taken = [name for u in updates for name in ids(claim(store, u, limit=10**6).trajectories)]
        assert sorted(taken) == sorted(ids(store))
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def tamper(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_a_newer_store_is_refused(store):
    tamper(store.path, "PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"format version 99.*upgrade"):
        Store(store.path, create=True)


def test_other_files_are_left_alone(tmp_path):
    text, database = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("precious\n" * 50)
    tamper(database, "CREATE TABLE theirs (x)")
    (tmp_path / "one").write_text("x")
    for path in (text, database, tmp_path / "one"):
        before = path.read_bytes()
        with pytest.raises(InputError, match="not a trajectory store"):
            Store(path, create=True)
        assert path.read_bytes() == before
    with pytest.raises(InputError, match="there is no store"):
        Store(tmp_path / "missing.db")


def test_damaged_steps_are_noticed_and_summaries_do_not_read_them(store):
    store.add([plain()])
    tamper(store.path, "UPDATE bodies SET body = CAST(replace(body, 'submit', 'sUbmit') AS BLOB)")

    (summary,) = read_summaries(store.path)
    assert (summary.steps, summary.termination_reason) == (2, "success")
    assert summary.total_reward == pytest.approx(1.1)
    with pytest.raises(StoreError, match="t is damaged"):
        find_trajectory(store.path, "t")


def test_nesting_is_limited(store):
    deep = json.loads("[" * 101 + "]" * 101)
    store.add([plain("fits", extra=deep[0])])
    with pytest.raises(InputError, match="nested more than 100 deep"):
        store.add([plain(extra=deep)])


def test_a_recorder_keeps_late_scores_and_resumes(store, tmp_path):
    folder = tmp_path / "program"
    folder.mkdir()
    (folder / "policy.py").write_text(
        "class Policy:\n    def act(self, o): return 0\ndef make_policy(c): return Policy()\n"
    )
    program, benchmark = Program.from_directory(folder), Showcase(0, 1, 2)

    def record(episodes, recorder):
        callbacks = {"on_record": recorder.on_record, "on_summary": recorder.on_summary}
        return evaluate(program, benchmark, config=EvaluationConfig(episodes=episodes), **callbacks)

    with pytest.raises(KeyboardInterrupt), Recorder(store, benchmark, evaluation_id="e") as cut:
        record(2, cut)
        raise KeyboardInterrupt
    assert [each.score for each in store.summaries()] == [None, None]
    with Recorder(store, benchmark, evaluation_id="e", resume=True) as resumed:
        resumed.finish(record(3, resumed))

    assert [each.episode.environment_seed % 10 for each in store] == [1, 2, 3]
    assert {(s.score, s.benchmark.score_direction) for s in store.summaries()} == {(2, "minimize")}
    assert (
        len(
            claim(
                store, "u", **{"environment_version": cut.environment_version, "policy_version": 0}
            ).trajectories
        )
        == 3
    )
