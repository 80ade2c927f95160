import random
from types import SimpleNamespace

import pytest

from evopolicygym._base.session_client import parse_selector
from evopolicygym.results import ValidationCandidateResult, ValidationResult
from evopolicygym.run import RunConfig, ValidationConfig
from evopolicygym.run._rules import Budget, Refusal, select, shortlist

STRICT = "require_budget_exhaustion"


def code_of(check, *arguments):
    try:
        check(*arguments)
    except Refusal as refusal:
        return refusal.code
    return None


def test_limits_default_to_the_budget():
    config = RunConfig(episode_budget=7)
    assert (config.max_submissions, config.episode_pool_size, config.seed) == (7, 7, None)


@pytest.mark.parametrize(
    "fields",
    [
        {"episode_budget": 0},
        {"episode_budget": True},
        {"seed": 2**64},
        {"episode_budget": 5, "max_episodes_per_submission": 6},
        {"episode_pool_size": 5, "max_episodes_per_submission": 6},
        {"finish_budget_policy": STRICT, "max_submissions": 2, "episode_pool_size": 499},
        {"max_submissions": 2, "validation": ValidationConfig(episodes_per_candidate=1)},
    ],
)
def test_settings_that_cannot_hold_are_refused(fields):
    with pytest.raises(ValueError):
        RunConfig(**fields)


@pytest.mark.parametrize(
    ("used", "indices", "code"),
    [
        ((0, 3), [20], "invalid_request"),
        ((0, 0), [1, 1], "invalid_request"),
        ((10, 3), range(6), "submission_limit"),
        ((9, 2), range(6), "episode_limit"),
        ((9, 2), range(2), "budget_exhausted"),
        ((1, 1), range(3), "budget_allocation"),
        ((1, 1), range(4), None),
    ],
)
def test_a_submission_gets_the_first_code_that_applies(used, indices, code):
    config = RunConfig(
        episode_budget=10,
        episode_pool_size=20,
        max_submissions=3,
        max_episodes_per_submission=5,
        finish_budget_policy=STRICT,
    )
    assert code_of(Budget(config, *used).check_submission, indices) == code


@pytest.mark.parametrize(
    ("ids", "used", "code"),
    [
        ("aaz", 0, "candidate_limit"),
        ("zz", 0, "duplicate_submission"),
        ("az", 0, "unknown_submission"),
        ("ab", 3, "budget_remaining"),
        ("ab", 4, None),
    ],
)
def test_a_finish_gets_the_first_code_that_applies(ids, used, code):
    validation = ValidationConfig(episodes_per_candidate=1, max_candidates=2)
    config = RunConfig(episode_budget=4, finish_budget_policy=STRICT, validation=validation)
    assert code_of(Budget(config, used).check_finish, list(ids), {"a", "b"}) == code


def test_an_agent_that_must_spend_all_can_always_do_so_and_never_more():
    chance = random.Random(7)
    for _ in range(300):
        submissions, cap = chance.randint(1, 6), chance.randint(1, 6)
        total = chance.randint(cap, submissions * cap)
        budget = Budget(
            RunConfig(
                episode_budget=total,
                max_submissions=submissions,
                max_episodes_per_submission=cap,
                finish_budget_policy=STRICT,
            )
        )
        while sizes := [n for n in range(1, 9) if not code_of(budget.check_submission, range(n))]:
            budget = budget.after(chance.choice(sizes))
        assert budget.episodes_used == total
        assert budget.submissions_used <= submissions


def scored(name, score, failures=0, digest=None):
    return SimpleNamespace(
        submission_id=name, score=score, policy_failures=failures, program_digest=digest or name
    )


def test_selection_is_by_score_then_failures_then_order():
    candidates = [scored("a", 1), scored("b", 2, 1), scored("c", 2), scored("d", 2)]
    assert select(candidates, "maximize") == "c"
    assert select(candidates, "minimize") == "a"


def test_a_shortlist_has_distinct_programs_and_prefers_later_ones():
    submissions = [scored("a", 5), scored("b", 9), scored("c", 8, digest="b"), scored("d", 5)]
    assert shortlist(submissions, "maximize", 2) == ["b", "d"]
    assert shortlist(submissions, "minimize", 9) == ["d", "a", "c"]


def test_selectors():
    assert parse_selector("0:3,7,9:11") == [0, 1, 2, 7, 9, 10]
    assert len(parse_selector("0:2048")) == 2048
    for bad in ("", "1,", "1, 2", "2,1", "1,1", "0:3,2", "3:3", "-1", "1:2:3", "٣", "0:2049", ":4"):
        with pytest.raises(ValueError):
            parse_selector(bad)


def test_a_validation_result_selects_one_of_its_distinct_candidates():
    candidate = ValidationCandidateResult("a", "sha256:" + "0" * 64, 1, 2, 0)
    assert ValidationResult("validation", 2, "mean", "maximize", [candidate], "a").candidates
    for candidates, selected in (([candidate], "b"), ([candidate] * 2, "a"), ([], "a")):
        with pytest.raises(ValueError):
            ValidationResult("validation", 2, "mean", "maximize", candidates, selected)
    with pytest.raises(ValueError, match="policy_failures"):
        ValidationCandidateResult("a", candidate.program_digest, 1, 2, 3)
