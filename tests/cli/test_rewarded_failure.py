"""`evaluate` says when failing would have scored better than playing."""

from pendulum import PendulumBenchmark

from evopolicygym.cli import main


class Lenient(PendulumBenchmark):
    def failure_return(self):
        return 0


def test_an_episode_that_scores_worse_than_a_failure_is_pointed_out(capfd):
    for name, is_warned in ((f"{__name__}:Lenient", True), ("pendulum", False)):
        assert main(["evaluate", name, "--episodes", "2", "--workers", "1", "--seed", "0"]) == 0
        assert (
            "a failure scores 0, so a Policy gains" in (out := capfd.readouterr().out)
        ) == is_warned
        assert ("Warning" in out) == is_warned
