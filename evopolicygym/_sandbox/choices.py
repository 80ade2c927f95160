"""The caller's choice of how Policies are run."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

StartMethod: TypeAlias = Literal["fork", "spawn"]

DEFAULT_MEMORY_LIMIT = 4 * 2**30
DEFAULT_SCRATCH_LIMIT = 2**30
_MIN_SCRATCH_LIMIT = 2**20
_MIN_MEMORY_LIMIT = 64 * 2**20  # the interpreter alone needs about half of this


def default_start_method() -> StartMethod:
    """Forking is safe on Linux only: macOS's system libraries crash in a forked child."""
    return "fork" if sys.platform == "linux" else "spawn"


@dataclass(frozen=True, init=False)
class ProcessExecution:
    """Runs each Episode's Policy in a new process on this machine."""

    is_confined: bool
    memory_limit_bytes: int | None
    """The most address space that a confined Policy may use."""
    start_method: StartMethod
    scratch_limit_bytes: int | None
    """The most that a confined Policy may keep in its scratch folder."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("use ProcessExecution.confined() or ProcessExecution.unsafe()")

    @classmethod
    def confined(
        cls,
        *,
        memory_limit_bytes: int = DEFAULT_MEMORY_LIMIT,
        scratch_limit_bytes: int = DEFAULT_SCRATCH_LIMIT,
    ) -> ProcessExecution:
        """The default. A Policy reads its Program and the Python installation, and little else.

        Needs Linux with Landlock, on x86-64 or aarch64; elsewhere evaluation raises
        ConfinementError.
        """
        for name, limit, least in (
            ("memory", memory_limit_bytes, _MIN_MEMORY_LIMIT),
            ("scratch", scratch_limit_bytes, _MIN_SCRATCH_LIMIT),
        ):
            if type(limit) is not int or not least <= limit < 2**63:
                raise ValueError(
                    f"the {name} limit must be a whole number of bytes, {least >> 20} MiB or more"
                )
        return cls._make(True, "fork", memory_limit_bytes, scratch_limit_bytes)

    @classmethod
    def unsafe(cls, *, start_method: StartMethod | None = None) -> ProcessExecution:
        """No confinement: a Policy can do whatever its user can, including reading the seeds.

        Processes are forked on Linux and spawned elsewhere, unless `start_method` says otherwise.
        """
        if start_method not in (None, "fork", "spawn"):
            raise ValueError(f"start_method must be 'fork' or 'spawn', not {start_method!r}")
        return cls._make(False, start_method or default_start_method(), None, None)

    @classmethod
    def _make(
        cls, confined: bool, method: StartMethod, memory: int | None, scratch: int | None
    ) -> ProcessExecution:
        execution = object.__new__(cls)
        vars(execution).update(
            is_confined=confined,
            start_method=method,
            memory_limit_bytes=memory,
            scratch_limit_bytes=scratch,
        )
        return execution


@dataclass(frozen=True)
class RayExecution:
    """Spreads Episodes over a Ray cluster, where each node runs Policies as `process` says.

    `address` is what `ray.init` takes; None uses the connection that this process already has.
    Every node needs this package and the Benchmark's.
    """

    address: str | None = None
    process: ProcessExecution = field(default_factory=ProcessExecution.confined)

    def __post_init__(self) -> None:
        if self.address is not None and (type(self.address) is not str or not self.address):
            raise TypeError("address must be a non-empty str or None")
        if type(self.process) is not ProcessExecution:
            raise TypeError("process must be a ProcessExecution")


Execution: TypeAlias = ProcessExecution | RayExecution
"""Where Policies run: in processes on this machine, or on a Ray cluster."""
