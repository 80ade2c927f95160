"""One Episode, from making its Environment to closing it. Every way of scheduling runs this.

Blame: PolicyFailed and InvalidAction end the Episode and count against the Policy. Anything else
is an EvaluationError, and there is no score.
"""

from __future__ import annotations

import errno
from collections.abc import Callable, Generator, Sequence
from time import monotonic
from typing import NamedTuple

from evopolicygym._base import watchdog
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.replay_image import Actions
from evopolicygym._episode.results import Refusal
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.sinks import Sink
from evopolicygym._records import Confinement, EvaluationConfig, PolicyFailure
from evopolicygym._sandbox.choices import ProcessExecution
from evopolicygym._sandbox.detail import OUTPUT_HEADING
from evopolicygym._sandbox.policy_process import PolicyFailed, PolicyProcess
from evopolicygym._sandbox.template import Template
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError
from evopolicygym.evaluation._placement import Placement
from evopolicygym.evaluation._plan import PlannedEpisode
from evopolicygym.evaluation._scorecard import Finished
from evopolicygym.evaluation._witness import Witness
from evopolicygym.program import Program


class Settings(NamedTuple):
    """What stays the same for an Evaluator's life."""

    benchmark: Benchmark
    execution: ProcessExecution
    config: EvaluationConfig

    @property
    def environment_seconds(self) -> float:
        return self.config.environment_timeout_seconds or max(
            30.0, 2 * self.config.episode_timeout_seconds
        )


class Batch(NamedTuple):
    """Consecutive Episodes of one evaluation."""

    first_index: int
    plan: Sequence[PlannedEpisode]
    keep_records: bool
    sink: Callable[[int], Sink] | None
    replay: bool = False
    """Whether the first Episode is to be drawn, if its Environment can be."""
    witnessed: bool = False
    """Whether the first Episode is to come with a Testimony."""


class _Failure(NamedTuple):
    code: PolicyFailure
    cause: str
    detail: str
    is_first: bool
    """Whether it came before any action."""

    def repeats(self, first: _Failure) -> bool:
        """A timeout proves nothing: importing is slow without preloading."""
        return self.is_first and (self.code == "timeout" or self.cause == first.cause)


class EpisodeRunner:
    """Runs Episodes one after another, with a template that stays warm."""

    def __init__(self, settings: Settings, *, expendable: bool = False) -> None:
        self._rules = Rules(settings.benchmark, timeout_seconds=settings.environment_seconds)
        self._rules.expendable = expendable
        self._template = Template(settings.execution, self._rules)
        self._policy_seconds = settings.config.episode_timeout_seconds
        self.placement = Placement()

    @property
    def confinement(self) -> Confinement:
        return self._template.confinement

    def run(self, program: Program, batch: Batch) -> Generator[Finished, None, None]:
        try:
            for index, planned in enumerate(batch.plan, batch.first_index):
                yield self._run_one(program, index, planned, batch)
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            hint = "; make room in its temporary folder, or name another with TMPDIR" * is_full
            raise EvaluationError(
                f"the Host cannot run a Policy: {error.strerror}{hint}"
            ) from error

    def close(self) -> None:
        self._template.close()
        watchdog.dismiss()

    def _run_one(
        self, program: Program, index: int, planned: PlannedEpisode, batch: Batch
    ) -> Finished:
        trace = self._rules.trace(index)
        actions = Actions() if batch.replay and index == 0 else None
        witness = Witness() if batch.witnessed and index == 0 else None
        own = batch.sink(index) if batch.sink else None
        with Episode(
            self._rules,
            planned.episode,
            policy_seed=planned.policy_seed,
            sinks=filter(None, (trace, actions, witness, own)),
            keep_record=batch.keep_records,
        ) as episode:
            self._template.load(program, meanwhile=episode.open)  # which may import a simulator
            self._play(episode)
            finished = Finished.of(episode, trace)
        if witness:
            finished = finished._replace(testimony=witness.testimony)
        if actions and hasattr(episode.environment, "render"):
            return finished._replace(actions=actions.taken)
        return finished

    def _play(self, episode: Episode) -> None:
        episode.start()
        failure = self._attempt(episode, self._template)
        if failure and failure.is_first and (plain := self._template.second_opinion()):
            # The Environment has seen no action yet. If the Policy now fares otherwise, it was
            # our preloading that broke it, and this template plays the other Episodes too.
            try:
                second = self._attempt(episode, plain)
                if not (second and second.repeats(failure)):
                    self._template, plain, failure = plain, self._template, second
            finally:
                plain.close()
        if failure:
            episode.fail(failure.code, failure.detail)

    def _attempt(self, episode: Episode, template: Template) -> _Failure | None:
        policy = template.start(episode.policy_seed, self._policy_seconds)
        seeds = (episode.policy_seed, episode.spec.environment_seed)
        try:
            self.placement.begin(policy.pid, template.pid)
            self._alternate(episode, policy)
        except PolicyFailed as failed:
            detail = template.explain(failed.cause or "The Policy gave no reason.", policy, seeds)
            template.check_room(policy, detail)
            cause = detail.partition(OUTPUT_HEADING)[0]
            return _Failure(failed.code, cause, detail, not policy.has_acted)
        else:
            if episode.detail:
                episode.detail = template.explain(episode.detail, policy, seeds)
            template.check_room(policy, episode.detail)
            return None
        finally:
            self.placement.end(episode.steps)
            policy.close()

    def _alternate(self, episode: Episode, policy: PolicyProcess) -> None:
        """The per-step path."""
        placement = self.placement
        action = policy.act(episode.encoded)
        policy.has_acted = True
        while True:
            if (now := monotonic()) > placement.next_review:
                placement.review(now, episode.steps)
            answer = episode.advance(action)
            if episode.done:
                return
            if type(answer) is Refusal:
                action = policy.retry(answer.reason, episode.encoded)
            else:
                action = policy.act(episode.encoded)
