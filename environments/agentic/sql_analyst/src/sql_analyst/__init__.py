"""Answer questions about a SQLite database, with tools to list, describe and query it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from evopolicygym import Program
from evopolicygym.authoring import Outcome, mean
from sql_analyst._environment import SqlAnalystEnvironment
from sql_analyst._generated import (
    FeedbackContent,
    LevelResult,
    Scenario,
    SqlAnalystBase,
    StepMetrics,
)

__all__ = ["SqlAnalystBenchmark", "baseline_program"]


class SqlAnalystBenchmark(SqlAnalystBase):
    """`benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: Scenario) -> SqlAnalystEnvironment:
        return SqlAnalystEnvironment(scenario)

    def feedback_content(
        self, outcomes: Sequence[Outcome[StepMetrics, Scenario]], score: float
    ) -> FeedbackContent:
        solved: dict[str, list[bool]] = defaultdict(list)
        for outcome in outcomes:
            solved[outcome.scenario.level].append(outcome.ending_reason == "success")
        endings = Counter(str(each.failure or each.ending_reason) for each in outcomes)
        return FeedbackContent(
            summary=f"mean_return is {score:g}; {endings['success']} of {len(outcomes)} are right.",
            levels={level: LevelResult(len(each), mean(each)) for level, each in solved.items()},
            endings=dict(endings.most_common()),
        )


def baseline_program() -> Program:
    """A Program that knows the easy questions, and gives up on the others."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
