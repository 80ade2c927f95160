"""No Program wins a comparison by crashing."""

import pytest
from cartpole import CartPoleBenchmark

from evopolicygym import EvaluationConfig
from evopolicygym.catalog import baseline_program
from evopolicygym.comparison import compare
from evopolicygym.errors import BenchmarkError
from tests.evaluation.support import program

CONFIG = EvaluationConfig(episodes=10, seed=0, workers=1)


class Lenient(CartPoleBenchmark):
    def failure_return(self):
        return 100


def test_a_verdict_that_rests_on_crashing_is_refused():
    programs = {"crasher": program("1 / 0"), "clumsy": program("return 0")}
    with pytest.raises(BenchmarkError, match="'crasher' may have beaten 'clumsy' by crashing"):
        compare(programs, Lenient(), config=CONFIG)
    assert compare(programs, CartPoleBenchmark(), config=CONFIG).best == "clumsy"


def test_a_winner_that_never_failed_stands():
    programs = {"good": baseline_program(CartPoleBenchmark()), "clumsy": program("return 0")}
    assert compare(programs, Lenient(), config=CONFIG).best == "good"
