"""The names, constants and helper functions of the module being written."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable

from codegen._drafts import Dialect
from codegen._emit.text import Lines
from codegen._naming import Namespace, snake_case
from codegen._nodes import Kind
from codegen._views import View

_BUILTINS = (
    "all any bool bytes classmethod dict enumerate float frozenset int isinstance len list object property "
    "range set str sum tuple type"
)
_OWN_VARIABLES = "attrs check deep error evaluated inf isfinite key mismatch runtime tag value"
_KIND_WORDS = {Kind.OBJECT: "object", Kind.ARRAY: "list", Kind.STRING: "string"}
_ELEMENTS = ("item", "element", "member", "leaf")
_RESERVED_VARIABLES = (*_BUILTINS.split(), *_OWN_VARIABLES.split(), *_ELEMENTS, "items")


def variables() -> Namespace:
    """The free names inside one generated function."""
    return Namespace(_RESERVED_VARIABLES)


def element_of(container: str) -> str:
    """The variable of a loop over `container`, which may be that of an outer loop."""
    return _ELEMENTS[_ELEMENTS.index(container) + 1 if container in _ELEMENTS else 0]


class Scope:
    """Functions are written from a queue, so that a long chain of references nests no calls."""

    def __init__(self, dialect: Dialect, *, in_memory: bool = False) -> None:
        self.dialect = dialect
        self.in_memory = in_memory
        """Such code can import nothing of `evopolicygym`, and so knows a tensor by its class name."""
        self.constants: Lines = []
        self.functions: list[Lines] = []
        self.tables: Lines = []
        """Constants that mention functions or classes, and so come last."""
        self.imported_class: Callable[[View], str | None] = lambda view: None
        """The name of a view's class, if another module defines it and so has its functions."""
        self._names = Namespace()
        self._stems: dict[View, str] = {}
        self._stem_names = Namespace()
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
        if view not in self._stems:
            kind = _KIND_WORDS.get(view.kinds)
            others = [f"{stem(view)}_{kind}"] if kind else []
            name = self._stems[view] = self._stem_names.claim(stem(view), *others)
            if cls := self.imported_class(view):
                self._known |= {(each, view): f"_{each}_{name}" for each in ("check", "build")}
                self.constants.append(f"_check_{name}, _build_{name} = runtime.functions_of({cls})")
        return self.function((verb, view), lambda: f"{verb}_{self._stems[view]}", write)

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
