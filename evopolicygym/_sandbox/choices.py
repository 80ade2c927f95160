"""The caller's choice of how Policies are run."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

StartMethod: TypeAlias = Literal["fork", "spawn"]

DEFAULT_MEMORY_LIMIT = 4 * 2**30
_MIN_MEMORY_LIMIT = 64 * 2**20  # the interpreter alone needs about half of this


def default_start_method() -> StartMethod:
    """Forking is safe on Linux only: macOS's system libraries crash in a forked child."""
    return "fork" if sys.platform == "linux" else "spawn"


@dataclass(frozen=True, init=False)
class ProcessExecution:
    """Runs each Episode's Policy in a new process on this machine."""

    is_confined: bool
    memory_limit_bytes: int | None
    start_method: StartMethod

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("use ProcessExecution.confined() or ProcessExecution.unsafe()")

    @classmethod
    def confined(cls, *, memory_limit_bytes: int = DEFAULT_MEMORY_LIMIT) -> ProcessExecution:
        """The default. A Policy reads its Program and the Python installation, and little else.

        Needs Linux with Landlock, on x86-64 or aarch64; elsewhere evaluation raises
        ConfinementError.
        """
        if type(memory_limit_bytes) is not int or not (
            _MIN_MEMORY_LIMIT <= memory_limit_bytes < 2**63
        ):
            raise ValueError("the memory limit must be a whole number of bytes, 64 MiB or more")
        return cls._make(True, memory_limit_bytes, "fork")

    @classmethod
    def unsafe(cls, *, start_method: StartMethod | None = None) -> ProcessExecution:
        """No confinement: a Policy can do whatever its user can, including reading the seeds.

        Processes are forked on Linux and spawned elsewhere, unless `start_method` says otherwise.
        """
        if start_method not in (None, "fork", "spawn"):
            raise ValueError(f"start_method must be 'fork' or 'spawn', not {start_method!r}")
        return cls._make(False, None, start_method or default_start_method())

    @classmethod
    def _make(cls, confined: bool, memory: int | None, method: StartMethod) -> ProcessExecution:
        execution = object.__new__(cls)
        vars(execution).update(is_confined=confined, memory_limit_bytes=memory, start_method=method)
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
