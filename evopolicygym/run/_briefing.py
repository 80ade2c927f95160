"""What an agent is told and given: its instructions, the public contract, its types and Skills."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from evopolicygym._base.file_tree import File
from evopolicygym._base.text import clip
from evopolicygym._records import BenchmarkSpec
from evopolicygym._records.runs import RunConfig
from evopolicygym._sandbox import landlock
from evopolicygym.authoring import SchemaBenchmark
from evopolicygym.benchmark import Benchmark
from evopolicygym.run._files import as_text
from evopolicygym.run._rules import Budget
from evopolicygym.run._workspace import Workspace
from evopolicygym.skills import AgentSkill

# The instructions travel as one argument, which Linux limits to 128 KiB.
_MOST_DESCRIPTION_CHARACTERS = 20_000

_INSTRUCTIONS = """\
# Improve a Policy for {spec.id}

{description}

Write the Policy whose `{spec.primary_metric}` is as {best} as you can make it, on Episodes that \
you have not seen. An Episode has at most {spec.max_episode_steps} steps.{retries}

## Your workspace

- `program/` is the Policy. `policy.py` defines `make_policy(context)`, which returns an object \
with `act(observation)`; that returns the action. Other modules in the folder can be imported. \
Each Episode runs in a new process, which has {config.episode_timeout_seconds:g} seconds and \
cannot count on a network or on files outside the folder.
- `benchmark/spec.json` has the observation space, the action space and the parameters.
{types}- `feedback/submissions/ID/feedback.json` has a submission's score, the outcome of each \
Episode and the traceback of each failure. `artifacts/` beside it has further evidence, such as \
traces, in which Episodes may be numbered from 0 within the submission. Large files of old \
submissions may be removed; `availability.json` says which. `feedback/latest.json` points to the \
newest.
- `analysis/` is for your own notes and scripts.
{skills}
## Commands

    evopolicygym-session submit program --episodes 0:{example}
    evopolicygym-session status
    evopolicygym-session finish submission-000001

Run them in the workspace. Each prints one line of JSON.

`submit` evaluates `program/` as it is then. `--episodes` takes increasing indices and half-open \
ranges, separated by commas, such as `0:3,7`. An index is always the same Episode, so compare \
Programs on the same indices, and use new ones to see whether a gain is real.

`finish` ends your work and cannot be taken back. {finish} If you exit without it, the Run has no \
final Program.

## Limits

- The budget is {config.episode_budget} Episodes. Each Episode of each submission costs one, also \
if it fails or was played before. A refused request costs nothing. {spending}
- The pool has the indices 0 to {last_index}.{repeats}
- You have at most {config.max_submissions} submissions, of at most \
{budget.largest_submission} Episodes each.
- You have {config.agent_timeout_seconds:g} seconds in all, evaluations included.
- Play Episodes through `submit` only: do not run, install or rebuild the simulator, and do not \
look for seeds or for the Host's files.
"""
_TYPES = """\
- `benchmark/{folder}` has the types of observations and actions, which the Policy may import as \
`{module}`. Where mypy is installed, `mypy --strict program` finds mistakes before they cost budget.
"""
_RETRIES = """ \
It goes on after up to {limit} refused actions, each with a penalty of {penalty:g}. `act` then gets \
the same observation again, after the Policy's `on_refusal(reason)` if it has that method."""
_REPEATS = " There are {0} tasks to train on, so the indices from {0} on repeat them."
_CONFINED = """
## Your confinement

- You can write only in the workspace, `$TMPDIR` and `$HOME`. The last two are yours alone, and are \
emptied when you stop. `/tmp` and `/dev/shm` are closed, and so are Unix sockets with a name.
- Python's `multiprocessing` therefore has no pools, queues, locks or managers, and neither has \
`ProcessPoolExecutor`. To work in parallel, run `subprocess.run` from a `ThreadPoolExecutor`.
"""
_NO_RENAMING = """\
- A file cannot be renamed or linked into another folder. Use `mv` or `shutil.move`, which copy it.
"""
_RESUMED = """
## This Run was interrupted

You are taking it up again. `evopolicygym-session status` shows what has been submitted and what is \
left of the limits above. `program/` and `analysis/` are as they were left.
"""


def public_module(benchmark: Benchmark) -> str | None:
    return benchmark.contract.public_module if isinstance(benchmark, SchemaBenchmark) else None


def write_instructions(
    benchmark: Benchmark,
    config: RunConfig,
    skills: Sequence[AgentSkill],
    *,
    confined: bool,
    resumed: bool,
) -> str:
    spec, budget, module = benchmark.spec, Budget(config), public_module(benchmark)
    description = spec.description.replace("\0", " ")
    if len(description) > _MOST_DESCRIPTION_CHARACTERS:
        description = f"{clip(description, _MOST_DESCRIPTION_CHARACTERS)} (see benchmark/spec.json)"
    file = benchmark if isinstance(benchmark, SchemaBenchmark) else None
    retries, tasks = file and file.contract.retries, file and file.task_count(config.split)
    return (
        _INSTRUCTIONS.format(
            spec=spec,
            config=config,
            budget=budget,
            description=description,
            best="high" if spec.score_direction == "maximize" else "low",
            types=_TYPES.format(module=module, folder=module.replace(".", "/")) if module else "",
            skills="".join(
                f"- `skills/{skill.name}/SKILL.md` is advice for this task. Read it first.\n"
                for skill in skills
            ),
            example=min(budget.largest_submission, config.episode_budget, 5),
            last_index=budget.pool_size - 1,
            retries=_RETRIES.format(**retries) if retries else "",
            repeats=_REPEATS.format(tasks) if tasks and tasks < budget.pool_size else "",
            finish=(
                f"Name up to {budget.max_candidates} submissions, the one you prefer first; the Host "
                "keeps the one that does best on held-out Episodes."
                if config.validation
                else "Name the one submission that is to be the final Program."
            ),
            spending=(
                "You must spend all of it before you finish."
                if budget.must_be_spent
                else "You may finish early."
            ),
        )
        + (_confinement() if confined else "")
        + (_RESUMED if resumed else "")
    )


def _confinement() -> str:
    return _CONFINED + (_NO_RENAMING if landlock.abi_version() == 1 else "")


def furnish(
    workspace: Workspace,
    spec: BenchmarkSpec,
    types_module: str | None,
    skills: Iterable[AgentSkill],
    instructions: str,
) -> None:
    workspace.put_file("INSTRUCTIONS.md", instructions)
    contract = {"spec.json": File(as_text(spec)), **_sources(types_module)}
    workspace.put_reference("benchmark", contract)
    workspace.put_reference(
        "skills",
        {f"{skill.name}/{path}": file for skill in skills for path, file in skill._files.items()},
        sealed=True,
    )


def _sources(module: str | None) -> dict[str, File]:
    """The generated module alone, and nothing else that its package may hold."""
    found = find_spec(module) if module else None
    if not (module and found and found.origin):
        return {}
    source, path = File(Path(found.origin).read_bytes()), module.replace(".", "/")
    if found.submodule_search_locations is None:
        return {f"{path}.py": source}
    return {f"{path}/__init__.py": source, f"{path}/py.typed": File(b"")}
