"""Credit, admission and staging, on plain records and on typed ones."""

import copy
import math
import random

import attrs
import numpy
import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym.authoring import EpisodeSpec
from evopolicygym.trajectory import (
    RewardComponents,
    Sample,
    Transition,
    assess_agentic_update,
    attach_rewards,
    compute_action_returns,
    compute_batch_returns,
    from_record,
    recommend_agentic_stage,
    replay,
    rollout,
    to_record,
)
from tests.trajectory.samples import SOLVE, VERSION, plain, played, with_tokens


@pytest.fixture(params=[to_record, lambda trajectory: trajectory], ids=["plain", "typed"])
def form(request):
    return request.param


def ending(trajectory):
    last = trajectory.transitions[-1]
    return last.terminated, last.truncated, last.termination_reason


def reason(trajectory, version=VERSION, policy=3, lag=0):
    return assess_agentic_update(trajectory, version, policy, lag)["reason"]


def test_success_and_failure_end_naturally():
    assert ending(played()) == (True, False, "success")
    assert played().transitions[0].observation == "value=4"
    assert ending(played(["submit:4"])) == (True, False, "failure")
    assert ending(played(["delete-system"])) == (True, False, "invalid_action")
    assert played(["delete-system"]).transitions[0].tool_error == "no such call"


def test_timeout_and_exhaustion_are_different_truncations():
    assert ending(played(["lookup"], max_steps=1)) == (False, True, "timeout")
    assert ending(played(["lookup"], max_steps=3)) == (False, True, "action_exhausted")


def test_returns_go_backwards_over_the_actions(form):
    assert compute_action_returns(form(played())) == [
        {"step_index": 0, "reward": 0.15, "return": 1.1},
        {"step_index": 1, "reward": 0.95, "return": 0.95},
    ]
    assert compute_action_returns(form(played()), 0.5)[0]["return"] == 0.625


def test_a_masked_action_gets_no_return_and_is_refused(form):
    record = plain()
    record["transitions"][0]["action_mask"] = 0
    masked = form(from_record(record))

    assert reason(masked, "env-v1") == "invalid_action_evidence"
    with pytest.raises(ValueError, match="action_mask"):
        compute_action_returns(masked)
    with pytest.raises(ValueError, match=r"trajectory 1 of the batch.*action_mask"):
        compute_batch_returns([played(), masked])


def test_admission_checks_versions_and_consumption(form):
    trajectory = form(played())

    assert assess_agentic_update(trajectory, VERSION, 4, 1) == {
        "eligible": True,
        "reason": "ok",
        "policy_lag": 1,
    }
    assert reason(trajectory, "env-v2") == "environment_version_mismatch"
    assert reason(trajectory, policy=6, lag=2) == "stale_policy"
    assert reason(trajectory, policy=2) == "future_policy"
    assert reason(form(attrs.evolve(played(), consumed_by="u"))) == "already_consumed"


@pytest.mark.parametrize(
    ("figures", "decision", "why"),
    [
        ((0.6, 0.2, True, 0.0), "continue_sft", "tool_contract_not_ready"),
        ((0.9, 0.02, True, 0.0), "continue_sft", "no_independent_exploration_gain"),
        ((0.9, 0.08, True, 0.0), "agentic_rl_candidate", "readiness_and_gain_pass"),
        ((0.1, 0.0, False, 1.0), "blocked", "reward_not_replayable"),
        ((0.1, 0.0, True, 1e-15), "blocked", "safety_regression"),
        ((0.8, 0.55 - 0.50, True, 0), "agentic_rl_candidate", "readiness_and_gain_pass"),
        ((0.8, 0.35 - 0.30, True, 0), "agentic_rl_candidate", "readiness_and_gain_pass"),
    ],
)
def test_hard_gates_come_first(figures, decision, why):
    assert recommend_agentic_stage(*figures) == {"decision": decision, "reason": why}


@pytest.mark.parametrize(
    "call",
    [
        lambda: recommend_agentic_stage(math.nan, 0.08, True, 0.0),
        lambda: recommend_agentic_stage(0.9, 0.08, 1, 0.0),
        lambda: recommend_agentic_stage(1.1, 0.08, True, 0.0),
        lambda: played(policy_version=-1),
        lambda: played([]),
        lambda: compute_action_returns(plain(), 1.01),
        lambda: compute_action_returns(plain(transitions=[])),
        lambda: compute_batch_returns([plain()], bootstrap_values=[1, 2]),
        lambda: assess_agentic_update(plain(), "env-v1", True),
        lambda: assess_agentic_update(plain(policy_version=None), "env-v1", 3),
    ],
)
def test_bad_arguments_are_value_errors(call):
    with pytest.raises(ValueError):
        call()


def test_ids_differ_between_samples_and_tasks_do_not():
    samples = [played() for _ in range(8)]

    assert len({each.trajectory_id for each in samples}) == 8
    assert len({each.task_id for each in samples}) == 1
    assert len({played(seed=1).task_id, played(max_steps=2).task_id, samples[0].task_id}) == 3


def test_actions_that_never_ran_leave_no_trace():
    assert played([*SOLVE, "delete-system"]).transitions == played().transitions


def test_text_cannot_move_between_fields_of_a_sealed_record():
    record = to_record(played(["a\x1fb"]))
    record["transitions"][0] |= {"action": "a", "observation": "\x1fbinvalid_action"}

    assert reason(record) == "invalid_action_evidence"


def test_a_bootstrap_value_counts_after_truncation_only(form):
    cut, solved = form(played(["lookup"])), form(played())

    assert compute_action_returns(cut, 0.5, 10)[0] == {
        "step_index": 0,
        "reward": 0.15,
        "return": 5.15,
    }
    assert compute_action_returns(solved, 0.5, 10) == compute_action_returns(solved, 0.5)
    batch = compute_batch_returns([cut, solved], 0.5, [10, 10])
    assert batch.returns == pytest.approx([5.15, 0.625, 0.95])
    assert batch.rewards == pytest.approx([0.15, 0.15, 0.95])


def with_rewards(rewards):
    steps = [
        Transition(
            action=0,
            observation=0,
            reward_components=RewardComponents(reward, 0, 0, 0),
            action_mask=1,
            terminated=False,
            truncated=False,
        )
        for reward in rewards
    ]
    return attrs.evolve(played(), transitions=steps)


@pytest.mark.parametrize("gamma", [0, 1e-30, 0.5, 0.99, 1])
def test_batch_returns_equal_those_of_each_trajectory(gamma):
    chance = random.Random(1)
    lengths = [1, 15, 16, 17, 256, 257, 4500, *(chance.randint(1, 40) for _ in range(30))]
    batch = [with_rewards([chance.uniform(-1, 1) for _ in range(length)]) for length in lengths]

    for trajectory, returns in zip(batch, compute_batch_returns(batch, gamma), strict=True):
        expected = [row["return"] for row in compute_action_returns(trajectory, gamma)]
        numpy.testing.assert_allclose(returns, expected, atol=1e-9)
    assert len(compute_batch_returns([], gamma)) == 0


def test_returns_that_overflow_are_an_error():
    for compute in (compute_action_returns, lambda each: compute_batch_returns([each])):
        with pytest.raises(ValueError, match="more than a float"):
            compute(with_rewards([1e308, 1e308]))


def set_part(part, value):
    return lambda record: record["transitions"][0]["reward_components"].update({part: value})


def drop_first_step(record):
    del record["transitions"][0]


@pytest.mark.parametrize(
    "edit",
    [set_part("task", math.nan), set_part("safety", -1.0), set_part("task", "1"), drop_first_step],
)
def test_unsound_evidence_is_refused_without_a_digest(edit):
    record = plain()
    edit(record)

    assert reason(record, "env-v1") == "invalid_action_evidence"


@pytest.mark.parametrize(
    "edit",
    [
        set_part("task", 5.0),
        drop_first_step,
        lambda record: record.update(trajectory_id="again"),
        lambda record: record["transitions"][0].update(logprobs=[-0.1, -0.3]),
        lambda record: record["tool_contract"].update(action_space=None),
    ],
)
def test_any_edit_of_sealed_evidence_is_refused(edit):
    record = to_record(with_tokens())
    assert reason(record) == "ok"
    edit(record)

    assert reason(record) == reason(from_record(record)) == "invalid_action_evidence"


def test_tokens_and_events_are_kept_apart_from_the_actions():
    trajectory = with_tokens()

    assert [(s.context_token_ids, s.token_ids) for s in trajectory.transitions] == [
        ((1, 2), (10, 11)),
        ((3, 4, 5), (12,)),
    ]
    assert [(e.after_steps, e.content) for e in trajectory.events] == [
        (1, "retried after a rate limit")
    ]
    assert trajectory.verifier_version.startswith("agentic/LookupSubmit/success-rate-v1@")
    assert reason(trajectory) == "ok"
    assert len(compute_action_returns(trajectory)) == 2


def test_a_rollout_takes_numpy_values():
    sample = Sample(numpy.str_("stop"), token_ids=numpy.arange(2), logprobs=numpy.float32([-1, -2]))
    trajectory = rollout(
        LookupSubmitBenchmark(), EpisodeSpec(0), lambda _: sample, policy_version=0
    )

    step = trajectory.transitions[0]
    assert (step.action, step.token_ids, step.logprobs) == ("stop", (0, 1), (-1.0, -2.0))


def test_a_refused_action_is_evidence_with_the_failure_return(form):
    refused = played(["lookup", 7])

    assert (refused.failure, len(refused.transitions)) == ("invalid_action", 2)
    assert reason(form(refused)) == "ok"
    assert replay(refused) is None
    assert [row["return"] for row in compute_action_returns(form(refused))] == [0, -0.15]
    assert list(compute_batch_returns([form(refused)])[0]) == pytest.approx([0, -0.15])


def test_any_other_failure_is_no_reward(form):
    failed = played(["lookup", {7}])

    assert (failed.failure, len(failed.transitions)) == ("protocol_error", 1)
    assert reason(form(failed)) == "reward_not_ready"
    assert replay(failed) is None
    with pytest.raises(ValueError, match="failure has no return"):
        compute_action_returns(form(failed))
    with pytest.raises(ValueError, match="failure has no return"):
        compute_batch_returns([form(failed)])


def test_a_pending_trajectory_is_eligible_once_rewarded():
    pending = plain(reward_status="pending", lifecycle_state="collected")
    for step in pending["transitions"]:
        step["reward_components"] = None
    rewards = [RewardComponents(0, 0, 0, 0), RewardComponents(2, 0, 0, 0)]
    rewarded = attach_rewards(pending, rewards, verifier_version="judge-2")

    assert (reason(pending, "env-v1"), reason(rewarded, "env-v1")) == ("reward_not_ready", "ok")
    assert compute_action_returns(rewarded)[0]["return"] == 2
    with pytest.raises(ValueError, match="pending"):
        attach_rewards(rewarded, rewards, verifier_version="judge-3")


MUTATIONS = [
    lambda record: None,
    lambda record: record.update(consumed_by="update-1"),
    lambda record: record.update(reward_status="pending"),
    lambda record: record.update(lifecycle_state="consumed"),
    lambda record: record["transitions"].pop(),
    lambda record: record["transitions"].append(copy.deepcopy(record["transitions"][-1])),
    lambda record: record["transitions"][0].update(action_mask=0),
    lambda record: record["transitions"][-1]["reward_components"].pop("cost"),
]


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError:
        return ValueError


def test_the_rules_agree_with_the_specifications_own_code(shared):
    text = (shared / "spec" / "agentic-trajectories.txt").read_text(encoding="utf-8")
    source = text[text.index("import hashlib") :].split("\n解析\n")[0]
    theirs = {"deepcopy": copy.deepcopy}
    exec(source, theirs)
    chance = random.Random(0)
    for _ in range(400):
        actions = chance.choices(
            ["lookup", "lookup", "submit:4", "submit:5"], k=chance.randint(1, 5)
        )
        steps = chance.randint(1, 5)
        record = theirs["build_agent_trajectory"]("task", "env-v1", 3, actions, steps)
        assert to_record(from_record(record)) == record
        assert replay(record, LookupSubmitBenchmark(max_steps=steps)) is None

        chance.choice(MUTATIONS)(record)
        forms = [each for each in (record, outcome(from_record, record)) if each is not ValueError]
        window = (
            chance.choice(["env-v1"] * 9 + ["v2"]),
            chance.randint(2, 5),
            chance.randint(0, 2),
        )
        for ours, arguments in (
            (compute_action_returns, [chance.random()]),
            (assess_agentic_update, window),
        ):
            expected = outcome(theirs[ours.__name__], record, *arguments)
            assert [outcome(ours, each, *arguments) for each in forms] == [expected] * len(forms)

        figures = [chance.uniform(0.6, 1.1), chance.uniform(0, 0.1), chance.random() < 0.9]
        figures.append(chance.uniform(-0.1, 0.02))
        expected = outcome(theirs["recommend_agentic_stage"], *figures)
        assert outcome(recommend_agentic_stage, *figures) == expected
