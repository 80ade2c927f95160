"""Changes between benchmark files.

A key that has no rule here makes scores incomparable when it changes. So a key that the file
gains later is harmless only once someone has said so.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from codegen._documents import Document, Location
from codegen._drafts import Dialect
from codegen._nodes import Node
from codegen._options import Options
from codegen._problems import SchemaError
from codegen.changes import _contents
from codegen.changes._differences import Pairs
from codegen.changes._editions import Choice, Edition, templates_of
from codegen.changes._findings import Effect, Finding, findings
from codegen.changes._phrases import digest, shown
from codegen.changes._search import Draw
from codegen.changes._twins import twins
from codegen.formulas import FormulaError, is_formula, places
from codegen.runtime import Unchecked, identity

_WORDING = frozenset({"name", "description"})
_COMPARED_APART = frozenset({"id", "fixtures", "splits"})
_LONGEST_FACT = 400
_UNSET = {"$unset": True}
_SPACES: dict[str, tuple[Effect, Effect]] = {
    "observation_space": ("harmless", "breaking"),
    "action_space": ("breaking", "harmless"),
    "parameters": ("breaking", "harmless"),
    "step_metrics": ("harmless", "harmless"),
    "feedback": ("harmless", "harmless"),
}
"""What it does for a schema to lose values, and to gain them."""
_NOUNS = {
    "observation_space": "an observation",
    "action_space": "an action",
    "parameters": "the constructor",
    "scenario": "a scenario",
}
_TRIED = "no value that was tried shows a difference, but a parameter has too many to try them all"


def benchmark_changes(
    paths: tuple[Path, Path],
    documents: tuple[Document, Document],
    options: tuple[Options, Options],
    draw: Draw,
) -> list[Finding]:
    old, new = map(Edition, paths, documents, options)
    return _Comparison(old, new, draw).changes()


class _Comparison:
    def __init__(self, old: Edition, new: Edition, draw: Draw) -> None:
        self._old, self._new, self._draw = old, new, draw
        self._ids = old.facts["id"], new.facts["id"]
        self._has_new_id = all(map(self._is_renamed, self._choices(*self._ids)[0]))

    def changes(self) -> list[Finding]:
        old, new = self._old, self._new
        found: list[Finding] = []
        changed = {"$defs", "profiles"}
        for key in dict.fromkeys([*old.facts, *new.facts]):
            if key not in _WORDING | _COMPARED_APART:
                found += self._fact((key,), old.facts.get(key, _UNSET), new.facts.get(key, _UNSET))
        for key in dict.fromkeys([*old.file.spaces, *new.file.spaces]):
            found += (ones := list(self._space(key)))
            changed |= {key, key.replace("action_space", "tools")} if ones else set()
        everywhere = [*self._parameters(), *_contents.changes(old, new)]
        found += [
            each._replace(has_new_id=True) if self._has_new_id else each for each in everywhere
        ]
        if found:
            changed |= {each.place.pointer.partition("/")[2].partition("/")[0] for each in found}
        return [*found, *self._rewordings(changed if found else set())]

    def _rewordings(self, changed: set[str]) -> Iterator[Finding]:
        before, after = self._old.written.content, self._new.written.content
        for key in dict.fromkeys([*after, *before]):
            was, now = before.get(key, _UNSET), after.get(key, _UNSET)
            if key not in changed and identity(was) != identity(now):
                is_short = key in ("id", "name")
                message = _from_to(was, now) if is_short else "is written in another way"
                yield self._at((key,), "harmless", message)

    def _at(self, location: Location, effect: Effect, message: str) -> Finding:
        return Finding(effect, self._new.written.problem(location, message))

    # Choices of parameters

    def _choices(self, was: Unchecked, now: Unchecked) -> tuple[list[Choice], bool]:
        """The old parameters to compare two templates under, and whether they are all."""
        old, new = self._old, self._new
        names = [*old.names(was), *new.names(now)]
        choices, is_all = old.choices(names)
        if names:  # so that each id has its say
            more, is_all_too = old.choices([*names, *old.names(self._ids[0])])
            choices, is_all = (more, True) if is_all_too else ([*choices, *more], is_all)
        return [
            {key: value for key, value in each.items() if key not in old.fixed | new.fixed}
            for each in choices
            if new.takes({key: each[key] for key in names if key in each and key not in new.fixed})
        ], is_all

    def _is_renamed(self, choice: Choice) -> bool:
        with suppress(FormulaError):
            return bool(
                self._old.fact(self._ids[0], choice) != self._new.fact(self._ids[1], choice)
            )
        return False

    def _for_each(
        self,
        was: Unchecked,
        now: Unchecked,
        at: Location,
        compare: Callable[[Choice], Iterable[Finding]],
    ) -> Iterator[Finding]:
        """What `compare` finds under any choice. Each place is named once."""
        choices, is_all = self._choices(was, now)
        is_fixed = not (any(places(was)) or any(places(now)))
        found: dict[tuple[Effect, str, bool], dict[str, tuple[str, Finding]]] = {}
        for choice in choices:
            has_new_id = self._has_new_id or (not is_fixed and self._is_renamed(choice))
            unusual = {
                k: v for k, v in choice.items() if identity(v) != identity(self._old.defaults[k])
            }
            where = "".join(f" (where {key} is {shown(value)})" for key, value in unusual.items())
            try:
                self._old.fact(was, choice)
            except FormulaError:
                continue  # the old constructor refused these too
            try:
                ones = list(compare(choice))
            except (FormulaError, SchemaError) as error:
                ones = [
                    self._at(at, "breaking", f"has no value: {error}")._replace(witness=(unusual,))
                ]
            for each in ones:
                place = each.place._replace(cause=each.place.cause + where)
                causes = found.setdefault((each.effect, place.pointer, has_new_id), {})
                causes.setdefault(
                    each.place.cause, (where, each._replace(place=place, has_new_id=has_new_id))
                )
        for causes in found.values():
            yield from _summarised(list(causes.values()))
        if not is_all and all(effect == "harmless" or is_new for effect, _, is_new in found):
            yield self._at(at, "unknown", _TRIED)._replace(has_new_id=self._has_new_id)

    # Facts

    def _fact(self, at: Location, was: Unchecked, now: Unchecked) -> Iterator[Finding]:
        if all(
            type(each) is dict and not is_formula(each) and each is not _UNSET
            for each in (was, now)
        ):
            for key in dict.fromkeys([*was, *now]):
                yield from self._fact((*at, key), was.get(key, _UNSET), now.get(key, _UNSET))
            return
        if self._old.meaning(was, self._new) == self._new.meaning(now, self._old):
            return
        if at == ("gymnasium", "parameters") and sorted(was) == sorted(now):
            return
        effect: Effect = "incomparable"
        if at[0] == "metadata" and (was is _UNSET or now is _UNSET):
            effect = "harmless" if was is _UNSET else "breaking"

        has_code = at == ("gymnasium",) or (at[0] == "parameters" and at[2] in self._old.fixed)
        if has_code and (was is _UNSET or now is _UNSET):
            stated = now if at == ("gymnasium",) else self._new.fact(now, {})
            how = f"was left to code, and is now {shown(stated, _LONGEST_FACT)}"
            change = self._at(at, "unknown", "is now left to code" if now is _UNSET else how)
            yield change._replace(has_new_id=self._has_new_id)
            return

        def compare(choice: Choice) -> Iterator[Finding]:
            before, after = self._old.fact(was, choice), self._new.fact(now, choice)
            if identity(before) != identity(after):
                yield self._at(at, effect, _from_to(before, after))

        yield from self._for_each(was, now, at, compare)

    def _parameters(self) -> Iterator[Finding]:
        old, new = self._old, self._new
        for key in (key for key in old.parameters if key in new.parameters):
            at = ("parameters", "properties", key)
            if key in new.fixed and key not in old.fixed:
                values = (
                    [old.defaults[key]] if key in old.defaults else self._draw(old.parameters[key])
                )
                witness = {key: next(filter(old.parameters[key].accepts, values), None)}
                yield self._at(at, "breaking", "can no longer be set")._replace(witness=(witness,))
            was, now = (
                {"$formula": key} if key in each.derived else each.defaults.get(key, _UNSET)
                for each in (old, new)
            )
            if (
                was is not _UNSET
                or key in old.fixed
                or not old.file.spaces["parameters"].required.keys() & {key}
            ):
                yield from self._fact(at if key in old.fixed else (*at, "default"), was, now)
        if old.file.accepts_config and not new.file.accepts_config:
            yield self._at(
                ("accepts_config",), "breaking", "the constructor no longer takes `config`"
            )

    # Schemas

    def _space(self, key: str) -> Iterator[Finding]:
        old, new = self._old, self._new
        # Drawn scenarios are the Episodes. With tasks, the files are.
        is_settled = key == "scenario" and old.file.tasks and new.file.tasks
        unruled: Effect = "harmless" if is_settled else "incomparable"
        if_lost, if_gained = _SPACES.get(key, (unruled, unruled))
        if key not in old.file.spaces or key not in new.file.spaces:
            change = self._at((key,), if_lost, "is new" if key in new.file.spaces else "is gone")
            yield change._replace(has_new_id=self._has_new_id)
            return
        noun = _NOUNS.get(key, key)
        compared: dict[object, list[Finding]] = {}

        def compare(choice: Choice) -> list[Finding]:
            try:
                was = old.space(key, choice)
            except (FormulaError, SchemaError):
                return []  # the old constructor refused these parameters
            now = new.space(key, choice)
            if (was, now) not in compared:
                pairs = Pairs(Dialect.SPACE, [was, now], self._draw)
                verbs = (
                    ("no longer takes", "now takes")
                    if key == "parameters"
                    else ("can no longer be or hold", "can now be or hold")
                )
                compared[was, now] = found = [
                    *findings(
                        pairs.refused(was, now), if_lost, f"{noun} {verbs[0]}", new.written.name
                    ),
                    *findings(
                        pairs.refused(now, was), if_gained, f"{noun} {verbs[1]}", old.written.name
                    ),
                ]
                if all(each.effect == "harmless" for each in found):
                    found += _contents.space_changes(key, old, new, was, now)
            return compared[was, now]

        templates = old.following(key), new.following(key)
        for each in self._for_each(*templates, (key,), compare):
            if each.place.cause != _TRIED or not self._follow_alike(key):
                yield each

    def _follow_alike(self, key: str) -> bool:
        """Whether two spaces follow the parameters in the same way, and differ in nothing else."""
        roots = [each.file.node(key) for each in (self._old, self._new)]
        old, new = self._old, self._new

        def label(node: Node) -> Hashable:
            templates = templates_of(node)
            one, other = (
                (old, new) if node.site and node.site.document is old.file.document else (new, old)
            )
            return one.meaning(templates, other) if templates else None

        found = twins(roots, label)
        return found[roots[0]] is found[roots[1]]


def _summarised(found: list[tuple[str, Finding]]) -> Iterator[Finding]:
    """Those of the first choice of parameters. A digest of the rest tells one edit from another."""
    *first, last = (each for where, each in found if where == found[0][0])
    if rest := [each.place.cause for where, each in found if where != found[0][0]]:
        cause = f"{last.place.cause}; and {len(rest)} more for other parameters (digest {digest(json.dumps(rest))})"
        last = last._replace(place=last.place._replace(cause=cause))
    yield from (*first, last)


def _from_to(was: Unchecked, now: Unchecked) -> str:
    before, after = (
        "not set" if each == _UNSET else shown(each, _LONGEST_FACT) for each in (was, now)
    )
    return f"was {before}, and is now {after}"
