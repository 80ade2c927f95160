"""What can play a suite. Each hands a member to `evaluate`, `evaluate_model` or `run.named`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeAlias

import attrs

from evopolicygym import catalog
from evopolicygym._records.programs import check_outside
from evopolicygym._records.suites import Measurement
from evopolicygym._sandbox.needs import needed_modules
from evopolicygym._versions.programs import imported_digest
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError, ProgramError
from evopolicygym.evaluation import evaluate
from evopolicygym.policy import PolicyValue
from evopolicygym.program import Program, ProgramLimits
from evopolicygym.suite._assignment import Assignment, Job, OnEpisode
from evopolicygym.suite._folder import Slot
from evopolicygym.suite._random import random_program

if TYPE_CHECKING:
    from evopolicygym.models import Model
    from evopolicygym.run import RunConfig, RunObserver
    from evopolicygym.run.named import Recipe

_Kind: TypeAlias = Literal["programs", "model", "agent"]


@attrs.frozen
class Programs:
    """A Program for each member."""

    kind: ClassVar[_Kind] = "programs"
    name: str
    find: Callable[[str, Benchmark], Program]
    """Given a member's name and Benchmark, it gives the Program or raises InputError."""
    folder: Path | None = None

    @classmethod
    def baselines(cls) -> Self:
        """Each Benchmark's own baseline."""
        return cls("baseline", lambda _, benchmark: catalog.baseline_program(benchmark))

    @classmethod
    def random(cls) -> Self:
        """The uniform random Policy."""
        return cls("random", lambda _, benchmark: random_program(benchmark))

    @classmethod
    def from_directory(
        cls, path: str | os.PathLike[str], *, limits: ProgramLimits | None = None
    ) -> Self:
        """A folder with a Program under each member's name, or one Program for all members."""
        folder = Path(path)
        if not folder.is_dir():
            raise InputError(f"there is no folder {os.fspath(path)!r}")

        def capture(source: Path) -> Program:
            if not source.is_dir():
                raise InputError(f"there is no folder {source}")
            try:
                return Program.from_directory(os.path.realpath(source), limits=limits)
            except ProgramError as error:
                raise type(error)(f"{source}: {error}") from None

        name = str(folder) if folder.name else folder.resolve().name or str(folder)
        if (folder / "policy.py").exists():
            shared = capture(folder)
            return cls(name, lambda _, benchmark: shared, folder)
        return cls(name, lambda member, _: capture(folder / member), folder)

    def check_apart(self, root: Path, members: Sequence[str]) -> None:
        """The results have seeds, which must not become part of a Program."""
        for source in [(self.folder / n).resolve() for n in ("", *members)] if self.folder else ():
            if (source / "policy.py").exists() and root.resolve().is_relative_to(source):
                raise InputError(
                    f"{root} is inside a Program's folder, where a Policy would read its seeds; "
                    "keep the results elsewhere, with --record-to"
                )

    def job(self, given: Assignment) -> Job:
        """The evaluation of this member's Program. `play_suite` calls it."""
        program = self.find(given.member.name, given.benchmark)

        def play(slot: Slot, on_episode: OnEpisode) -> Measurement:
            check_outside(program, slot.root)
            result = evaluate(
                program,
                given.benchmark,
                execution=given.execution,
                config=given.config,
                on_summary=on_episode,
                replay=False,
            )
            return given.evaluated(result)

        return Job([program.digest, _imported(program), given.seed, given.limits], play)


@attrs.frozen
class ModelPlayer:
    """A language model. Its Episodes are stored as they finish, so none is paid for twice."""

    kind: ClassVar[_Kind] = "model"
    model: Model
    concurrency: int | None = attrs.field(default=None, kw_only=True)
    policy_version: int = attrs.field(default=0, kw_only=True)
    """Raise it when the same name and address serve new weights."""

    @property
    def name(self) -> str:
        """The model's name, with its policy version unless that is 0."""
        return self.model.name + f" v{self.policy_version}" * bool(self.policy_version)

    def job(self, given: Assignment) -> Job:
        """The model's evaluation on this member. `play_suite` calls it."""
        from evopolicygym.models import evaluate_model

        model = self.model

        def play(slot: Slot, on_episode: OnEpisode) -> Measurement:
            store = slot.path(".db")
            store.parent.mkdir(parents=True, exist_ok=True)
            played = evaluate_model(
                model,
                given.benchmark,
                config=given.config,
                concurrency=self.concurrency,
                store=store,
                policy_version=self.policy_version,
                on_summary=on_episode,
            )
            cut = played.usage.cut_off
            note = f"replies that were cut off at the limit of tokens: {cut:,}" if cut else None
            return given.evaluated(played.result, record=slot.relative(store), note=note)

        # The address counts, since servers give one name, such as `default`, to any weights.
        settings: PolicyValue = [model.system_prompt, dict(model.options), model.action_format]
        served: PolicyValue = [model.name, model.base_url.rstrip("/"), self.policy_version]
        return Job([served, settings, given.seed], play)


@attrs.frozen
class AgentPlayer:
    """A coding agent, which gets one Run on each member. Its score is the Run's Assessment."""

    kind: ClassVar[_Kind] = "agent"
    recipe: Recipe
    """It names the agent. The Benchmark and its parameters come from each member."""
    start_from: Programs = attrs.field(factory=Programs.baselines, kw_only=True)
    config: RunConfig | None = attrs.field(default=None, kw_only=True)
    """By default a Run's own, with the suite's budget. Seed, workers and time limits for
    Episodes are always those given to `play_suite`."""
    observer: RunObserver | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        from evopolicygym.run import named

        named.check_agent(self.recipe)

    @property
    def name(self) -> str:
        """Of a command, only the name of its script or program: its other words may be private."""
        recipe, words = self.recipe, shlex.split(self.recipe.agent or "")
        agent = os.path.basename(next(filter(os.path.isfile, words[1:2]), words[0]))
        return " ".join(filter(None, (agent, recipe.model, recipe.effort)))

    def job(self, given: Assignment) -> Job:
        """The agent's Run on this member. `play_suite` calls it."""
        from evopolicygym.suite._runs import run_job

        program = self.start_from.find(given.member.name, given.benchmark)
        return run_job(given, self.recipe, program, self.config, self.observer)


Player: TypeAlias = Programs | ModelPlayer | AgentPlayer
"""Whatever can play a suite."""


def _imported(program: Program) -> str:
    """A Program is played again once a library that it imports is installed, upgraded or edited."""
    try:
        return imported_digest(program, needed_modules(program))
    except OSError:  # what cannot be read may have changed
        return os.urandom(16).hex()
