"""Whether what a file says under `gymnasium` fits its parameters and its spaces."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from codegen._documents import Location
from codegen._resolved import Resolved
from codegen.runtime import Unchecked, suggestion


def simulator_mistakes(
    facts: dict[str, Unchecked], resolved: Callable[[str], Resolved]
) -> Iterator[tuple[Location, str]]:
    simulator = facts["gymnasium"]
    if simulator.get("refuse_masked") and "action_mask" not in facts:
        yield ("gymnasium", "refuse_masked"), "the file has no `action_mask`"
    declared = [key for form in resolved("parameters").forms for key in form.properties]
    for index, name in enumerate(simulator.get("parameters", ())):
        at = ("gymnasium", "parameters", index)
        if name not in declared:
            yield at, f"there is no parameter {name!r}{suggestion(name, declared)}"
        elif name in simulator.get("options", ()):
            yield at, f"{name!r} is under `options` too"
    forms = resolved("observation_space").intended_forms
    fields = forms[0].required if len(forms) == 1 and forms[0].kind == "object" else ()
    for key, place in simulator.get("info", {}).items():
        if place == "observation" and key not in fields:
            cause = f"{key!r} must be a required property of observation_space"
            yield ("gymnasium", "info", key), cause + suggestion(key, fields)
