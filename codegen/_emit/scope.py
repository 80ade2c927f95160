"""The names, constants and helper functions of the module being written."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable

from codegen._drafts import Dialect
from codegen._emit.text import Lines
from codegen._naming import Namespace, snake_case
from codegen._views import View

_BUILTINS = (
    "all any bool bytes classmethod dict enumerate float frozenset int isinstance len list object property "
    "range set str sum tuple type"
)
_OWN_VARIABLES = "attrs check deep error evaluated index inf item item_2 item_3 item_4 key mismatch runtime tag value"
_RESERVED_VARIABLES = (*_BUILTINS.split(), *_OWN_VARIABLES.split())


def variables() -> Namespace:
    """The free names inside one generated function."""
    return Namespace(_RESERVED_VARIABLES)


class Scope:
    """Functions are written from a queue, so that a long chain of references nests no calls."""

    def __init__(self, dialect: Dialect, *, in_memory: bool = False) -> None:
        self.dialect = dialect
        self.in_memory = in_memory
        """Such code can import nothing of the kernel, and so knows a tensor by its class name."""
        self.constants: Lines = []
        self.functions: list[Lines] = []
        self.tables: Lines = []
        """Constants that mention functions or classes, and so come last."""
        self.imported_class: Callable[[View], str | None] = lambda view: None
        """The name of a view's class, if another module defines it and so has its functions."""
        self._names = Namespace()
        self._known: dict[Hashable, str] = {}
        self._queue: deque[tuple[str, Callable[[str], Lines]]] = deque()

    def constant(self, hint: str, expression: str) -> str:
        if expression not in self._known:
            name = self._known[expression] = self._names.claim(f"_{hint.upper()}")
            self.constants.append(f"{name} = {expression}")
        return self._known[expression]

    def table(self, hint: str, annotation: str, expression: str) -> str:
        if expression not in self._known:
            name = self._known[expression] = self._names.claim(f"_{hint}")
            self.tables.append(f"{name}{annotation and ': '}{annotation} = {expression}")
        return self._known[expression]

    def function_of(self, verb: str, view: View, write: Callable[[str], Lines]) -> str:
        """The name of a view's `check` or `build` function."""
        if (verb, view) not in self._known and (cls := self.imported_class(view)):
            for each in ("check", "build"):
                self._known[each, view] = self._names.claim(f"_{each}_{stem(view)}")
            names = f"{self._known['check', view]}, {self._known['build', view]}"
            self.constants.append(f"{names} = runtime.functions_of({cls})")
        return self.function((verb, view), lambda: f"{verb}_{stem(view)}", write)

    def function(
        self, key: Hashable, hint: Callable[[], str], write: Callable[[str], Lines]
    ) -> str:
        """The name of the function for `key`, which `write(name)` will define once."""
        if key not in self._known:
            name = self._known[key] = self._names.claim(f"_{hint()}")
            self._queue.append((name, write))
        return self._known[key]

    def finish_functions(self) -> bool:
        """Write the functions asked for so far, and say whether there were any."""
        had_work = bool(self._queue)
        while self._queue:
            name, write = self._queue.popleft()
            self.functions.append(write(name))
        return had_work


def stem(view: View) -> str:
    """What the functions and constants of a view are named after."""
    return snake_case(view.site.name) if view.site else "value"
