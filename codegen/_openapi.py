"""What OpenAPI adds to JSON Schema: a document around the schemas, and `discriminator`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from codegen._locating import Unresolved
from codegen._references import Index, Site

if TYPE_CHECKING:
    from codegen._documents import Location

_COMPONENT_NAME = re.compile(r"[\w-]+(\.(?!json$|ya?ml$)[\w-]+)*")


class Discriminators:
    """Works out which schema each value of a discriminating property stands for."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._members: dict[Site, dict[str, Site]] = {}
        self._ancestors: dict[Site, set[Site]] = {}

    def members(self, site: Site) -> dict[str, Site]:
        """The schema of each tag. Empty where there is no discriminator, or nothing to choose."""
        if site not in self._members:
            is_there = "discriminator" in site.schema and "discriminator" in site.draft.keywords
            is_ignored = site.draft.legacy and "$ref" in site.schema
            self._members[site] = self._read(site) if is_there and not is_ignored else {}
        return self._members[site]

    def inherits(self, reference: Site, target: Site) -> bool:
        """Whether `reference` is the entry of an `allOf` by which a member extends `target`."""
        members = self.members(target).values()
        return any(
            reference in self._extended(each)
            for member in members
            for each in (member, *self._ancestors_of(member))
        )

    def _read(self, site: Site) -> dict[str, Site]:
        match site.schema["discriminator"]:
            case {"propertyName": str(), "mapping": dict(mapping)}:
                pass
            case {"propertyName": str(), **rest} if "mapping" not in rest:
                mapping = {}
            case _:
                cause = "expected `propertyName` and, if wanted, a `mapping` from values to schemas"
                return self._refuse(site, cause, ())
        members: dict[str, Site] = {}
        for tag, written in mapping.items():
            is_name = _COMPONENT_NAME.fullmatch(str(written))
            reference = f"#/components/schemas/{written}" if is_name else str(written)
            try:
                target = self._index.resolve(site, reference)
            except Unresolved as reason:
                return self._refuse(site, f"cannot resolve {written!r}: {reason}", ("mapping", tag))
            if not isinstance(target, Site):
                return self._refuse(site, "must lead to the schema of an object", ("mapping", tag))
            members[tag] = target
        mapped = set(members.values())
        if branches := self._branches(site):
            candidates = list(map(self._target, branches))
            if None in candidates:  # a branch that is written in place has no name to go by
                cause = "is ignored, since not every alternative is a `$ref`"
                self._index.warnings.append(site.problem(cause, "discriminator"))
                return {}
        else:
            components = self._index.components(site.document).values()
            heirs = [c for c in components if isinstance(c, Site) and site in self._ancestors_of(c)]
            candidates = [*heirs, site] if heirs or members else []
        for each in candidates:
            if each and each not in mapped:
                members.setdefault(_implicit_tag(each), each)
        return members

    def _refuse(self, site: Site, cause: str, steps: Location) -> dict[str, Site]:
        self._index.problems.append(site.problem(cause, "discriminator", *steps))
        return {}

    def _branches(self, site: Site) -> list[Site | None]:
        written = site.schema.get("oneOf") or site.schema.get("anyOf") or ()
        return [self._index.sites.get(id(schema)) for schema in written]

    def _extended(self, site: Site) -> list[Site]:
        entries = (self._index.sites.get(id(schema)) for schema in site.schema.get("allOf", ()))
        return [site, *filter(None, entries)]

    def _target(self, site: Site | None) -> Site | None:
        if site is None or "$ref" not in site.schema:
            return None
        try:
            target = self._index.resolve(site, str(site.schema["$ref"]))
        except Unresolved:  # reported where the reference is read
            return None
        return target if isinstance(target, Site) else None

    def _ancestors_of(self, site: Site) -> set[Site]:
        if site not in self._ancestors:
            found = self._ancestors[site] = set()
            for parent in filter(None, map(self._target, self._extended(site)[1:])):
                found |= {parent, *self._ancestors_of(parent)}
        return self._ancestors[site]


def _implicit_tag(site: Site) -> str:
    """A schema's key, or else the name of its file."""
    name = site.document.uri.rpartition("/")[2].rpartition(".")[0]
    return str(site.location[-1]) if site.location else name
