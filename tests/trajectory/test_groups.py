"""Splits, groups, advantages, rows and a judge's rewards: what a trainer takes from a store."""

import json
import random
import shutil
import sqlite3
import threading
from collections import Counter, defaultdict
from contextlib import closing
from itertools import count
from pathlib import Path

import attrs
import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym.cli import main
from evopolicygym.errors import InputError
from evopolicygym.trajectory import (
    Added,
    Judgement,
    Store,
    compute_action_returns,
    compute_advantages,
    export_trajectories,
    from_record,
    measure_stage,
    replay,
    rollout_actions,
    seal,
    to_record,
    training_rows,
)
from tests.trajectory.samples import (
    SOLVE,
    VERSION,
    Showcase,
    plain,
    played,
    read_lines,
    with_tokens,
    write_lines,
)

NUMBERS = count()
WINDOW = "--environment-version env-v1 --policy-version 3"


def sample(task, reward=0.0, **changes):
    """One step that earns `reward`."""
    step = {"action": 0, "observation": 0, "action_mask": 1, "terminated": True, "truncated": False}
    step["reward_components"] = {"task": reward, "process": 0, "safety": 0, "cost": 0}
    return from_record(plain(f"s{next(NUMBERS)}", task_id=task, transitions=[step], **changes))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Store("s.db", create=True) as opened:
        yield opened


@pytest.fixture
def cli(capfd):
    def cli(words, status=0):
        assert main(["trajectories", *words.split()]) == status
        return capfd.readouterr()

    return cli


def claim(store, update, limit=100, **options):
    options = {"environment_version": "env-v1", "policy_version": 3, **options}
    return store.claim(update, limit=limit, **options)


def tasks(batch):
    return "".join(each.task_id for each in batch.trajectories)


def rewards(group):
    return [each.transitions.rewards[0] for each in group]


def test_a_claim_takes_the_train_split_and_records_with_none(store):
    splits = {"a": "test", "b": "train", "c": "validation", "d": None}
    store.add(sample(task, split=split) for task, split in splits.items())

    batch = claim(store, "u1")
    assert (tasks(batch), batch.passed_over, batch.remaining) == ("bd", {"split_mismatch": 2}, 0)
    store.add([sample("e")])
    assert tasks(claim(store, "u2", split="validation")) == "c"
    assert tasks(claim(store, "u3", split="all")) == "ae"


def test_groups_are_whole_and_adjacent_and_the_rest_waits(store):
    store.add(map(sample, "abcabcabcab"))
    store.add(sample("c", policy_version=2) for _ in range(3))

    batch = claim(store, "u1", limit=11, group_size=4, max_policy_lag=1)
    assert (tasks(batch), batch.passed_over) == ("aaaabbbb", {"incomplete_group": 6})
    assert [len(group) for group in batch.groups] == [4, 4]
    assert claim(store, "u1").trajectories == batch.trajectories
    store.add([sample("c"), sample("c", policy_version=2)])
    later = claim(store, "u2", group_size=4, max_policy_lag=1)
    assert [each.policy_version for each in later.trajectories] == [2] * 4 + [3] * 4


def test_a_resumed_batch_is_never_passed_off_as_groups(store):
    store.add(map(sample, "abababc"))
    assert tasks(claim(store, "even", limit=4)) == "abab"
    assert tasks(claim(store, "even", group_size=2)) == "aabb"
    claim(store, "odd")
    with pytest.raises(InputError, match="'odd' has a batch already, which is not whole groups"):
        claim(store, "odd", group_size=2)


def test_equal_groups_are_passed_over_until_a_sample_differs(store):
    store.add(sample("a", 1.0, score=score) for score in (0.0, 1.0))
    store.add(sample("b", reward, score=1.0) for reward in (0.1 + 0.2, 0.3, 0.3))

    nothing = claim(store, "u1", group_size=2, skip_equal=True)
    assert nothing.passed_over == {"equal_rewards": 4, "incomplete_group": 1}
    assert tasks(claim(store, "u1", group_size=2, skip_equal=True, reward="score")) == "aa"
    store.add([sample("b", 5.0)])
    batch = claim(store, "u2", group_size=2, skip_equal=True)
    assert [rewards(group) for group in batch.groups] == [[0.1 + 0.2, 5.0]]
    assert (batch.remaining, batch.passed_over["equal_rewards"]) == (0, 2)


def test_a_claim_waits_for_a_full_batch_or_takes_nothing(store):
    store.add(map(sample, "aab"))
    assert claim(store, "u", limit=4, group_size=2, wait=0.01).remaining == 2
    assert claim(store, "u", limit=4, wait=0).trajectories == ()

    producer = threading.Timer(0.05, store.add, [[sample("b")]])
    producer.start()
    assert tasks(claim(store, "u", limit=5, group_size=2, wait=float("inf"))) == "aabb"
    producer.join()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_size": 0}, "group size must be a positive"),
        ({"group_size": 101}, "holds no group of 101"),
        ({"skip_equal": True}, "needs a group size"),
        ({"wait": float("nan")}, "number of seconds"),
        ({"reward": "Score"}, "'return' or 'score'"),
        ({"split": None}, "must be a name"),
    ],
)
def test_a_senseless_claim_is_refused(store, options, message):
    with pytest.raises(InputError, match=message):
        claim(store, "u", **options)


def test_a_damaged_sample_leaves_its_group_incomplete(store):
    store.add(map(sample, "aabb"))
    with closing(sqlite3.connect("s.db")) as connection, connection:
        connection.execute("UPDATE bodies SET body = x'00' WHERE position = 2")

    batch = claim(store, "u", limit=2, group_size=2, wait=0)
    assert tasks(batch) == "bb"
    assert batch.passed_over == {"incomplete_group": 1, "invalid_action_evidence": 1}


@pytest.mark.parametrize("seed", range(8))
def test_the_running_accounts_agree_with_a_scan(store, seed):
    chance = random.Random(seed)
    for update in range(25):
        new = [
            sample(
                chance.choice("abc"),
                chance.choice([0.0, 0.0, 0.0, 1.0]),
                score=chance.choice([None, 0.0, 0.0, 1.0]),
                split=chance.choice([None, "train", "train", "test"]),
                policy_version=chance.choice([2, 3, 3]),
            )
            for _ in range(chance.randrange(12))
        ]
        store.add(new, pending=chance.random() < 0.2)
        unjudged = [
            each.trajectory_id for each in store if not (each.consumed_by or each.judgement)
        ]
        store.judge("j", {name: chance.choice([0, 1]) for name in unjudged[:2]})
        store.set_scores((name, 1.0) for name in unjudged[-1:])
        size, kind = chance.randint(1, 4), chance.choice(["return", "score"])
        skip = size > 1 and chance.random() < 0.6
        limit = chance.randint(size, 8)
        options = {"group_size": size, "skip_equal": skip, "reward": kind, "max_policy_lag": 1}
        batch = claim(store, f"u{update}", limit, **options)

        def vary(samples, kind=kind):
            values = rewards(samples) if kind == "return" else [each.score for each in samples]
            return len(set(values) - {None}) > 1

        pools, expected = defaultdict(list), Counter()
        for each in store:
            if each.consumed_by:
                expected["already_consumed"] += each.consumed_by != batch.update_id
            elif each.reward_status == "pending":
                expected["reward_not_ready"] += 1
            elif each.split == "test":
                expected["split_mismatch"] += 1
            else:
                pools[each.task_id, each.policy_version].append(each)
        for pool in pools.values():
            expected["incomplete_group"] += len(pool) % size
            expected["ok" if vary(pool) or not skip else "equal_rewards"] += (
                len(pool) // size * size
            )
        assert (batch.remaining, batch.passed_over) == (expected.pop("ok", 0), +expected)
        assert len(batch.trajectories) == limit - limit % size or not batch.remaining
        if batch.trajectories:
            assert claim(store, batch.update_id).trajectories == batch.trajectories
        for group in batch.groups:
            assert len({(each.task_id, each.policy_version) for each in group}) == 1
            assert len(group) == size and (vary(group) or not skip)


def test_a_claims_work_does_not_grow_with_what_it_passes_over(store):
    def instructions(update, clutter):
        for number in range(clutter):
            name = f"{update}{number}"
            yield sample(f"incomplete-{name}", 1.0)
            yield from (sample(f"equal-{name}") for _ in range(2))
            yield from (sample(f"held-out-{name}", reward, split="test") for reward in (0, 1))
        yield from (sample(update, reward) for reward in (0, 1))

    work = Counter()
    for update, clutter in (("few", 2), ("many", 400)):
        store.add(instructions(update, clutter))
        connection = store._database._connection
        connection.set_progress_handler(lambda update=update: work.update([update]), 1)
        assert tasks(claim(store, update, group_size=2, skip_equal=True)) == update * 2
        connection.set_progress_handler(None, 1)
    assert work["many"] < 1.2 * work["few"]


def test_a_released_store_is_claimed_in_groups_and_by_split(tmp_path):
    released = Path(__file__).parents[1] / "released/data/store.db"
    shutil.copyfile(released, tmp_path / "old.db")
    with Store(tmp_path / "old.db") as old, Store(tmp_path / "new.db", create=True) as new:
        new.add(old)
        options = {"environment_version": {each.environment_version for each in old}}
        for update, more in enumerate([{"group_size": 2, "skip_equal": True}, {}]):
            first, second = (
                claim(each, str(update), max_policy_lag=3, **options, **more) for each in (old, new)
            )
            assert first == second and first.trajectories


# What the lines of TRL 1.21's GRPOTrainer give for these rewards, in groups of three.
TRL_REWARDS = [1.0, 0.0, 0.25, 2.0, 2.0, 2.0, -1.0, None, 3.0]
TRL_ADVANTAGES = {
    "group": [1.1206816, -0.8004868, -0.3201947, 0.0, 0.0, 0.0, -0.7070818, 0.0, 0.7070818],
    "batch": [0.4388314, -0.313451, -0.1253804, 0.0, 0.0, 0.0, -1.5045648, 0.0, 1.5045648],
    "none": [0.5833334, -0.4166667, -0.1666667, 0.0, 0.0, 0.0, -2.0, 0.0, 2.0],
}


@pytest.mark.parametrize("scale", TRL_ADVANTAGES)
def test_advantages_are_trls(scale):
    batch = [sample("abc"[index // 3], score=each) for index, each in enumerate(TRL_REWARDS)]
    found = compute_advantages(batch, group_size=3, reward="score", scale=scale)

    assert found == pytest.approx(TRL_ADVANTAGES[scale], abs=1e-6)
    mixed = compute_advantages(batch[::2] + batch[1::2], reward="score", scale=scale)
    assert mixed == pytest.approx(found[::2] + found[1::2])


def test_a_lower_score_that_is_better_has_the_higher_advantage():
    costly = Showcase(1, 2).sample()
    batch = [attrs.evolve(costly, score=score) for score in (1.0, 3.0)]
    assert compute_advantages(batch, reward="score", scale="none") == [1.0, -1.0]


@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        (list(map(sample, "abab")), {"group_size": 2}, "differ in their task"),
        (list(map(sample, "aaa")), {"group_size": 2}, "not whole groups of 2"),
        (list(map(sample, "aa")), {"reward": "score"}, "none of the trajectories has a score"),
        ([sample("a", reward_status="pending")], {}, "reward_not_ready"),
        ([sample("a", 1.7e308), sample("a", 1.6e308)], {}, "more than a float"),
    ],
)
def test_advantages_that_would_mislead_are_refused(batch, options, message):
    with pytest.raises(InputError, match=message):
        compute_advantages(batch, **options)


def test_rows_are_one_a_sample_and_equal_the_export(tmp_path):
    batch = [with_tokens(1, 2, 99, 3), with_tokens()]
    restarted, whole = training_rows(batch, reward="score")

    assert (restarted["prompt_ids"], restarted["completion_ids"]) == ([1, 2, 99, 3], [12])
    assert (whole["completion_ids"], whole["env_mask"]) == (
        [10, 11, 3, 4, 5, 12],
        [1, 1, 0, 0, 0, 1],
    )
    assert [(row["omitted_actions"], row["reward"]) for row in (restarted, whole)] == [
        (1, 1),
        (0, 1),
    ]
    for name in ("trl", "verl"):
        export_trajectories(batch, tmp_path / "rows", name, reward="score")
        assert read_lines(tmp_path / "rows") == training_rows(batch, name, reward="score")
    with pytest.raises(InputError, match="no_token_ids"):
        training_rows([played()])
    with pytest.raises(InputError, match="it is of 'test'"):
        training_rows([seal(attrs.evolve(batch[0], split="test"))])


@pytest.mark.parametrize("name", ["trl", "verl", "sft"])
def test_an_export_for_training_leaves_out_other_splits_and_says_so(store, cli, name):
    splits = (None, "train", "test", "validation")
    store.add(seal(attrs.evolve(with_tokens(), split=split)) for split in splits)
    ids = [each.trajectory_id for each in store]

    def exported(options=""):
        said = cli(f"export s.db out.{name}.jsonl {options}")
        return said, [row["trajectory_id"] for row in read_lines(Path(f"out.{name}.jsonl"))]

    said, found = exported()
    assert found == ids[:2] and "2 split_mismatch" in said.out and "--split" in said.err
    assert exported("--split test")[1] == ids[2:3]
    assert exported("--split all")[1] == ids
    assert "4 split_mismatch" in cli(f"export s.db out.{name}.jsonl --split tset", status=2).err
    assert "Wrote 4" in cli("export s.db all.jsonl").out


@pytest.mark.parametrize(
    ("changes", "decision"),
    [
        ({"split": "validation"}, "agentic_rl_candidate"),
        ({"split": "train"}, "continue_sft"),
        ({"split": None}, "continue_sft"),
        ({"split": "validation", "consumed_by": "u1"}, "continue_sft"),
    ],
)
def test_a_gain_on_training_tasks_is_no_new_success(changes, decision):
    benchmark = LookupSubmitBenchmark()
    episodes = benchmark.episodes("train", seed=0, count=12)
    before, after = (
        [
            attrs.evolve(rollout_actions(benchmark, each, actions, policy_version=0), **changes)
            for each in episodes
        ]
        for actions in (["lookup"], SOLVE)
    )
    evidence = measure_stage(before, after)

    assert evidence.recommend()["decision"] == decision
    assert evidence.training_tasks == (12 if decision == "continue_sft" else 0)


def test_a_judges_reward_releases_a_rollout_which_still_replays(store):
    first, second = played(), played()
    store.add([first, second], pending=True)
    assert claim(store, "u", environment_version=VERSION).passed_over == {"reward_not_ready": 2}

    assert store.judge("rubric", {first.trajectory_id: 0.5}) == Added(updated=1)
    (judged,) = claim(store, "u", environment_version=VERSION).trajectories
    assert (judged.judgement, judged.score) == (Judgement("rubric", 0.5), first.score)
    assert compute_action_returns(judged)[0]["return"] == 1.6
    assert judged.episode == first.episode and replay(judged) is None
    assert replay(attrs.evolve(judged, judgement=None)).field == "reward_components/task"
    assert store.judge("rubric", {first.trajectory_id: 0.5}) == Added(duplicates=1)
    assert store.add([first, to_record(judged)]) == Added(duplicates=2)


def test_a_judgement_that_cannot_hold_changes_nothing(store):
    used, judged, free = (sample(task) for task in "abc")
    edited = attrs.evolve(played(), task_id="other")
    store.add([used, judged, free, edited, crashed := sample("d", failure="exception")])
    claim(store, "u", limit=1)
    store.judge("j", {judged.trajectory_id: 1})
    before = list(store)
    for trajectory_id, reward, message in [
        (used.trajectory_id, 1, "consumed by 'u' before it was judged"),
        (judged.trajectory_id, 2, "has 1 from the judge 'j' already"),
        (edited.trajectory_id, 1, "was edited"),
        (crashed.trajectory_id, 1, "reward_not_ready"),
        (judged.trajectory_id, float("nan"), "finite number"),
        ("missing", 1, "no trajectory with the id 'missing'"),
    ]:
        with pytest.raises(InputError, match=message):
            store.judge("j", [(free.trajectory_id, 1), (trajectory_id, reward)])
    assert list(store) == before


def test_the_commands_go_from_rollouts_through_a_judge_to_advantages(store, cli):
    samples = list(map(sample, "abab"))
    write_lines(Path("in.jsonl"), map(to_record, samples))
    cli("import in.jsonl s.db --pending")
    take = (
        f"claim s.db --update-id u --limit 2 --group-size 2 --skip-equal --wait 0 {WINDOW} --json"
    )
    assert "4 reward_not_ready" in cli(take, status=1).err

    given = zip(samples, (1, 0, 1, 3), strict=True)
    lines = [{"trajectory_id": each.trajectory_id, "reward": reward} for each, reward in given]
    write_lines(Path("bad.jsonl"), [lines[0], {**lines[1], "reward": "3"}])
    assert "bad.jsonl, line 2: the reward" in cli("judge s.db bad.jsonl --judge j", status=2).err
    write_lines(Path("rewards.jsonl"), lines)
    assert "Judged 4" in cli("judge s.db rewards.jsonl --judge j").out

    taken = cli(take)
    assert "2 trajectories in groups of 2" in taken.err and "2 equal_rewards" in taken.err
    Path("batch.jsonl").write_text(taken.out)
    printed = cli("advantages batch.jsonl --group-size 2 --scale none --json").out
    assert [json.loads(line)["advantage"] for line in printed.splitlines()] == [-1.5, 1.5]


@pytest.mark.parametrize("split", [None, "test", "all"])
def test_admit_calls_eligible_just_what_a_claim_takes(store, cli, split):
    splits = {"a": "test", "b": "train", "c": "validation", "d": None}
    store.add(sample(task, split=name) for task, name in splits.items())
    first = next(iter(store))
    window = f"--environment-version {first.environment_version} --policy-version 3"
    said = cli(f"admit s.db {window} --json {f'--split {split}' if split else ''}")
    reasons = {
        row["trajectory_id"]: row["reason"] for row in map(json.loads, said.out.splitlines())
    }

    batch = claim(store, "u1", **({"split": split} if split else {}))
    taken = {each.trajectory_id for each in batch.trajectories}
    assert reasons == {name: "ok" if name in taken else "split_mismatch" for name in reasons}
    assert ("--split" in said.err) == (split != "all")


@pytest.mark.parametrize(
    "command", ["advantages s.db", "export s.db o.trl.jsonl", "export s.db o.verl.jsonl"]
)
def test_no_trainer_is_told_to_raise_a_cost(store, cli, command):
    usual = with_tokens()
    total = sum(usual.transitions.rewards)
    minimised = attrs.evolve(usual.benchmark, score_direction="minimize")
    store.add([seal(attrs.evolve(usual, benchmark=minimised, score=total))])
    said = cli(f"{command} --json").out
    [row] = [json.loads(said)] if "advantages" in command else read_lines(Path(command.split()[-1]))
    assert row.get("reward", row.get("reward_score")) == -total != 0
    assert "--reward score" in cli(f"{command} --reward return", status=2).err

    counts_steps = seal(attrs.evolve(usual, benchmark=minimised, score=total + 5))
    assert training_rows([counts_steps])[0]["reward"] == -(total + 5)
    assert training_rows([counts_steps], reward="return")[0]["reward"] == total
