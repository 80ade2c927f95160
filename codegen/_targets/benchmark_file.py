"""Reads a benchmark file, and finds every mistake in it."""

from __future__ import annotations

import os
from pathlib import Path

import attrs

from codegen import _documents, _drafts, _metaschemas
from codegen._carriers import carriers_of
from codegen._compilation import Compilation
from codegen._documents import Document, Location
from codegen._drafts import Dialect
from codegen._emit import wording
from codegen._emit.checker import checker_of
from codegen._naming import Namespace, snake_case, type_name
from codegen._nodes import KIND_OF_KEYWORD, Kind, Node
from codegen._options import DEFAULTS, Options
from codegen._problems import SchemaError
from codegen._references import Site
from codegen._resolved import Resolved, Resolver
from codegen._shapes import Struct, shape_of
from codegen._targets.action_mask import mask_mistake
from codegen._targets.boundedness import unbounded_parts
from codegen._targets.simulator import simulator_mistakes
from codegen._targets.tools import expand_tools, flatten_calls
from codegen._targets.variants import varies, widen
from codegen._tensors import byte_size
from codegen._views import View
from codegen.following import follows
from codegen.runtime import Unchecked, from_tagged, suggestion
from codegen.tasks import TaskFile

TYPE_NAMES = {
    "observation_space": "Observation",
    "action_space": "Action",
    "parameters": "Parameters",
    "scenario": "Scenario",
    "step_metrics": "StepMetrics",
    "feedback": "FeedbackContent",
}
_KNOWN_FORMATS = f"use a `pattern`, or one of {', '.join(sorted(_drafts.FORMATS))}"


@attrs.frozen
class TensorValue:
    """A tensor in a fixture. Its repr is the source for the toolkit's class of this name."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    def __attrs_post_init__(self) -> None:
        size = byte_size(self.dtype, self.shape)
        if len(self.data) != size:
            raise ValueError(f"its shape needs {size} bytes, but it has {len(self.data)}")


class BenchmarkFile:
    """A benchmark file without mistakes."""

    def __init__(
        self, path: Path, variant: Document | None = None, options: Options = DEFAULTS
    ) -> None:
        """`variant` is what the file stands for with one choice of its parameters."""
        document = self.document = variant or _documents.load(path)
        content = document.content
        if not isinstance(content, dict):
            raise SchemaError.about(document.name, "must be a mapping, with keys such as `id`")
        following = None
        if variant is None and varies(content):
            following = widen(document, lambda each: BenchmarkFile(path, each, options))
        self._compilation = compilation = Compilation(
            Dialect.SPACE, reads_files=True, options=options
        )
        _complete_parameters(content.setdefault("parameters", {}))
        tools = expand_tools(document)

        defs = content["$defs"] if isinstance(content.get("$defs"), dict) else {}
        names: dict[Location, str] = {
            (key,): name
            for key, name in TYPE_NAMES.items()
            if isinstance(content.get(key), dict | bool)
        }
        names |= {("$defs", name): name for name in defs if isinstance(defs[name], dict | bool)}
        self._sites = dict(
            zip(names, compilation.index.add_container(document, names), strict=True)
        )
        mistakes = list(_metaschemas.mistakes(_metaschemas.BENCHMARK, content))
        for location, cause, _ in mistakes:
            self._report(location, cause)
        views = {location: compilation.view(site) for location, site in self._sites.items()}

        self.spaces = {str(at[0]): view for at, view in views.items() if len(at) == 1}
        self.definitions = {str(at[1]): view for at, view in views.items() if len(at) == 2}
        self.unreferenced = [
            view
            for at, view in views.items()
            if len(at) == 2 and self._sites[at] not in compilation.index.referenced
        ]
        self.facts: dict[str, Unchecked] = {
            key: value
            for key, value in content.items()
            if key not in (*TYPE_NAMES, "$defs", "$schema", "accepts_config", "tasks", "tools")
        }
        self.accepts_config = content.get("accepts_config") is True
        self.paths = [path, *compilation.index.files]
        self._check_keywords()
        if (
            following is None
        ):  # or else each variant was checked, and the widest need not be bounded
            self._check_spaces()
        self._check_defaults()
        fixtures = self.facts.get("fixtures")
        for index, fixture in enumerate(fixtures if isinstance(fixtures, list) else []):
            if not any(location[:2] == ("fixtures", index) for location, _, _ in mistakes):
                self._read_fixture(fixture, ("fixtures", index))
        self.tasks: dict[str, Path] = {}
        if "tasks" in content and not any(at[:1] == ("tasks",) for at, _, _ in mistakes):
            self._read_tasks(content["tasks"], path.parent, options)
        compilation.raise_problems()
        if tools:
            self.facts["tools"] = tools
            for location, cause in flatten_calls(self.spaces["action_space"]):
                self._report(location, cause)
        for each in self.tasks.values():
            check = checker_of(self.spaces["scenario"])
            compilation.problems.extend(TaskFile(each, check, TensorValue).problems())
        compilation.raise_problems()
        if retries := self.facts.get("retries"):
            retries |= {"limit": int(retries["limit"]), "penalty": float(retries["penalty"])}
        if following is None:
            self._check_mask()
            self._check_simulator()
        else:
            self.facts |= following
            spaces = ("observation", "action")
            if varying := [each for each in spaces if follows(self.schema(f"{each}_space"))]:
                self.facts["following_spaces"] = varying
        self.facts["max_episode_steps"] = int(self.facts["max_episode_steps"])

    def schema(self, key: str) -> dict[str, Unchecked]:
        """A space with the definitions that it uses, and no others, so that it stands alone."""
        index, namespace = self._compilation.index, Namespace()
        names: dict[Site, str] = {}
        pending: list[Site] = []

        def copy(site: Site | bool) -> Unchecked:
            if isinstance(site, bool):
                return {} if site else {"not": {}}
            schema: Unchecked = {
                keyword: type(value)(value) if isinstance(value, list | dict) else value
                for keyword, value in site.schema.items()
                if keyword not in ("$schema", "$id", "$anchor", "$defs")
            }
            for (*outer, last), child in _drafts.subschemas(
                site.schema, index.keywords(site) - {"$defs"}
            ):
                (schema[str(outer[0])] if outer else schema)[last] = copy(index.sites[id(child)])
            if "$ref" in schema:
                target = index.resolve(site, site.schema["$ref"])
                if isinstance(target, bool):
                    return {"allOf": [target, {k: v for k, v in schema.items() if k != "$ref"}]}
                if target not in names:
                    names[target] = namespace.claim(type_name(target.name))
                    pending.append(target)
                schema["$ref"] = f"#/$defs/{names[target]}"
            return schema

        root = {"$schema": _drafts.LATEST.uri, **copy(self._sites[key,])}
        definitions = {names[site]: copy(site) for site in pending}
        return root | ({"$defs": definitions} if definitions else {})

    def carriers(self, key: str) -> list[list[dict[str, Unchecked]]]:
        return carriers_of(self.resolved(key))

    def resolved(self, key: str) -> Resolved:
        return Resolver(self._compilation.views).of([self.node(key)])

    def node(self, key: str) -> Node:
        return self._compilation.node(self._sites[key,])

    def _report(self, location: Location, cause: str) -> None:
        self._compilation.problems.append(self.document.problem(location, cause))

    def _check_keywords(self) -> None:
        """A bound beside the wrong type is legal JSON Schema, and silently bounds nothing."""
        for site in list(self._compilation.index.sites.values()):
            view = self._compilation.view(site)
            for keyword in filter(self._compilation.index.keywords(site).__contains__, site.schema):
                kind = KIND_OF_KEYWORD.get(keyword)
                if kind and view.kinds and not kind & view.kinds:
                    cause = f"`{keyword}` has no effect on {wording.describe_kinds(view.kinds)}"
                    if view.kinds in (Kind.TENSOR, Kind.BYTES):
                        cause += f"; bounds go inside `{str(view.kinds.name).lower()}`"
                    self._compilation.problems.append(site.problem(cause, keyword))
                elif keyword == "format" and (name := site.schema[keyword]) not in _drafts.FORMATS:
                    hint = suggestion(name, _drafts.FORMATS) or f"; {_KNOWN_FORMATS}"
                    cause = f"the format {name!r} is unknown, and would bound nothing{hint}"
                    self._compilation.problems.append(site.problem(cause, keyword))

    def _check_spaces(self) -> None:
        problems = self._compilation.problems
        known = {
            (problem.file, problem.pointer.rsplit("/", levels)[0])
            for problem in problems
            for levels in (1, 2)
            if "given twice" not in problem.cause
            and (levels == 1 or "/tensor/" in problem.pointer or "a schema," in problem.cause)
        }
        for key, view in self.spaces.items():
            if key in ("observation_space", "action_space"):
                nodes = [self.node(key)]
                fallback = Site(self.document, (key,), {}, "", _drafts.LATEST, "", "", False)
                # A keyword that was misspelt is not reported again as one that is missing.
                problems += [
                    problem
                    for problem in unbounded_parts(view, nodes, fallback)
                    if (problem.file, problem.pointer) not in known
                ]
            elif not view.kinds:
                self._report((key,), "no value can meet this schema")
        parameters = self.spaces.get("parameters")
        shape = parameters and shape_of(parameters)
        if shape and not (isinstance(shape, Struct) and shape.extra is None):
            cause = "must be one object whose `properties` are all the constructor's arguments"
            self._report(("parameters",), cause)
        for field in shape.fields if isinstance(shape, Struct) else ():
            if field.required and any(True in node.annotations("readOnly") for node in field.nodes):
                cause = f"{field.key!r} is derived (`readOnly`), so it cannot be required"
                self._report(("parameters", "required"), cause)
            if self.accepts_config and snake_case(field.key) == "config":
                self._report(("accepts_config",), f"the parameter {field.key!r} has that keyword")

    def _read_tasks(self, written: dict[str, str], folder: Path, options: Options) -> None:
        if "scenario" not in self.spaces:
            self._report(("tasks",), "needs a `scenario` schema, which is that of one task")
        splits = self.facts.setdefault("splits", list(written))
        if isinstance(splits, list) and sorted(map(str, splits)) != sorted(written):
            self._report(("splits",), "the splits are the keys of `tasks`; remove `splits`")
        for split, name in written.items():
            options.provide(folder / name)
            if os.path.isfile(folder / name):
                self.tasks[split] = Path(os.path.abspath(folder.resolve() / name))
            else:
                cause = f"there is no file {name!r}; the path starts at this file's folder"
                self._report(("tasks", split), cause)

    def _check_mask(self) -> None:
        if (field := self.facts.get("action_mask")) is not None:
            spaces = map(self.resolved, ("observation_space", "action_space"))
            if cause := mask_mistake(field, *spaces):
                raise SchemaError([self.document.problem(("action_mask",), cause)])

    def _check_simulator(self) -> None:
        if "gymnasium" in self.facts:
            for location, cause in simulator_mistakes(self.facts, self.resolved):
                self._report(location, cause)
            self._compilation.raise_problems()

    def _check_defaults(self) -> None:
        for site in list(self._compilation.index.sites.values()):
            if "default" in site.schema:
                view = self._compilation.view(site)
                self._check_value(
                    view, site.schema["default"], site.document, (*site.location, "default")
                )

    def _read_fixture(self, fixture: dict[str, Unchecked], at: Location) -> None:
        actions, episode = fixture["actions"], fixture["episode"]
        episode["environment_seed"] = int(episode["environment_seed"])
        accepted = len(actions) - (fixture.get("ending") == "invalid_action")
        if "ending" in fixture and fixture["ending"] != "running" and not actions:
            self._report((*at, "ending"), "a fixture without actions has no ending")
        elif len(fixture.get("rewards", actions[:accepted])) != accepted:
            cause = f"there are {len(fixture['rewards'])} rewards for {accepted} accepted actions"
            self._report((*at, "rewards"), cause)
        for index, action in enumerate(actions):
            view = self.spaces.get("action_space") if index < accepted else None
            actions[index] = self._read_value(view, action, (*at, "actions", index))
        if episode.get("scenario") is not None and "scenario" not in self.spaces:
            self._report((*at, "episode", "scenario"), "the file has no `scenario` schema")
        elif "scenario" in episode:
            location = (*at, "episode", "scenario")
            episode["scenario"] = self._read_value(
                self.spaces.get("scenario"), episode["scenario"], location
            )

    def _read_value(self, view: View | None, written: object, location: Location) -> object:
        try:
            value = from_tagged(written, TensorValue)
        except ValueError as error:
            self._report(location, f"is not a well-formed `$type` value: {error}")
            return written
        if view:
            self._check_value(view, value, self.document, location)
        return value

    def _check_value(self, view: View, value: object, document: Document, at: Location) -> None:
        if mismatch := checker_of(view)(value):
            location, mismatch.path = (*at, *mismatch.path), ()
            self._compilation.problems.append(document.problem(location, str(mismatch.error())))


def _complete_parameters(parameters: object) -> None:
    """A constructor takes only the arguments that it names, and a constant is always there."""
    if not isinstance(parameters, dict):
        return
    parameters.setdefault("type", "object")
    if "additionalProperties" not in parameters:
        is_composed = "$ref" in parameters or "allOf" in parameters
        parameters.setdefault(
            "unevaluatedProperties" if is_composed else "additionalProperties", False
        )
    properties = parameters.get("properties")
    for schema in properties.values() if isinstance(properties, dict) else ():
        if isinstance(schema, dict) and "const" in schema:
            schema.setdefault("default", schema["const"])
