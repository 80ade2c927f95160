"""Check that a new interpreter plays the Benchmark as the Host would.

It lacks whatever the caller has set in a library, such as PyTorch's default dtype, and nothing can
list that. So the Host takes the first Episode's actions again, and compares what comes of them.
"""

from __future__ import annotations

from hashlib import sha256
from time import monotonic
from typing import NamedTuple

from evopolicygym._episode.episode import Episode
from evopolicygym._episode.results import EpisodeResult
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.sinks import Sink
from evopolicygym._episode.values import encode
from evopolicygym._records import EpisodeSpec, Step
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import PolicyValue

_MOST_SECONDS = 0.5
_LEAST_PATIENCE_SECONDS = 1.0


class Testimony(NamedTuple):
    actions: list[PolicyValue]
    digest: bytes
    score: float | None
    """None unless those actions were the whole Episode."""
    seconds: float


class Witness(Sink):
    """Notes as much of an Episode as is played in `seconds`."""

    def __init__(self, seconds: float = _MOST_SECONDS) -> None:
        self._made, self._seconds = monotonic(), seconds
        self._actions: list[PolicyValue] = []
        self._hash = sha256()
        self._score: float | None = None

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        self._hash.update(encode(observation))
        self._noted = monotonic()
        self._until: float | None = None

    def step(self, action: PolicyValue, step: Step) -> None:
        now = monotonic()
        self._until = self._until or now + self._seconds  # the Policy may be slow to load
        if now <= self._until:
            self._actions.append(action)
            self._hash.update(encode(step.observation) + repr((step.reward, step.done)).encode())
            self._noted = now

    def end(self, result: EpisodeResult) -> None:
        outcome = result.outcome
        if outcome.steps == len(self._actions) and not (outcome.failure or outcome.retries):
            self._score = result.score

    @property
    def testimony(self) -> Testimony:
        return Testimony(self._actions, self._hash.digest(), self._score, self._noted - self._made)


def is_contradicted(testimony: Testimony, benchmark: Benchmark, spec: EpisodeSpec) -> bool:
    """Whether this process plays the Episode otherwise."""
    rules = Rules(benchmark, timeout_seconds=_LEAST_PATIENCE_SECONDS + 2 * testimony.seconds)
    witness = Witness(float("inf"))
    try:
        with Episode(rules, spec, sinks=[witness]) as episode:
            episode.start()
            for action in testimony.actions:
                if not episode.done:
                    episode.advance(action)
            if testimony.score is not None and episode.finish().score != testimony.score:
                return True
    except EvaluationError as error:
        # Another thread may hold its lock, or it may need the main thread, which a worker gives it.
        return error.rule not in ("hang", "exception")
    return witness.testimony.digest != testimony.digest
