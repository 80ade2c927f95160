"""One run of the stages that come before emitting."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping

from codegen import _metaschemas
from codegen._drafts import Dialect
from codegen._nodes import Node
from codegen._options import DEFAULTS, Options
from codegen._problems import Problem, SchemaError
from codegen._reader import Reader
from codegen._references import Index, Site
from codegen._views import View, Views

_RECURSION_LIMIT = 6_000


class Compilation:
    """Schemas that may refer to each other, and the mistakes found in them so far."""

    def __init__(
        self,
        dialect: Dialect,
        resources: Mapping[str, object] | None = None,
        *,
        reads_files: bool = False,
        options: Options = DEFAULTS,
        is_trusted: bool = False,
        allows_unknown_keywords: bool = False,
        keeps_copies: bool = False,
    ) -> None:
        """With `keeps_copies`, each copy of a schema has a node, and so a place, of its own."""
        self.dialect = dialect
        self.index = Index(
            dialect, self._inspect, resources, reads_files=reads_files, options=options
        )
        self.views = Views(dialect)
        self._reader = Reader(self.index, joins_copies=dialect is Dialect.JSON and not keeps_copies)
        self._is_trusted = is_trusted
        self._allows_unknown_keywords = allows_unknown_keywords

    @property
    def problems(self) -> list[Problem]:
        return self.index.problems

    def node(self, site: Site | bool) -> Node:
        return self._reader.read(site)

    def view(self, site: Site | bool) -> View:
        return self.views.of([self.node(site)])

    def raise_problems(self) -> None:
        if self.problems:
            raise SchemaError(self.problems)

    def _inspect(self, site: Site) -> None:
        if not self._is_trusted and "//json-schema.org/" not in site.document.uri:
            _metaschemas.inspect(site, self.index, self.dialect, self._allows_unknown_keywords)


@contextlib.contextmanager
def room_to_recurse(name: str) -> Iterator[None]:
    """Allow for long chains of references, and refuse longer ones clearly."""
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, _RECURSION_LIMIT))
    try:
        yield
    except RecursionError:
        cause = "has too long a chain of references that passes through no object's properties"
        raise SchemaError.about(name, cause) from None
    finally:
        sys.setrecursionlimit(previous)
