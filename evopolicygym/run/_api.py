"""Start, resume and assess a Run. Whatever can be wrong is found before the agent starts."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from evopolicygym._records import run_files as files
from evopolicygym._records.programs import check_outside
from evopolicygym._records.runs import AssessmentConfig, RunConfig, RunResult, ValidationConfig
from evopolicygym.agents import CodingAgent
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import AgentRunError, RunSetupError
from evopolicygym.execution import Execution
from evopolicygym.policy import PolicyValue
from evopolicygym.program import Program
from evopolicygym.run import _access, _preflight
from evopolicygym.run._events import RunObserver
from evopolicygym.run._host import Host
from evopolicygym.run._layout import Layout
from evopolicygym.run._plan import plan_run
from evopolicygym.run._record import create_record, open_record
from evopolicygym.run._rules import Refusal, check_candidates, shortlist
from evopolicygym.run._stored import StoredRun, locate, read_run
from evopolicygym.skills import AgentSkill

if TYPE_CHECKING:
    from evopolicygym.trajectory import Store
from evopolicygym.trajectory import version_of


def run(
    initial_program: Program,
    benchmark: Benchmark,
    *,
    agent: CodingAgent,
    record_to: str | os.PathLike[str],
    execution: Execution | None = None,
    config: RunConfig | None = None,
    skills: Iterable[AgentSkill] = (),
    observer: RunObserver | None = None,
    trajectories: str | os.PathLike[str] | None = None,
) -> RunResult:
    """Let `agent` improve a Program, and record it all in the new folder `record_to`.

    The agent and its Policies are confined unless `execution` is `ProcessExecution.unsafe()`.
    `trajectories` is a store that gets the submissions' Episodes.

    Before the agent starts, this raises AgentRunError for settings that cannot be used and
    EvaluationError if the Benchmark cannot plan or play. Later faults are terminal reasons. After
    Ctrl-C, or any other death of this process, `resume` goes on.
    """
    return start(
        initial_program,
        benchmark,
        agent=agent,
        record_to=record_to,
        execution=execution,
        config=config,
        skills=skills,
        observer=observer,
        trajectories=trajectories,
    ).result()


def start(
    initial_program: Program,
    benchmark: Benchmark,
    *,
    agent: CodingAgent,
    record_to: str | os.PathLike[str],
    execution: Execution | None = None,
    config: RunConfig | None = None,
    skills: Iterable[AgentSkill] = (),
    observer: RunObserver | None = None,
    trajectories: str | os.PathLike[str] | None = None,
    notes: Mapping[str, PolicyValue] | None = None,
) -> StoredRun:
    """As `run`, but gives the record, which leaves Programs and Artifacts on disk.

    `notes` are kept in it for the caller.
    """
    config, skills = RunConfig() if config is None else config, tuple(skills)
    _preflight.require(Program, initial_program=initial_program)
    _preflight.require(RunConfig, config=config)
    _preflight.require(CodingAgent, agent=agent)
    _preflight.check_observer(observer)
    _preflight.check_skills(skills)
    _preflight.check_no_secrets(initial_program, skills)
    if config.seed is None:
        config = attrs.evolve(config, seed=secrets.randbits(64))
    else:
        _access.hide_seed(config.seed)
    with _recording(), ExitStack() as stack:
        evaluator = stack.enter_context(_preflight.evaluator(benchmark, execution, config))
        layout = Layout(_preflight.new_folder(record_to))
        store_path = _preflight.store_path(trajectories, layout)
        for path in filter(None, (record_to, trajectories)):
            check_outside(initial_program, path, RunSetupError)
        plan = plan_run(benchmark, config)
        version = version_of(benchmark)
        confined = _preflight.is_confined(execution)
        invocation = _preflight.invocation(
            agent, benchmark, config, skills, layout, store_path, confined=confined, resumed=False
        )
        _preflight.rehearse(evaluator, benchmark, initial_program, plan)
        store = _open_store(stack, store_path)
        kind = type(benchmark)
        beginning = files.RunStart(
            run_id=secrets.token_hex(8),
            benchmark=benchmark.spec,
            benchmark_class=f"{kind.__module__}:{kind.__qualname__}",
            plan_digest=plan.pool_digest(),
            config=config,
            initial_program_digest=initial_program.digest,
            skills=[files.SkillEntry(skill.name, skill.digest) for skill in skills],
            trajectories=store_path,
            notes=notes or {},
            version=version,
        )
        create_record(layout.root, beginning, initial_program, skills)
        record = stack.enter_context(open_record(layout, observer))
        record.events.emit(
            "run_started", benchmark_id=beginning.benchmark.id, episode_budget=config.episode_budget
        )
        host = Host(record, benchmark, config, plan, evaluator, store)
        host.hold_session(read_run(layout.root), invocation, skills, confined=confined)
        host.conclude()
    return read_run(layout.root)


def resume(
    record: str | os.PathLike[str],
    benchmark: Benchmark,
    *,
    agent: CodingAgent | None = None,
    execution: Execution | None = None,
    observer: RunObserver | None = None,
) -> StoredRun:
    """Take a Run to its end, with the same Episodes and what is left of the budget.

    Its Host died, a fault of the Host or the Benchmark ended it, or its agent failed before it had
    submitted anything, as when it could not log in. Any other Run is only read.
    `agent` is needed unless the agent had finished or exited. Raises AgentRunError
    if `benchmark` is not the Run's, or another Host is running it.
    """
    if agent is not None:
        _preflight.require(CodingAgent, agent=agent)
    _preflight.check_observer(observer)
    layout = locate(record)
    with _recording(), ExitStack() as stack:
        opened = stack.enter_context(open_record(layout, observer))
        stored = read_run(layout.root)
        if not stored.can_resume:
            return stored
        config, confined = stored.config, _preflight.is_confined(execution)
        evaluator = stack.enter_context(_preflight.evaluator(benchmark, execution, config))
        plan = _preflight.same_plan(benchmark, config, opened.start)
        invocation = store = None
        skills = _preflight.stored_skills(layout, stored)
        if opened.needs_agent:
            if agent is None:
                raise RunSetupError("the session of this Run is open, so it needs an agent")
            store_path = stored.trajectories
            invocation = _preflight.invocation(
                agent,
                benchmark,
                config,
                skills,
                layout,
                store_path,
                confined=confined,
                resumed=True,
            )
            _preflight.rehearse(evaluator, benchmark, stored.initial_program(), plan)
            store = _open_store(stack, store_path)
        opened.reopen()
        opened.events.emit(
            "run_resumed",
            submissions=len(opened.charges),
            episodes_remaining=stored.episodes_remaining,
        )
        host = Host(opened, benchmark, config, plan, evaluator, store)
        if invocation:
            host.hold_session(stored, invocation, skills, confined=confined)
        host.conclude()
    return read_run(layout.root)


def assess(
    record: str | os.PathLike[str],
    benchmark: Benchmark,
    *,
    candidates: Sequence[str] = (),
    validation: ValidationConfig | None = None,
    assessment: AssessmentConfig | None = None,
    execution: Execution | None = None,
    observer: RunObserver | None = None,
) -> StoredRun:
    """Validate and assess the submissions of a Run that has ended without. Its reason stays.

    The phases are the Run's own unless they are given. The candidates are those that the agent
    named or, if it named none, the distinct Programs with the best training scores. A result that
    the record has is never replaced, so that held-out Episodes cannot be used to choose twice.
    """
    _preflight.check_observer(observer)
    layout = locate(record)
    with _recording(), ExitStack() as stack:
        opened = stack.enter_context(open_record(layout, observer))
        stored = read_run(layout.root)
        if stored.terminal_reason is None:
            raise RunSetupError(f"the Run in {layout.root} has not ended; resume it first")
        chosen = stored.selected_submission_id
        if (chosen and (candidates or validation)) or (stored.assessment and assessment):
            raise RunSetupError(
                f"this Run has already {'assessed' if stored.assessment else 'chosen'} {chosen}"
            )
        config = attrs.evolve(
            stored.config,
            validation=validation or stored.config.validation,
            assessment=assessment or stored.config.assessment,
            max_submissions=2**63,  # it no longer bounds anything, such as max_candidates
        )
        if not (config.validation or config.assessment):
            raise RunSetupError("this Run has neither Validation nor Assessment, so give one")
        ids = [chosen] if chosen else _candidates(stored, config, candidates)
        evaluator = stack.enter_context(_preflight.evaluator(benchmark, execution, config))
        plan = _preflight.same_plan(benchmark, config, opened.start)
        host = Host(opened, benchmark, config, plan, evaluator)
        host.assess(chosen or host.validate(ids))
    return read_run(layout.root)


def _candidates(stored: StoredRun, config: RunConfig, given: Sequence[str]) -> Sequence[str]:
    if not stored.submissions:
        raise RunSetupError("this Run has no published submission")
    most = config.validation.max_candidates if config.validation else 1
    try:
        check_candidates(given, {each.submission_id for each in stored.submissions}, most)
    except Refusal as refusal:
        raise RunSetupError(str(refusal)) from None
    direction = stored.benchmark.score_direction
    return (
        given or stored.candidate_submission_ids or shortlist(stored.submissions, direction, most)
    )


def _open_store(stack: ExitStack, path: Path | None) -> Store | None:
    if path is None:
        return None
    from evopolicygym.trajectory import Store

    return stack.enter_context(Store(path, create=True))


@contextmanager
def _recording() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AgentRunError(f"the Host cannot keep the Run's record: {error}") from error
