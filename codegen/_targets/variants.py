"""A benchmark file whose values follow its parameters.

It is checked as the plain file that it stands for with the default parameters, and again with each
parameter that it reads set to each profile, listed value and bound. Types come from its widest form.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from codegen import _drafts
from codegen._documents import Document, Location
from codegen._problems import Problem, SchemaError
from codegen.following import FOLLOWS, WHEN, Values, settle
from codegen.formulas import FormulaError, as_text, fill, is_formula, names_in, places
from codegen.runtime import Unchecked, show, suggestion

_FACTS = ("id", "description", "max_episode_steps", "failure_return", "metadata", "gymnasium")
_SPACES = ("observation_space", "action_space")
_FOLLOWING_KEYWORDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "enum", "const"}
    | {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
    | {"tensor", "bytes", "description"}
)
_CONDITIONAL = ("properties", "oneOf", "anyOf")
_MOST_VALUES_TRIED = 64


def varies(content: dict[str, Unchecked]) -> bool:
    def mentions(value: object) -> bool:
        if isinstance(value, dict):
            return is_formula(value) or "$when" in value or any(map(mentions, value.values()))
        return isinstance(value, list) and any(map(mentions, value))

    return "profiles" in content or any(mentions(content[k]) for k in content if k != "fixtures")


def widen(document: Document, check: Callable[[Document], object]) -> dict[str, Unchecked]:
    """Put the widest form in the document, with the defaults' facts, and give what follows.

    `check` raises SchemaError for a plain file with mistakes, as this does for any variant's.
    """
    return _Variants(document).widen(check)


class _Variants:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._content = content = document.content
        self._problems: list[Problem] = []
        self._formulas: list[tuple[Location, Unchecked]] = []
        declared = _member(_member(content, "parameters"), "properties")
        self._parameters = {name: each for name, each in declared.items() if isinstance(each, dict)}
        self._profiles: dict[str, Unchecked] = {}
        self._derived: dict[str, Unchecked] = {}
        self._defaults: dict[str, Unchecked] = {}
        self._facts = {key: content[key] for key in _FACTS if any(places(content.get(key)))}

    def widen(self, check: Callable[[Document], object]) -> dict[str, Unchecked]:
        self._read_parameters()
        self._read_profiles()
        for key, template in self._facts.items():
            self._note(template, (key,))
        for at, schema in self._roots(self._content):
            self._widen_schema(schema, at, None, is_negated=False)
        self._refuse_strays()
        read = self._check_names()
        self._raise_problems()
        seen: set[str] = set()
        for change in [{}, *self._changes(read)]:
            self._check_variant(change, check, seen)
            self._raise_problems()
        self._content |= fill(self._facts, self._values({}))
        following = {"profiles": self._profiles, "derived": self._derived, "formulas": self._facts}
        return {key: value for key, value in following.items() if value}

    def _report(self, at: Location, cause: str) -> None:
        self._problems.append(self._document.problem(at, cause))

    def _raise_problems(self) -> None:
        if self._problems:
            raise SchemaError(self._problems)

    def _note(self, template: Unchecked, at: Location) -> None:
        self._formulas += [((*at, *path), formula) for path, formula in places(template)]

    def _keyword(self, name: str, keyword: str) -> Unchecked:
        """A keyword of a parameter's schema, or of the definition that it refers to."""
        schema = self._parameters[name]
        target = _member(_member(self._content, "$defs"), str(schema.get("$ref"))[8:])
        return schema.get(keyword, target.get(keyword))

    @staticmethod
    def _roots(content: dict[str, Unchecked]) -> Iterator[tuple[Location, Unchecked]]:
        roots: list[tuple[Location, Unchecked]] = [((key,), content.get(key)) for key in _SPACES]
        roots += [(("$defs", name), each) for name, each in _member(content, "$defs").items()]
        return ((at, schema) for at, schema in roots if isinstance(schema, dict))

    # Reading

    def _read_parameters(self) -> None:
        for name, schema in self._parameters.items():
            if is_formula(schema):
                self._derived[name] = {
                    k: schema.pop(k) for k in ("$formula", "$text") if k in schema
                }
                self._note(self._derived[name], ("parameters", "properties", name))
                schema["readOnly"] = True
            elif "default" in schema or "const" in schema:
                self._defaults[name] = schema.get("default", schema.get("const"))
            elif (default := self._keyword(name, "default")) is not None:
                self._defaults[name] = default

    def _read_profiles(self) -> None:
        tables = self._content.pop("profiles", {})
        if not isinstance(tables, dict):
            return self._report(("profiles",), "must map a parameter's name to its profiles")
        taken: set[str] = set()
        for name, rows in tables.items():
            at = ("profiles", name)
            if name not in self._defaults:
                hint = suggestion(name, self._defaults)
                self._report(at, f"{name!r} must be a parameter that has a `default`{hint}")
            elif not (isinstance(rows, dict) and {*map(type, rows.values())} == {dict}):
                self._report(at, f"must map each value of {name} to a mapping of named values")
            else:
                self._profiles[name] = rows
                self._note(rows, at)
                self._check_rows(name, rows)
                for column in dict.fromkeys(key for row in rows.values() for key in row):
                    self._read_column(column, rows, at, is_taken=column in taken)
                    taken.add(column)

    def _check_rows(self, name: str, rows: dict[str, Unchecked]) -> None:
        if not (listed := self._listed(name)):
            listed = self._parameters[name]["enum"] = list(rows)
            if not isinstance(self._defaults[name], str):
                with suppress(ValueError):
                    listed[:] = list(map(json.loads, rows))
        spelt = list(map(as_text, [self._defaults[name], *listed]))
        for row in dict.fromkeys([*spelt, *rows]):
            if row not in rows:
                self._report(("profiles", name), f"there is no profile for {row!r}")
            elif row not in spelt:
                self._report(("profiles", name, row), f"{row!r} is no value of {name}")

    def _read_column(self, column: str, rows: Unchecked, at: Location, *, is_taken: bool) -> None:
        for row in (row for row in rows if column not in rows[row]):
            self._report((*at, row), f"{column!r} is missing; every profile has the same keys")
        is_free = column not in self._parameters or self._parameters[column].get("readOnly")
        if is_taken or column in self._derived or not is_free:
            self._report(
                at,
                f"{column!r} has a value elsewhere; a profile's key is a new name, or that of a "
                "parameter with `readOnly: true`",
            )
        elif column in self._parameters:
            self._derived[column] = None  # its profile has the value

    def _listed(self, name: str) -> list[Unchecked]:
        listed = [False, True] if self._keyword(name, "type") == "boolean" else []
        return enum if isinstance(enum := self._keyword(name, "enum"), list) else listed

    def _widen_schema(
        self, schema: dict[str, Unchecked], at: Location, held_by: object, *, is_negated: bool
    ) -> bool:
        """Gives whether it may differ from one choice of parameters to another."""
        followed = {
            keyword: schema.pop(keyword)
            for keyword in list(schema)
            if keyword in _FOLLOWING_KEYWORDS and any(places(schema[keyword]))
        }
        self._note(followed, at)
        if "bytes" in followed:
            schema["bytes"] = {}
        if followed.keys() & {"enum", "const"} and not schema.keys() & {"type", "$ref"}:
            self._report(at, "values that follow a parameter need a `type` beside them")
        if "$when" in schema:
            schema[WHEN] = schema.pop("$when")
            self._note({"$formula": schema[WHEN]}, (*at, "$when"))
            if held_by not in _CONDITIONAL:
                self._report((*at, "$when"), "belongs in a property, or in a branch of a union")
        if is_negated and (followed or WHEN in schema):
            self._report(at, "nothing under `not` or `if` can follow a parameter")
        differing = set()
        for step, part in list(_drafts.subschemas(schema, _drafts.LATEST.keywords)):
            negates = is_negated or step[0] in ("not", "if")
            among = step[0] if len(step) == 2 else None
            if self._widen_schema(part, (*at, *step), among, is_negated=negates):
                differing.add(step[0])
        optional = [k for k, part in _member(schema, "properties").items() if _has(part, WHEN)]
        if optional and isinstance(required := schema.get("required"), list):
            followed["required"] = required
            schema["required"] = [key for key in required if key not in optional]
        if "oneOf" in differing and "anyOf" not in schema:  # widened branches may overlap
            schema["anyOf"], followed["oneOf"] = schema.pop("oneOf"), True
        if followed:
            schema[FOLLOWS] = followed
        refers = "$ref" in schema and any(places(self._content.get("$defs")))
        return bool(followed or differing or refers or WHEN in schema)

    def _refuse_strays(self) -> None:
        for key, value in self._content.items():
            for path, _ in places(value) if key not in (*_FACTS, "fixtures") else ():
                if FOLLOWS not in path:
                    self._report(
                        (key, *path),
                        f"this cannot follow a parameter; {', '.join(_FACTS)}, a parameter, and "
                        "the bounds, lengths, shapes and values of the two spaces can",
                    )

    def _check_names(self) -> set[str]:
        """Gives the parameters that anything follows."""
        columns = [key for rows in self._profiles.values() for row in rows.values() for key in row]
        known, read = [*self._defaults, *self._derived, *columns], set(self._profiles)
        for at, formula in self._formulas:
            try:
                names = names_in(formula)
            except FormulaError as error:
                self._report(at, str(error))
                continue
            read.update(names)
            for name in (name for name in names if name not in known):
                cause = f"no parameter or profile has {name!r}{suggestion(name, known)}"
                if name in self._parameters:
                    cause = f"the parameter {name!r} needs a `default` before a formula reads it"
                self._report(at, cause)
        return read

    # Checking

    def _changes(self, read: set[str]) -> Iterator[dict[str, Unchecked]]:
        for name in filter(read.__contains__, self._defaults):
            bounds = (self._keyword(name, side) for side in ("minimum", "maximum"))
            values = self._listed(name) or [each for each in bounds if type(each) in (int, float)]
            most = None if name in self._profiles else _MOST_VALUES_TRIED
            yield from ({name: each} for each in values[:most] if each != self._defaults[name])

    def _values(self, change: dict[str, Unchecked]) -> Values:
        return Values(self._defaults | change, self._profiles, self._derived)

    def _check_variant(
        self, change: dict[str, Unchecked], check: Callable[[Document], object], seen: set[str]
    ) -> None:
        values, first = self._values(change), len(self._problems)
        variant = copy.copy(self._document)
        variant.content = content = copy.deepcopy(self._content)
        at: Location = ()
        try:
            for name in self._derived:
                at = ("parameters", "properties", name)
                content["parameters"]["properties"][name]["default"] = values(name)
            for key, template in self._facts.items():
                at, content[key] = (key,), template
                content[key] = fill(template, values)
            for at, schema in list(self._roots(content)):
                holder = content["$defs"] if len(at) == 2 else content
                holder[at[-1]] = copy.deepcopy(settle(schema, values, keeps_places=True))
            if change:
                content.pop("fixtures", None)  # they are written for the defaults
            if (text := json.dumps(content)) not in seen:
                seen.add(text)
                check(variant)
        except FormulaError as error:
            self._report(self._failing(at, values), str(error))
        except SchemaError as error:
            derived = {f"/parameters/properties/{name}/default" for name in self._derived}
            self._problems += [
                each._replace(pointer=each.pointer.removesuffix("/default"))
                if each.pointer in derived
                else each
                for each in error.problems
            ]
        for name, value in change.items():
            self._problems[first:] = [
                each._replace(cause=f"where {name} is {show(value)}: {each.cause}")
                for each in self._problems[first:]
            ]

    def _failing(self, within: Location, values: Values) -> Location:
        """The place of the first formula in there that has no value."""
        for at, formula in self._formulas:
            try:
                if at[: len(within)] == within:
                    fill(formula, values)
            except FormulaError:
                return at
        return within


def _member(value: object, key: str) -> dict[str, Unchecked]:
    member = value.get(key) if isinstance(value, dict) else None
    return member if isinstance(member, dict) else {}


def _has(value: object, key: str) -> bool:
    return isinstance(value, dict) and key in value
