"""An unofficial poker deck-builder after Balatro, as a Benchmark."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from balatro_types import Action, ActionKind, Observation
from balatro_types import Parameters as BalatroConfig

from balatro._generated import BalatroBase, FeedbackContent, StepMetrics
from evopolicygym import Program
from evopolicygym.authoring import Environment, Outcome, TraceLimits, mean

__all__ = ["BalatroBenchmark", "BalatroConfig", "baseline_program"]


class BalatroBenchmark(BalatroBase):
    """Clear eight antes with poker hands. `benchmark.yaml` has the contract."""

    trace_limits = TraceLimits(
        episodes=5, bytes_per_episode=3 * 2**20, name="replay.jsonl", first_steps=192, last_steps=64
    )

    def create_environment(
        self, seed: int, scenario: None
    ) -> Environment[Observation, Action, StepMetrics]:
        from balatro.environment import BalatroEnvironment  # reads the content files

        return BalatroEnvironment(seed)

    def feedback_content(
        self, outcomes: Sequence[Outcome[StepMetrics]], score: float
    ) -> FeedbackContent:
        finals = [outcome.final_metrics or _before_any_step() for outcome in outcomes]
        wins = sum(f.won and not o.failure for o, f in zip(outcomes, finals, strict=True))
        failures = sum(outcome.failure is not None for outcome in outcomes)
        blinds = mean(final.blinds_cleared for final in finals)
        actions: Counter[ActionKind] = Counter()
        for final in finals:
            actions.update(final.actions)
        return FeedbackContent(
            summary=f"Won {wins} of {len(outcomes)}, clearing {blinds:.2f} of 24 blinds on average; "
            f"{failures} failed.",
            mean_run_score=score,
            episodes=len(outcomes),
            wins=wins,
            truncated=sum(outcome.truncated for outcome in outcomes),
            policy_failures=failures,
            win_rate=wins / len(outcomes),
            mean_ante=mean(final.ante for final in finals),
            mean_blinds_cleared=blinds,
            best_hand_score=max(final.best_hand_score for final in finals),
            mean_final_money=mean(final.money for final in finals),
            mean_money_earned=mean(final.money_earned for final in finals),
            mean_money_spent=mean(final.money_spent for final in finals),
            actions=dict(actions.most_common()),
        )


def _before_any_step() -> StepMetrics:
    from balatro.environment import BalatroEnvironment

    return BalatroEnvironment(seed=0).metrics()


def baseline_program() -> Program:
    """A Program to start from. It never discards, and buys any joker that it can."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
