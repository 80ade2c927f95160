"""Rollouts gives TRL one row for each prompt, and each sample to one update."""

import itertools
import json

import pytest
from lookup_submit import LookupSubmitBenchmark, LookupSubmitEnvironment

from evopolicygym.errors import EvaluationError, InputError
from evopolicygym.evaluation import resolve_seed
from evopolicygym.trainers import Rollouts
from evopolicygym.trajectory import Store, environment_version, replay
from tests.models.test_sft import Gallery
from tests.tasks.conftest import quiz  # noqa: F401
from tests.trainers.stand_ins import Trainer
from tests.trajectory.samples import Showcase

LOOKUP = LookupSubmitBenchmark(random_value=True)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "s.db", create=True) as store:
        yield store


def careful(messages):
    return "lookup" if messages[-1] == "ready" else messages[-1].replace("value=", "submit:")


def prompts(rollouts, split=None, count=2, samples=2):
    return [row["prompt"] for row in rollouts.rows(split, count=count) for _ in range(samples)]


def test_rows_are_in_the_order_of_the_prompts_and_mask_all_that_was_not_sampled(store):
    rollouts, turns = Rollouts(LOOKUP, store, system_prompt="Go."), itertools.count()
    trainer = Trainer(lambda messages: "submit:1" if next(turns) in (0, 3) else careful(messages))
    batch = rollouts(prompts(rollouts), trainer)

    assert trainer.batches == [4, 2], "each turn is one batch"
    assert rollouts.reward(**batch) == [0, 1, 1, 0]
    kept = [store[name] for name in batch["trajectory_id"]]
    assert kept[0].task_id == kept[1].task_id != kept[2].task_id == kept[3].task_id
    assert all(replay(each) is None for each in kept)
    value = kept[1].episode.scenario
    tokens, mask = batch["completion_ids"][1], batch["env_mask"][1]
    assert bytes(batch["prompt_ids"][1]) == b"system>Go.\0user>ready\0assistant>"
    assert bytes(tokens).decode() == f"lookup\0user>value={value}\0assistant>submit:{value}\0"
    assert bytes(itertools.compress(tokens, mask)).decode() == f"lookup\0submit:{value}\0"
    assert batch["logprobs"][1] == [-0.5 * each for each in mask]


def test_a_step_that_is_taken_again_gets_new_samples_and_no_one_else_gets_any(store):
    used = []
    for step in (0, 1, 1, 0):  # a restart, and then a new run
        rollouts, trainer = Rollouts(LOOKUP, store), Trainer(careful)
        trainer.state.global_step = step
        used.append(rollouts(prompts(rollouts), trainer)["trajectory_id"])
        [(version, update)] = {(store[n].policy_version, store[n].consumed_by) for n in used[-1]}
        assert version == step and update.startswith(f"step-{step}-")
    assert len({*itertools.chain(*used)}) == len(store) == 16
    assert len({each.consumed_by for each in store}) == 4
    window = {"environment_version": environment_version(LOOKUP), "max_policy_lag": 9}
    assert not store.claim("other", policy_version=1, limit=99, **window).trajectories


def test_held_out_tasks_are_played_but_never_trained_on(store):
    rollouts, trainer = Rollouts(LOOKUP, store), Trainer(careful)
    with pytest.raises(InputError, match="only 'train' may be trained on"):
        rollouts(prompts(rollouts, "test"), trainer)
    played = rollouts.play(rollouts.rows("test", count=6), trainer)
    assert trainer.model.training and trainer.batches == [4, 4, 2, 2]
    trainer.model.eval()
    rollouts(prompts(rollouts, "test"), trainer)
    assert [each.score for each in played] == [1] * 6 and len(store) == 10
    assert {(each.split, each.consumed_by) for each in store} == {("test", None)}


def test_rows_show_neither_the_default_seed_nor_a_task_and_work_in_another_object(quiz, store):  # noqa: F811
    benchmark = quiz()()
    rows = Rollouts(benchmark, store).rows()
    assert len(rows) == 20
    assert str(resolve_seed(benchmark, "train")) not in str(rows) and "+" not in str(rows)
    other = Rollouts(benchmark, store, action_format="text")
    assert len({each.task_id for each in other.play(rows, Trainer(lambda _: "?"))}) == 20


def test_a_refused_reply_is_trained_on_and_one_that_was_cut_off_is_closed(quiz, store):  # noqa: F811
    rollouts = Rollouts(quiz(retries={"limit": 1, "penalty": 0.5})(), store, action_format="text")

    def reply(messages):
        value = eval(messages[1])
        answer = json.dumps({"name": "answer", "arguments": {"value": value}})
        return answer if "refused" in messages[-1] else answer + " " * 100

    batch = rollouts(prompts(rollouts, count=1, samples=1), Trainer(reply))
    assert batch["episode_reward"] == [0.5]
    assert bytes(batch["completion_ids"][0][100:]).startswith(b"\0user>The action was refused")
    assert batch["env_mask"][0][99:101] == [1, 0]


@pytest.mark.parametrize("reward", ["score", "return"])
def test_filling_the_context_is_a_failure(quiz, store, reward):  # noqa: F811
    benchmark = quiz(retries={"limit": 2, "penalty": 0.1})()
    options = {"action_format": "text", "system_prompt": "", "reward": reward}
    rollouts = Rollouts(benchmark, store, max_tokens=140, **options)
    think = Trainer(lambda _: '{"name": "think", "arguments": {}}')
    batch = rollouts(prompts(rollouts, count=1, samples=1), think)
    assert batch["episode_reward"] == [pytest.approx(-2)]
    assert set(batch["env_mask"][0]) == {1} and next(iter(store)).failure == "invalid_action"
    with pytest.raises(InputError, match="do not fit in 110 tokens"):
        Rollouts(benchmark, store, max_tokens=110, **options)(prompts(rollouts), think)


@pytest.mark.parametrize(
    "reply", ["", "\x01é" * 20, *("[" * n + "]" * n for n in (63, 64, 65, 99))]
)
def test_every_reply_gives_a_row(store, reply):
    rollouts = Rollouts(Showcase(1, 2), store)
    batch = rollouts(prompts(rollouts), Trainer(lambda _: reply, 1000))
    assert len(batch["episode_reward"]) == 4 and None not in batch["episode_reward"]


def test_a_fault_stops_the_training_closes_everything_and_keeps_nothing(store, monkeypatch):
    closed, steps = [], itertools.count()
    step = LookupSubmitEnvironment.step
    monkeypatch.setattr(LookupSubmitEnvironment, "close", lambda self: closed.append(self))
    monkeypatch.setattr(
        LookupSubmitEnvironment, "step", lambda *given: step(*given) if next(steps) < 6 else 1 / 0
    )
    rollouts = Rollouts(LOOKUP, store)
    with pytest.raises(EvaluationError, match="step"):
        rollouts(prompts(rollouts), Trainer(careful))
    assert (len(store), len(closed)) == (0, 4)


def test_a_lower_score_is_a_higher_reward(store):
    rollouts = Rollouts(Showcase(1, 2, 3), store)
    assert rollouts(prompts(rollouts), Trainer(lambda _: "0"))["episode_reward"] == [-2] * 4
    with pytest.raises(InputError, match="is minimised"):
        Rollouts(Showcase(1, 2), store, reward="return")


@pytest.mark.parametrize("prompt", ["Hello", [{"role": "user"}], "train/0/2/2", None])
def test_another_dataset_is_refused(store, prompt):
    with pytest.raises(InputError, match="names no task"):
        Rollouts(LOOKUP, store)([prompt], Trainer(careful))


def test_what_cannot_work_says_why(store):
    for options in ({"reward": "x"}, {"action_format": "x"}, {"max_tokens": 0}, {"split": ""}):
        with pytest.raises(InputError, match="must be"):
            Rollouts(LOOKUP, store, **options)
    with pytest.raises(InputError, match="create=True"):
        Rollouts(LOOKUP, "s.db")
    rollouts = Rollouts(Gallery(), store, action_format="text")
    looking = Trainer(lambda _: '{"name": "look", "arguments": {}}')
    with pytest.raises(InputError, match="has a picture"):
        rollouts(prompts(rollouts), looking)
    looking.use_vllm, looking.accelerator.num_processes = True, 2
    with pytest.raises(InputError, match="several processes"):
        rollouts(prompts(rollouts), looking)
