"""The uniform random Policy."""

import runpy
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from evopolicygym import EvaluationConfig, evaluate
from evopolicygym.catalog import load_benchmark
from evopolicygym.errors import InputError
from evopolicygym.suite import random_program
from tests.evaluation.support import Echo

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


@pytest.fixture
def draws(tmp_path):
    (tmp_path / "policy.py").write_bytes(random_program().read_bytes("policy.py"))
    make_policy = runpy.run_path(str(tmp_path / "policy.py"))["make_policy"]

    def draw(space, observation=None, seed=2**63, **metadata):
        context = SimpleNamespace(action_space=DRAFT | space, metadata=metadata, policy_seed=seed)
        policy = make_policy(context)
        return [policy.act(observation) for _ in range(2000)]

    return draw


def test_numbers_are_uniform_up_to_their_bounds(draws):
    values = draws({"type": "number", "minimum": -2, "maximum": 0.1})
    counts, _ = np.histogram(values, 10, (-2, 0.1))
    assert counts.sum() == len(set(values)) == 2000
    assert counts.min() > 150 and counts.max() < 250


def test_choices_are_even_and_follow_the_seed_and_the_mask(draws):
    space = {"type": "integer", "minimum": 3, "maximum": 6}
    assert sorted(counts := Counter(draws(space))) == [3, 4, 5, 6]
    assert min(counts.values()) > 430
    assert draws(space) == draws(space) != draws(space, seed=1)
    assert set(draws(space, {"legal": [True, False, False, True]}, action_mask="legal")) == {3, 6}


@pytest.mark.parametrize("name", ["pendulum", "frozen_lake", "lookup_submit", "sql_analyst"])
def test_it_plays_confined_and_never_fails(name):
    benchmark, config = load_benchmark(name), EvaluationConfig(episodes=2, workers=1)
    result = evaluate(random_program(benchmark), benchmark, config=config, replay=False)
    assert [episode.failure for episode in result.episodes] == [None, None]


def test_a_space_in_prose_has_none():
    with pytest.raises(InputError, match="prose"):
        random_program(Echo())
