"""An agent that needs no account and no network. It tunes a linear Policy for CartPole.

It knows the Run only as any agent does: through its workspace and `evopolicygym-session`.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
from pathlib import Path

from evopolicygym._records.converter import from_json
from evopolicygym._records.session import Failure, Standing, Submitted
from evopolicygym.agents._command import Command

__all__ = ["TUNER"]

TUNER = Command([sys.executable, "-m", "evopolicygym.agents.tuner"])
"""The tuner, as an agent to give to `run`."""

_EPISODES_PER_TRIAL = 5
_POLICY = '''\
"""Push the cart to the right when a weighted sum of the state is positive."""

WEIGHTS = {weights}


class Linear:
    def act(self, observation: list[float]) -> int:
        return int(sum(weight * value for weight, value in zip(WEIGHTS, observation)) > 0)


def make_policy(context: object) -> Linear:
    return Linear()
'''


def main() -> None:
    spec = json.loads(Path("benchmark/spec.json").read_text())
    if "CartPole" not in spec["id"]:
        sys.exit(f"the tuner knows only CartPole, not {spec['id']}")
    _climb(perfect_score=spec["max_episode_steps"])
    standing = _status()
    ranked = sorted(standing.submissions, key=lambda each: each.score, reverse=True)
    distinct = {each.program_digest: each.submission_id for each in reversed(ranked)}
    best = [each.submission_id for each in ranked if each.submission_id in distinct.values()]
    _session("finish", *best[: standing.max_candidates])


def _climb(perfect_score: float) -> None:
    """Try random steps away from the best weights so far, on the same Episodes each time."""
    chance = random.Random(len(_status().submissions))  # so that a resumed Run tries new ones
    best, best_score = [0.0, 0.0, 1.0, 0.0], 0.0
    weights = best
    while (standing := _status()).episodes_remaining and standing.submissions_remaining:
        if best_score >= perfect_score and standing.finish_budget_policy == "allow_early":
            return
        even_share = -(-standing.episodes_remaining // standing.submissions_remaining)
        count = min(
            max(_EPISODES_PER_TRIAL, even_share),
            standing.episodes_remaining,
            standing.max_episodes_per_submission,
        )
        Path("program/policy.py").write_text(_POLICY.format(weights=weights))
        trial = from_json(Submitted, _session("submit", "program", "--episodes", f"0:{count}"))
        print(f"{trial.submission_id}: {weights} scored {trial.score:g}")
        if trial.score > best_score:
            best, best_score = weights, trial.score
        weights = [round(weight + chance.gauss(0, 0.2), 3) for weight in best]


def _status() -> Standing:
    return from_json(Standing, _session("status"))


def _session(*words: str) -> object:
    process = subprocess.run(["evopolicygym-session", *words], capture_output=True)
    if process.returncode:
        sys.exit(from_json(Failure, json.loads(process.stderr)).error.message)
    return json.loads(process.stdout)["result"]


if __name__ == "__main__":
    main()
