"""Evaluate a model, or compare several, with the plan and the scoring that a Program has."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Self, TypeAlias

import attrs

from evopolicygym._base.extras import require_extra
from evopolicygym._episode.rules import FileBenchmark, Rules, spec_of
from evopolicygym._records import EpisodeRecord, EpisodeSummary, EvaluationConfig, EvaluationResult
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError
from evopolicygym.evaluation import Scorecard, plan_episodes, resolve_seed
from evopolicygym.models._chat import Script
from evopolicygym.models._keeping import Keeper
from evopolicygym.models._model import Model, Usage

if TYPE_CHECKING:
    from evopolicygym.comparison import Comparison
    from evopolicygym.trajectory import Store

    StorePath: TypeAlias = Store | str | os.PathLike[str]

DEFAULT_CONCURRENCY: Final = 16

OnSummary: TypeAlias = Callable[[EpisodeSummary], object]


class ModelEvaluation(NamedTuple):
    """A model's result, and what it took to get it."""

    result: EvaluationResult
    """As for a Program. Its `program_digest` stands for the model's name, prompt and options."""
    usage: Usage
    resumed: int
    """How many of the Episodes were taken from the store, and not played again."""
    environment_version: str | None
    """With a store, what a trainer claims these trajectories by."""


def evaluate_model(
    model: Model,
    benchmark: Benchmark,
    *,
    config: EvaluationConfig | None = None,
    concurrency: int | None = None,
    store: StorePath | None = None,
    policy_version: int = 0,
    on_summary: OnSummary | None = None,
    usage: Usage | None = None,
) -> ModelEvaluation:
    """Let `model` play the Episodes that `config` names, and score them.

    `concurrency` Episodes run at once: by default 16, but one for a hand-written Benchmark. Each is
    added to `store`, which is made if it is missing; those that it already has are not played again.
    `on_summary` gets each Episode as it finishes, and `usage` is counted up as replies arrive.

    A refused or unreadable action is the model's failure, and part of the result. A server that
    fails raises ModelServerError, a fault of the Benchmark EvaluationError, and Ctrl-C
    EvaluationInterrupted; each has the finished `episodes`.
    """
    with _Evaluation(model, benchmark, config, concurrency, store, policy_version) as evaluation:
        return evaluation.run(on_summary, usage)


async def evaluate_model_async(
    model: Model,
    benchmark: Benchmark,
    *,
    config: EvaluationConfig | None = None,
    concurrency: int | None = None,
    store: StorePath | None = None,
    policy_version: int = 0,
    on_summary: OnSummary | None = None,
    usage: Usage | None = None,
) -> ModelEvaluation:
    """As `evaluate_model`, on a running event loop such as a notebook's."""
    with _Evaluation(model, benchmark, config, concurrency, store, policy_version) as evaluation:
        return await evaluation.play(on_summary, usage)


def compare_models(
    models: Mapping[str, Model],
    benchmark: Benchmark,
    *,
    config: EvaluationConfig | None = None,
    concurrency: int | None = None,
    store: StorePath | None = None,
    confidence: float = 0.95,
    on_summary: OnSummary | None = None,
    usage: Usage | None = None,
) -> Comparison:
    """As `comparison.compare`, for two or more named models. Raises what `evaluate_model` raises."""
    from evopolicygym.comparison import compare_results, comparison_config

    if not isinstance(models, Mapping):
        raise TypeError("models must map a name to each Model")
    config = comparison_config(benchmark, config, len(models), confidence)
    digests = {_script(model, benchmark).digest for model in models.values()}
    if store is not None and len(digests) < len(models):
        raise InputError(
            "a store cannot tell apart two models that differ only in their server; evaluate each "
            "into a store of its own, and compare the stores"
        )
    results, records = {}, {}
    for name, model in models.items():
        with _Evaluation(model, benchmark, config, concurrency, store, 0) as evaluation:
            results[name] = evaluation.run(on_summary, usage).result
            evidence = evaluation.scorecard.evidence
            records[name] = [each for each in evidence if isinstance(each, EpisodeRecord)]
    return compare_results(results, benchmark, config, confidence, records=records)


def _script(model: Model, benchmark: Benchmark) -> Script:
    if type(model) is not Model:
        raise TypeError(f"model must be Model, not {type(model).__name__}")
    return Script(model, spec_of(benchmark))


class _Evaluation:
    """All but the playing happens outside the event loop, so it is done however that ends."""

    def __init__(
        self,
        model: Model,
        benchmark: Benchmark,
        config: EvaluationConfig | None,
        concurrency: int | None,
        store: StorePath | None,
        policy_version: int,
    ) -> None:
        require_extra("evaluating a model", "aiohttp")
        if concurrency is None:  # only `check` can tell whether its Episodes share any state
            concurrency = DEFAULT_CONCURRENCY if isinstance(benchmark, FileBenchmark) else 1
        if type(concurrency) is not int or concurrency < 1:
            raise InputError(f"concurrency must be a positive integer, not {concurrency!r}")
        config = config or EvaluationConfig()
        self._concurrency, self._script = concurrency, _script(model, benchmark)
        self._rules = Rules(benchmark, timeout_seconds=config.environment_timeout_seconds or 60.0)
        split, seed = config.split, resolve_seed(benchmark, config.split, config.seed)
        self._plan = plan_episodes(
            benchmark, split, seed=seed, count=config.episodes, samples=config.samples
        )
        self._stack = ExitStack()
        self.scorecard = self._stack.enter_context(Scorecard(self._rules, self._plan))
        self._keeper: Keeper | None = None
        if store is not None:
            self._keeper = Keeper(
                store,
                benchmark,
                self._script,
                split=split,
                seed=seed,
                policy_version=policy_version,
            )
            self._stack.callback(self._keeper.close)

    def run(self, on_summary: OnSummary | None, usage: Usage | None) -> ModelEvaluation:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise InputError("an event loop is running; write `await evaluate_model_async(...)`")
        return asyncio.run(self.play(on_summary, usage))

    async def play(self, on_summary: OnSummary | None, usage: Usage | None) -> ModelEvaluation:
        from evopolicygym.models._driver import Driver  # which loads aiohttp

        usage, keeper = usage or Usage(), self._keeper
        driver = Driver(
            self._script, self._rules, self._plan, self.scorecard, keeper, usage, on_summary
        )
        await driver.run(self._concurrency)
        result = self.scorecard.result(self._script.digest)
        if keeper and self._rules.needs_records:
            keeper.keep_scores(result)
        version = keeper.environment_version if keeper else None
        return ModelEvaluation(result, attrs.evolve(usage), len(driver.resumed), version)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)
