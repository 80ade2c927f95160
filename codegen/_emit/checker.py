"""Check functions compiled in memory, for values that are at hand while generating."""

from __future__ import annotations

import math

from codegen._emit.checks import Checks
from codegen._emit.scope import Scope
from codegen._views import View
from codegen.runtime import IN_MEMORY, Check, Unchecked
from codegen.runtime import v2 as runtime


class _Workshop:
    """A module that grows as checks are asked for."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._checks = Checks(scope)
        self.namespace: dict[str, Unchecked] = {
            "runtime": runtime,
            "inf": math.inf,
            "isfinite": math.isfinite,
            "ABSENT": runtime.ABSENT,
            "Mismatch": runtime.Mismatch,
            IN_MEMORY: [],
        }

    def compile(self, view: View) -> Check:
        scope = self._scope
        name = self._checks.function(view)
        if scope.finish_functions():
            lines = [line for function in scope.functions for line in function]
            source = "\n".join([*scope.constants, *lines, *scope.tables])
            self.namespace[IN_MEMORY].append(source)
            scope.constants, scope.functions, scope.tables = [], [], []
            # This file's `from __future__ import annotations` carries over to the source.
            exec(compile(source, "<generated checks>", "exec"), self.namespace)
        check: Check = self.namespace[name]
        return check


def checker_of(view: View) -> Check:
    anything = view.views.of([])
    if not isinstance(workshop := anything.memo.get(_Workshop), _Workshop):
        workshop = anything.memo[_Workshop] = _Workshop(Scope(view.views.dialect, in_memory=True))
    return workshop.compile(view)
