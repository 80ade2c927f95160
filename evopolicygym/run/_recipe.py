"""A Run's Benchmark and agent as words, which its record keeps so that both can be built again."""

from __future__ import annotations

import os
import re
import shlex

import attrs

from evopolicygym import agents, catalog
from evopolicygym._records.converter import from_json, to_json
from evopolicygym._records.runs import Recipe
from evopolicygym.agents.tuner import TUNER
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError, RunSetupError
from evopolicygym.execution import Execution, ProcessExecution, RayExecution
from evopolicygym.policy import PolicyValue, copy_policy_value
from evopolicygym.run._layout import Layout
from evopolicygym.run._stored import StoredRun

_PROVIDERS = {
    "codex": agents.Codex,
    "claude-code": agents.ClaudeCode,
    "claude": agents.ClaudeCode,
    "kimi-code": agents.KimiCode,
    "kimi": agents.KimiCode,
    "qoder": agents.Qoder,
}
_OF_THE_BENCHMARK = ("benchmark", "param", "memory", "scratch")
_SCRIPT = re.compile(r"(?!program/)[\w~./-]+\.(py|sh|js)")
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'|\w+://\S+""")
_SHELL_SYNTAX = re.compile(r"[|&;<>]+|^\s*\w+=")


def as_notes(recipe: Recipe) -> dict[str, PolicyValue]:
    return {"folder": os.getcwd(), "options": copy_policy_value(to_json(recipe))}


def recall(given: Recipe, stored: StoredRun) -> Recipe:
    """Fill in what the Run was started with. Another agent gets none of the first one's options."""
    options, folder = stored.notes.get("options"), stored.notes.get("folder")
    try:
        earlier = from_json(Recipe, options if isinstance(options, dict) else {})
    except InputError as error:
        start = Layout(stored.path).start
        raise RunSetupError(f"{start} has no Recipe at /notes/options: {error}") from None
    names = _OF_THE_BENCHMARK if given.agent else attrs.fields_dict(Recipe)
    recipe = attrs.evolve(given, **{n: getattr(given, n) or getattr(earlier, n) for n in names})
    recipe = attrs.evolve(recipe, benchmark=recipe.benchmark or stored.benchmark_class)
    if not given.benchmark and str(recipe.benchmark).startswith("__main__:"):
        raise InputError("this Run's Benchmark was defined in a script; give BENCHMARK")
    if isinstance(folder, str) and ":" in str(recipe.benchmark):
        catalog.import_from(folder)
    return recipe


def anchor(recipe: Recipe) -> Recipe:
    """Make paths absolute: the agent runs in its workspace, and a Run may resume from elsewhere."""
    agent, executable = recipe.agent, recipe.executable
    return attrs.evolve(
        recipe,
        agent=_command(agent) if agent and agent not in (*_PROVIDERS, "tuner") else agent,
        executable=_absolute(executable) if executable and os.sep in executable else executable,
        agent_read=recipe.agent_read and tuple(map(_absolute, recipe.agent_read)),
        agent_settings=recipe.agent_settings and tuple(map(_absolute, recipe.agent_settings)),
    )


def build_benchmark(recipe: Recipe) -> Benchmark:
    assert recipe.benchmark
    return catalog.load_named(recipe.benchmark, recipe.param)


def build_execution(recipe: Recipe, execution: Execution | None) -> Execution | None:
    """`execution` with the recipe's limits, unless it is unconfined or has its own."""
    if isinstance(execution, RayExecution):
        return RayExecution(execution.address, _limited(execution.process, recipe))
    return _limited(execution or ProcessExecution.confined(), recipe)


def build_agent(recipe: Recipe) -> agents.CodingAgent:
    name = recipe.agent
    assert name
    _check_extensions(recipe)
    fields = attrs.fields_dict(_PROVIDERS[name]) if name in _PROVIDERS else {}
    # Feedback has pictures of Episodes.
    values: dict[str, object] = {"view_image": True} if "view_image" in fields else {}
    for option in ("model", "effort", "executable"):
        field = next((field for field in fields if field.endswith(option)), None)
        if value := getattr(recipe, option):
            if field is None:
                raise InputError(f"--{option} does not go with --agent {name}")
            values[field] = value
        elif field and fields[field].default is attrs.NOTHING:
            raise InputError(f"--agent {name} needs --{option}")
    if name not in _PROVIDERS:
        return _Extended(TUNER if name == "tuner" else agents.Command(shlex.split(name)), recipe)
    try:
        return _Extended(_PROVIDERS[name](**values), recipe)
    except ValueError as error:
        raise InputError(str(error)) from None


def _limited(process: ProcessExecution, recipe: Recipe) -> ProcessExecution:
    if not process.is_confined:
        return process
    limits, usual = {}, ProcessExecution.confined()
    for name in ("memory", "scratch"):
        own = getattr(process, field := f"{name}_limit_bytes")
        limits[field] = own if own != getattr(usual, field) else getattr(recipe, name) or own
    return ProcessExecution.confined(**limits)


def _absolute(path: str) -> str:
    return os.path.join(os.getcwd(), os.path.expanduser(path))


def _command(line: str) -> str:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise InputError(f"--agent is no command: {error}") from None
    if not words:
        raise InputError("--agent is no command: it is blank")
    if syntax := _SHELL_SYNTAX.search(_QUOTED.sub("_", line)):
        raise InputError(
            f"--agent runs without a shell, so {syntax[0].strip()!r} would not work; "
            "quote it, or give sh -c '...'"
        )
    for word in words[1:2]:
        if _SCRIPT.fullmatch(word) and not os.path.isfile(_absolute(word)):
            raise InputError(f"--agent names the script {word}, which does not exist")
    return shlex.join(_absolute(w) if os.path.isfile(_absolute(w)) else w for w in words)


def _check_extensions(recipe: Recipe) -> None:
    for variable in recipe.agent_env or ():
        name, has_value, _ = variable.partition("=")  # the value may be a key, and is not shown
        if has_value:
            raise InputError(f"--agent-env takes a name alone: export {name}, and give that name")
        if name not in os.environ:
            raise InputError(f"--agent-env names {name!r}, which is not set")
    for path in recipe.agent_settings or ():
        if not (path.endswith(os.sep) or os.path.exists(path)):
            raise InputError(
                f"--agent-settings names {path}, which does not exist; end it with / to have a "
                "folder made"
            )


@attrs.frozen
class _Extended:
    """An agent with the variables and paths that a recipe adds."""

    agent: agents.CodingAgent
    recipe: Recipe

    def build_invocation(self, task: agents.AgentTask) -> agents.AgentInvocation:
        built, given = self.agent.build_invocation(task), self.recipe
        return attrs.evolve(
            built,
            inherited_environment=(*built.inherited_environment, *(given.agent_env or ())),
            readable_paths=(*built.readable_paths, *(given.agent_read or ())),
            settings_paths=(*built.settings_paths, *(given.agent_settings or ())),
        )
