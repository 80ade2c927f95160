"""An agent's Run on one member: start it, go on with it, or assess what it left."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
from itertools import count
from pathlib import Path

import attrs

from evopolicygym._records.converter import to_json
from evopolicygym._records.suites import Measurement
from evopolicygym.errors import AgentRunError
from evopolicygym.program import Program
from evopolicygym.run import RunConfig, RunObserver, StoredRun, is_run_record, named, read_run
from evopolicygym.suite._assignment import Assignment, Job, OnEpisode
from evopolicygym.suite._folder import Slot

_UNFINISHED = ("agent_failed", "agent_exited", "budget_exhausted")


def run_job(
    given: Assignment,
    recipe: named.Recipe,
    program: Program,
    config: RunConfig | None,
    observer: RunObserver | None,
) -> Job:
    member, asked, budget = given.member, given.config, given.suite.budget
    words = [f"{key}={json.dumps(value)}" for key, value in member.parameters.items()]
    recipe = attrs.evolve(recipe, benchmark=member.benchmark, param=sorted(words))
    rules = attrs.evolve(
        config or (RunConfig(episode_budget=budget) if budget else RunConfig()),
        seed=asked.seed,
        episode_timeout_seconds=asked.episode_timeout_seconds,
        environment_timeout_seconds=asked.environment_timeout_seconds,
        workers=asked.workers,
    )
    held_out = named.HeldOut(
        validation_episodes=given.suite.validation_episodes,
        assessment_episodes=asked.episodes,
        assessment_split=asked.split,
    )

    def play(slot: Slot, _: OnEpisode) -> Measurement:
        folder, execution = _attempt(slot), given.execution
        if is_run_record(folder):
            run = named.resume(folder, execution=execution, observer=observer)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            run = named.start(
                recipe,
                folder,
                program=program,
                config=rules,
                held_out=held_out,
                execution=execution,
                observer=observer,
            )
        is_unfinished = run.terminal_reason in _UNFINISHED
        if is_unfinished and run.submissions and not run.assessment:
            run = named.assess(folder, execution=execution, observer=observer)
        if not run.assessment:
            lack = " and no submission" * _is_void(run)
            cause = AgentRunError(run.detail) if run.detail else None
            ended = f"the Run ended with {run.terminal_reason}{lack}; see {folder}"
            raise AgentRunError(ended) from cause
        note = f"the Run ended with {run.terminal_reason}, and its submissions were assessed"
        return given.assessed(
            run.assessment, record=slot.relative(folder), note=note if is_unfinished else None
        )

    decisive = attrs.evolve(rules, workers=None, environment_timeout_seconds=None)
    settings = json.dumps([to_json(recipe), to_json(decisive), held_out.validation_episodes])
    return Job([settings, _scripts(recipe), program.digest, given.limits], play)


def _attempt(slot: Slot) -> Path:
    """A Run that left nothing to score, as when its agent could not log in, is tried anew."""
    folders = (slot.path(f".run-{number}") for number in count(1))
    return next(each for each in folders if not (is_run_record(each) and _is_void(read_run(each))))


def _is_void(run: StoredRun) -> bool:
    return run.terminal_reason in _UNFINISHED and not run.submissions


def _scripts(recipe: named.Recipe) -> str:
    """A digest of the files that the agent's command names: an edited script is another agent."""
    words, digests = shlex.split(recipe.agent or ""), []
    for path in filter(os.path.isfile, map(os.path.expanduser, words)):
        with open(path, "rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)
