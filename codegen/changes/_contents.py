"""What changes a benchmark although no key and no set of values does: tasks, orders, defaults."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from codegen._documents import Location
from codegen._listing import listed_values
from codegen._nodes import Node
from codegen._resolved import Form, Resolved
from codegen._targets.benchmark_file import TensorValue
from codegen.changes._editions import Edition, resolved
from codegen.changes._findings import Effect, Finding
from codegen.changes._phrases import shown
from codegen.layouts import layout_of
from codegen.runtime import Unchecked, identity, to_tagged
from codegen.tasks import TaskFile


def _at(new: Edition, location: Location, effect: Effect, message: str) -> Finding:
    return Finding(effect, new.written.problem(location, message))


def changes(old: Edition, new: Edition) -> Iterator[Finding]:
    yield from _splits(old, new)
    yield from _fixtures(old, new)


def _splits(old: Edition, new: Edition) -> Iterator[Finding]:
    key = "tasks" if new.file.tasks else "splits"
    for split in dict.fromkeys([*old.facts["splits"], *new.facts["splits"]]):
        before, after = old.file.tasks.get(split), new.file.tasks.get(split)
        if split not in new.facts["splits"]:
            gone = _at(new, (key,), "breaking", f"the split {shown(split)} is gone")
            yield gone._replace(witness=(split,))
        elif split not in old.facts["splits"]:
            yield _at(new, (key,), "harmless", f"the split {shown(split)} is new")
        elif before and after:
            if message := _task_change(before, after):
                yield _at(new, ("tasks", split), "incomparable", message)
        elif before or after:
            how = "read from a file" if after else "drawn"
            yield _at(new, ("tasks", split), "incomparable", f"its scenarios are now {how}")


def _task_change(before: Path, after: Path) -> str | None:
    """It shows no task, since a CI's log may be public. The digest tells one edit from another."""
    old, new = (TaskFile(path, lambda value: None, TensorValue) for path in (before, after))
    first, count, digest = None, 0, hashlib.sha256()
    missing = object()
    for index, (was, now) in enumerate(zip_longest(old, new, fillvalue=missing)):
        if was is missing or now is missing or identity(was) != identity(now):
            first, count = index if first is None else first, count + 1
            written = None if now is missing else to_tagged(now)
            digest.update(json.dumps([index, written], sort_keys=True).encode())
    if first is None:
        return None
    where = f"from line {new.line_number(first)}" if first < len(new) else "at the end"
    sizes = f"it had {len(old):,} tasks and has {len(new):,}"
    return f"{sizes}; {count:,} changed or moved, {where} (digest {digest.hexdigest()[:8]})"


def _fixtures(old: Edition, new: Edition) -> Iterator[Finding]:
    """A fixture that expects something else of the same actions shows that the code has changed."""
    for index, now in enumerate(new.facts.get("fixtures", ())):
        for was in old.facts.get("fixtures", ()):
            if all(identity(was[key]) == identity(now[key]) for key in ("episode", "actions")):
                for key in sorted(was.keys() & now.keys()):
                    if identity(was[key]) != identity(now[key]):
                        message = f"the same actions gave {shown(was[key])}, and now give {shown(now[key])}"
                        yield _at(new, ("fixtures", index, key), "incomparable", message)
                break


def space_changes(key: str, old: Edition, new: Edition, was: Node, now: Node) -> Iterator[Finding]:
    """For a space whose change of values, if any, is harmless."""
    if key in ("parameters", "step_metrics", "feedback"):
        return
    before, after = resolved(was), resolved(now)
    at = ("tools",) if key == "action_space" and "tools" in new.file.facts else (key,)
    is_converted = key.endswith("_space") and "gymnasium" in old.facts.keys() & new.facts.keys()
    if is_converted and json.dumps(layout_of(before)) != json.dumps(layout_of(after)):
        message = "its fields or values stand for other parts of the simulator's"
        yield _at(new, at, "incomparable", message)
    if key == "action_space" and "action_mask" in old.facts and "action_mask" in new.facts:
        flags, more = listed_values(before) or [], listed_values(after) or []
        if identity(flags) != identity(more[: len(flags)]):
            yield _at(new, at, "incomparable", "the flags of `action_mask` stand for other actions")
    for message in dict.fromkeys(_defaults(before, after, "", set())):
        yield _at(new, at, "incomparable", message)


def _defaults(was: Resolved, now: Resolved, path: str, seen: set[object]) -> Iterator[str]:
    """A generated class fills in a `default`, so the same action or task then means another."""
    if (was, now) in seen or was.is_anything or now.is_anything:
        return
    seen.add((was, now))
    for before in was.forms:
        for after in (each for each in now.forms if _tags(each) == _tags(before)):
            if before.kind == "object":
                for key in (key for key in before.properties if key in after.properties):
                    one, other = before.properties[key], after.properties[key]
                    if key not in before.required and identity(one.default) != identity(
                        other.default
                    ):
                        yield f"the default of {path}/{key} was {shown(one.default)}, and is now {shown(other.default)}"
                    yield from _defaults(one, other, f"{path}/{key}", seen)
                yield from _defaults(before.others, after.others, f"{path}/*", seen)
            elif before.kind in ("array", "tuple"):
                for at in range(max(len(before.prefix), len(after.prefix)) + 1):
                    yield from _defaults(before.item(at), after.item(at), f"{path}/{at}", seen)


def _tags(form: Form) -> Unchecked:
    """What tells a union's alternatives apart."""
    parts = (
        {key: form.properties[key].forms for key in form.required} if form.kind == "object" else {}
    )
    values = {key: forms[0].values or () for key, forms in parts.items() if len(forms) == 1}
    return form.kind, {key: identity(each[0]) for key, each in values.items() if len(each) == 1}
