"""The checks that come before an agent starts, and before anything is written."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from evopolicygym._base.private_files import find_private
from evopolicygym._base.snapshot import files_of
from evopolicygym._records.programs import assemble
from evopolicygym._records.run_files import RunStart
from evopolicygym._records.runs import AgentInvocation, RunConfig
from evopolicygym._sandbox.template import plan_confinement
from evopolicygym.agents import CodingAgent
from evopolicygym.authoring import SchemaBenchmark
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError, RunSetupError
from evopolicygym.evaluation import EvaluationConfig, Evaluator
from evopolicygym.execution import Execution, ProcessExecution, RayExecution
from evopolicygym.program import Program
from evopolicygym.run import _access, _agent
from evopolicygym.run._briefing import write_instructions
from evopolicygym.run._events import RunObserver
from evopolicygym.run._layout import Layout
from evopolicygym.run._plan import Plan, plan_run
from evopolicygym.run._stored import StoredRun, is_run_record
from evopolicygym.skills import AgentSkill, AgentSkillLimits
from evopolicygym.trajectory import version_difference, version_of

_MOST_SKILLS = 16
_MOST_SKILL_FILES = 2048
_MOST_SKILL_BYTES = 64 * 2**20


def require(kind: type, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, kind) or isinstance(value, type):
            raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")


def check_observer(observer: RunObserver | None) -> None:
    if observer is not None:
        require(RunObserver, observer=observer)


def check_skills(skills: Sequence[AgentSkill]) -> None:
    for skill in skills:
        require(AgentSkill, skills=skill)
    names = [skill.name for skill in skills]
    if twice := [name for name in names if names.count(name) > 1]:
        raise RunSetupError(f"two Skills are named {twice[0]}")
    for amount, most, unit in (
        (len(skills), _MOST_SKILLS, "Skills"),
        (sum(skill.file_count for skill in skills), _MOST_SKILL_FILES, "files of Skills"),
        (sum(skill.total_bytes for skill in skills), _MOST_SKILL_BYTES, "bytes of Skills"),
    ):
        if amount > most:
            raise RunSetupError(f"a Run may have {most:,} {unit}, not {amount:,}")


def check_no_secrets(program: Program, skills: Sequence[AgentSkill]) -> None:
    """The agent gets these files. A Program that was read from a record has not been looked at."""
    parts: dict[str, Program | AgentSkill] = {"the Program": program}
    parts |= {f"the Skill {skill.name}": skill for skill in skills}
    for title, part in parts.items():
        if private := find_private(files_of(part)):
            raise RunSetupError(
                f"{title} holds {private}, which the agent must not see; move it elsewhere"
            )


def stored_skills(layout: Layout, stored: StoredRun) -> list[AgentSkill]:
    limits = AgentSkillLimits(_MOST_SKILL_FILES, *[_MOST_SKILL_BYTES] * 3)
    skills = []
    for name, digest in stored.skill_digests.items():
        skills.append(AgentSkill.from_directory(layout.skills / name, limits=limits))
        if skills[-1].digest != digest:
            raise RunSetupError(f"{layout.skills / name} has changed since the Run recorded it")
    return skills


def new_folder(record_to: str | os.PathLike[str]) -> Path:
    path = Path(record_to)
    if os.path.lexists(path):
        advice = "resume it, or choose another" if is_run_record(path) else "choose a new folder"
        raise RunSetupError(f"{path} already exists; {advice}")
    if not path.parent.is_dir():
        raise RunSetupError(f"the folder {path.parent} does not exist")
    if os.pathsep in str(path := path.resolve()):
        raise RunSetupError(f"{path} has a {os.pathsep!r}, so it cannot be on the agent's PATH")
    return path


def store_path(trajectories: str | os.PathLike[str] | None, layout: Layout) -> Path | None:
    if trajectories is None:
        return None
    path = Path(trajectories).resolve()
    if path.is_relative_to(layout.root):
        raise RunSetupError(f"the trajectory store {path} must be outside the Run's record")
    return path


def evaluator(benchmark: Benchmark, execution: Execution | None, config: RunConfig) -> Evaluator:
    settings = EvaluationConfig(
        episode_timeout_seconds=config.episode_timeout_seconds,
        environment_timeout_seconds=config.environment_timeout_seconds,
        workers=config.workers,
    )
    try:
        return Evaluator(benchmark, execution=execution, config=settings)
    except EvaluationError as error:
        if type(error) is not EvaluationError:  # ConfinementError, say
            raise
        raise RunSetupError(str(error)) from error.__cause__


def is_confined(execution: Execution | None) -> bool:
    """Whether the agent is. Raises ConfinementError if it should be, and cannot."""
    process = execution.process if isinstance(execution, RayExecution) else execution
    return plan_confinement(process or ProcessExecution.confined()).confined


def invocation(
    agent: CodingAgent,
    benchmark: Benchmark,
    config: RunConfig,
    skills: Sequence[AgentSkill],
    layout: Layout,
    trajectories: Path | None,
    *,
    confined: bool,
    resumed: bool,
) -> AgentInvocation:
    instructions = write_instructions(benchmark, config, skills, confined=confined, resumed=resumed)
    built = _agent.invoke(agent, instructions)
    if confined:
        _access.check_settings(built, _access.host_secrets(benchmark, layout.root, trajectories))
    return built


def same_plan(benchmark: Benchmark, config: RunConfig, start: RunStart) -> Plan:
    """The Run's plan, if this is the Run's Benchmark."""
    spec, recorded = benchmark.spec, start.benchmark
    if spec.id != recorded.id:
        raise RunSetupError(f"this Run is of the Benchmark {recorded.id}, not {spec.id}")
    if spec.environment_digest != recorded.environment_digest:
        raise RunSetupError(
            f"this Run had other parameters: {dict(recorded.environment_parameters)}"
        )
    if start.version:
        difference = version_difference(start.version, version_of(benchmark))
    else:
        horizons = recorded.max_episode_steps, spec.max_episode_steps
        difference = "the horizon ({}, then {})".format(*horizons) if len({*horizons}) > 1 else ""
    plan = plan_run(benchmark, config)
    if plan.pool_digest() != start.plan_digest:
        cause = f"; it has changed in {difference}" if difference else ""
        raise RunSetupError(
            f"the Benchmark now plans other Episodes than when this Run began{cause}"
        )
    if difference:
        raise RunSetupError(
            f"the Benchmark has changed since this Run began, in {difference}; scores from before "
            "and after would not compare, so restore it or start a new Run"
        )
    return plan


def rehearse(evaluator: Evaluator, benchmark: Benchmark, program: Program, plan: Plan) -> None:
    """Open one Environment for a Program that has this one's imports and stops at once.

    That finds a missing simulator now, and leaves the processes warm for the first submission. A
    hand-written Benchmark may keep state, so it gets no call that the agent did not pay for.
    """
    if isinstance(benchmark, SchemaBenchmark):
        files = {name: program.read_bytes(name) for name in program.files}
        files["policy.py"] = b"raise SystemExit\n" + files["policy.py"]
        evaluator.evaluate(assemble(files), plan.pool[:1])
