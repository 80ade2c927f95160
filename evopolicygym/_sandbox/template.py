"""The Host's end of a template: start it, give it Programs, and take Policy processes from it.

    Host --exec--> template --fork--> a child that plays one Episode
                            --fork--> the next child, which confines itself and waits

These hold throughout:

1. The template is a new interpreter, never a fork of the Host. It gets a `Setup` and a fixed set
   of environment variables, so no seed, scenario or credential of the Host's is in its memory.
2. Only a child runs or compiles a Program's code, and only after it has confined itself, unless
   the caller chose no confinement. The Host copies the source and the bytecode as mere bytes, and
   only after the template has imported the Program's libraries, under the same confinement.
3. A child does one job and is then killed. One plays at a time, and all see the same paths.
4. Every Episode starts from the same state, whatever was played or loaded before: the same modules,
   the same heap, untouched Program files and a new scratch folder. Where that could fail, `load`
   writes the files again or starts another template, so call it before each `start`.
5. A template that dies or cannot confine raises an EvaluationError. It is never a Policy's failure.
6. When the Host's end of the orders socket closes, however the Host goes, the template kills its
   children and removes its folder.

A Template is in one of two states. `load` leads to the second, and `close` back to the first:

    closed    no process and no files
    loaded    a template runs and holds one Program; `start` and `explain` may be called

`interpreter` has the process, `_setup` the messages, `_template_side` the other end, and `children`
the pipes.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from importlib.util import MAGIC_NUMBER, find_spec
from pathlib import Path
from time import time

from codegen.runtime import Unchecked
from evopolicygym._base.file_tree import write_files
from evopolicygym._base.snapshot import files_of
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.values import encode
from evopolicygym._records import Confinement
from evopolicygym._sandbox import _imports, _scratch, interpreter, landlock, wire
from evopolicygym._sandbox._setup import Setup
from evopolicygym._sandbox.children import Children, TemplateLost
from evopolicygym._sandbox.choices import DEFAULT_SCRATCH_LIMIT, ProcessExecution
from evopolicygym._sandbox.detail import write_detail
from evopolicygym._sandbox.hiding import hidden_paths, stand_ins
from evopolicygym._sandbox.policy_process import PolicyFailed, PolicyProcess
from evopolicygym._sandbox.removal import remove_tree
from evopolicygym._sandbox.seccomp import ARCHITECTURES
from evopolicygym.errors import ConfinementError, EvaluationError
from evopolicygym.program import Program

_UNCHECKED_PYC_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
_COMPILE_SECONDS = 10.0
_IMPORT_SECONDS = 120.0  # a first import of a large library may come from a slow disk
_FAR_FUTURE = 2**31 - 1


def plan_confinement(execution: ProcessExecution) -> Confinement:
    """What this system will enforce. Raises ConfinementError if that is less than was asked."""
    if not execution.is_confined:
        return Confinement(confined=False)
    if sys.platform != "linux":
        lack = "it is not Linux"
    elif os.uname().machine not in ARCHITECTURES or sys.maxsize < 2**32:
        lack = "its Python is neither x86-64 nor aarch64"
    elif not (abi := landlock.abi_version()):
        lack = "its kernel does not offer Landlock (Linux 5.13 or later)"
    else:
        mechanisms = ("landlock", "seccomp", "rlimits", "no_capabilities")
        return Confinement(True, mechanisms, abi, execution.memory_limit_bytes)
    raise ConfinementError(
        f"this system cannot confine a Policy, because {lack}. To run a Program that you trust "
        "with all your rights, pass --allow-unsafe-process or execution=ProcessExecution.unsafe()"
    )


class Template:
    """Runs one Policy process at a time. Stays warm from one Program to the next."""

    def __init__(self, execution: ProcessExecution, rules: Rules) -> None:
        self.confinement = plan_confinement(execution)
        self._execution = execution
        self._rules = rules
        self._public_module = rules.public_module
        self._context = _encode_context(rules)
        self._resources = ExitStack()
        self._program: Program | None = None
        self._policy_code: bytes | None = None
        self._asked = self._imports = _imports.Imports((), (), ())  # the second has the fit ones
        self._is_doubted = False

    def load(self, program: Program, meanwhile: Callable[[], object] = bool) -> None:
        """Make this the Program that `start` runs. `meanwhile` is called as a template starts."""
        if program == self._program and (self.confinement.confined or self._is_untouched()):
            return
        imports = _imports.scan(program, self._public_module)
        self._is_doubted = bool(imports.strangers) and self._execution.start_method == "fork"
        self._load(program, imports, meanwhile)

    def second_opinion(self) -> Template | None:
        """Once for a Program that uses unfamiliar libraries: a template that has not preloaded them.

        A library can break in a fork with no sign beforehand, as by remembering its process's id.
        """
        assert self._program is not None
        if not (self._is_doubted and (strangers := self._imports.strangers)):
            return None
        self._is_doubted = False
        other = Template(self._execution, self._rules)
        try:
            other._load(self._program, self._imports.without(*strangers, but=self._seeded()))
        except BaseException:
            other.close()
            raise
        return other

    def check_room(self, process: PolicyProcess, failure: str | None) -> None:
        """Raises EvaluationError if a full disk may have spoilt the Episode that has just ended."""
        if process.has_overfilled or not (failure or process.has_left_files()):
            return
        limit = self._setup.scratch_limit_bytes or DEFAULT_SCRATCH_LIMIT
        if _scratch.lacks_room(self._setup.root, process.pid, limit, failure or ""):
            raise EvaluationError(
                "the Host's temporary folder has no room for a Policy's files; "
                "make room there, or name another with TMPDIR"
            )

    def _load(
        self, program: Program, imports: _imports.Imports, meanwhile: Callable[[], object] = bool
    ) -> None:
        # What is preloaded shows, so it must depend on this Program and not on earlier ones.
        if (
            self._program is None
            or imports.preload != self._asked.preload
            or imports.others != self._asked.others
        ):
            self.close()
            self._imports, unfit = imports, []
            while name := self._launch(self._imports, meanwhile):
                unfit.append(name)
                self._imports = self._imports.without(*unfit, but=self._seeded())
                self.close()
        self._program, self._asked = program, imports
        remove_tree(self._setup.program)
        os.mkdir(self._setup.program)
        # Only a confined Policy is sure to leave a large file, which all workers share, as it is.
        write_files(files_of(program), Path(self._setup.program), share=self.confinement.confined)
        self._compile([name for name in program.files if name.endswith(".py")])
        for path in _walk(self._setup.program):
            # Reading leaves a future access time alone. Otherwise it could be a note to the next.
            os.utime(path, (_FAR_FUTURE, time()))
        self._written = _stamps(self._setup.program)

    def start(self, policy_seed: int, seconds: float) -> PolicyProcess:
        """A new process that has `seconds` to play one Episode. Close it before the next."""
        opening = wire.opening(wire.PLAY, policy_seed, self._asked.own, self._policy_code)
        return PolicyProcess(self._children.take(), opening, seconds)

    def explain(self, cause: str, process: PolicyProcess, seeds: Iterable[int]) -> str:
        """The public account of a failure, with none of these seeds in it."""
        assert self._program is not None
        return write_detail(cause, process.output(), self._setup, self._program, seeds)

    def close(self) -> None:
        """End the template and its child and remove their files. `load` starts another."""
        self._program = None
        self._resources.close()

    def _is_untouched(self) -> bool:
        """An unconfined Policy can write to its Program, which the next Episode must not see."""
        return _stamps(self._setup.program) == self._written

    def _launch(self, imports: _imports.Imports, meanwhile: Callable[[], object]) -> str | None:
        """Start the template; or else give the module that it could not preload."""
        keep, is_confined = self._resources.enter_context, self.confinement.confined
        process = keep(closing(interpreter.obtain(confined=is_confined)))
        self.pid = process.pid
        # This takes a while, and so does the interpreter's start.
        hidden = tuple(hidden_paths(self._rules.benchmark, imports.others)) if is_confined else ()
        self._setup = Setup(
            root=process.root,
            context=self._context,
            preload=imports.preload,
            imports=imports.others,
            packages=tuple(_locate("evopolicygym", "codegen", self._public_module)),
            hidden=hidden,
            stand_ins=stand_ins(self._public_module, hidden) if is_confined else {},
            spawn=self._execution.start_method == "spawn",
            landlock_abi=self.confinement.landlock_abi or 0,
            memory_limit_bytes=self._execution.memory_limit_bytes or 0,
            scratch_limit_bytes=self._execution.scratch_limit_bytes or 0,
        )
        self._setup.save()
        children = Children(self._setup, process.orders, process.supplies, process.log)
        self._children = keep(closing(children))
        self._resources.callback(process.stop)  # the children end before their pipes do
        try:
            self._children.await_template(process.pid, _IMPORT_SECONDS, meanwhile)
        except TemplateLost:
            if not (unfit := self._interrupted_import()):
                raise
            return unfit
        # The first two children are forked before the template has ended one, from a heap that
        # differs from all later ones'. That would show in the order of a set of objects. So one is
        # thrown away, and the other compiles the Program.
        self._children.take().close()
        return None

    def _interrupted_import(self) -> str | None:
        with suppress(OSError, IndexError):
            name = Path(self._setup.importing).read_text(errors="replace").split()[-1]
            return (
                name if any(f"{n}.".startswith(f"{name}.") for n in self._setup.preload) else None
            )
        return None

    def _seeded(self) -> list[str]:
        """Preloading these keeps a Policy's randomness the same, whatever else is left out."""
        with suppress(OSError):
            return Path(self._setup.seeded).read_text().split()
        return []

    def _compile(self, names: list[str]) -> None:
        """Cache bytecode for every Episode. A Policy process makes it; here it is only bytes."""
        self._policy_code = None
        opening = wire.opening(wire.COMPILE, *names)
        with closing(PolicyProcess(self._children.take(), opening, _COMPILE_SECONDS)) as process:
            try:
                compiled = process.act(encode(None))
            except PolicyFailed:
                return  # each Episode will meet the same trouble, and report it
        for name, code in zip(names, compiled if type(compiled) is list else (), strict=False):
            if type(code) is not bytes:
                continue
            if name == "policy.py":
                self._policy_code = code
                continue
            source = Path(self._setup.program, name)
            cache = (
                source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"
            )
            with suppress(OSError):
                cache.parent.mkdir(exist_ok=True)
                cache.touch()
            if cache.exists():  # half of it, on a full disk, would fail the Policy
                cache.write_bytes(_UNCHECKED_PYC_HEADER + code)


def _encode_context(rules: Rules) -> bytes:
    spec = rules.spec
    guide: Unchecked = rules.action_guide
    return wire.encode_unbounded(
        {
            "observation_space": spec.observation_space,
            "action_space": spec.action_space,
            "action_guide": guide,
            "checked_by": rules.public_module if rules.is_typed else None,
            "metadata": dict(spec.metadata),
            "environment_parameters": dict(spec.environment_parameters),
        }
    )


def _locate(*modules: str | None) -> Iterator[str]:
    """The folder or file of each module's top-level package."""
    for module in filter(None, modules):
        spec = find_spec(module.partition(".")[0])
        if spec and spec.origin:
            is_package = spec.submodule_search_locations is not None
            yield os.path.abspath(os.path.dirname(spec.origin) if is_package else spec.origin)


def _walk(root: str) -> Iterator[str]:
    for folder, _, names in os.walk(root):
        yield folder
        yield from (os.path.join(folder, name) for name in names)


def _stamps(root: str) -> dict[str, tuple[int, int]]:
    return {path: ((status := os.lstat(path)).st_ctime_ns, status.st_size) for path in _walk(root)}
