"""Stage 2, resolve: where each schema stands, what to call it, and what a `$ref` points to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import attrs

from codegen import _documents, _drafts, _publishing
from codegen._documents import Document, Location
from codegen._drafts import Dialect, Draft
from codegen._locating import Unresolved, locate
from codegen._naming import pascal_case
from codegen._options import DEFAULTS, Options
from codegen._problems import Problem, SchemaError
from codegen.runtime import Unchecked, pointer, suggestion

_LONGEST_TITLE_WORDS = 4
_EXTRA_KEYWORDS = {
    Dialect.JSON: frozenset[str](),
    Dialect.SPACE: _drafts.CARRIER_KEYWORDS | {"format"},
    Dialect.RECORD: _drafts.CARRIER_KEYWORDS,
}
_ROLE_SUFFIXES = {
    "items": "Item",
    "additionalItems": "Item",
    "unevaluatedItems": "Item",
    "prefixItems": "Item",
    "tuple": "Item",
    "additionalProperties": "Value",
    "unevaluatedProperties": "Value",
    "patternProperties": "Value",
    "propertyNames": "Key",
    "allOf": "",
}


@attrs.define(eq=False)
class Site:
    """A schema object in its place."""

    document: Document
    location: Location
    schema: dict[str, Unchecked]
    base: str
    draft: Draft
    name: str
    stem: str
    """The part of the name that the names of its children begin with."""
    is_named: bool
    """The author chose the name, as a definition's key or as the root's title."""

    def problem(self, cause: str, *steps: str | int) -> Problem:
        return self.document.problem((*self.location, *steps), cause)


class Index:
    """Every schema of the documents in use. Nothing is fetched from the network."""

    def __init__(
        self,
        dialect: Dialect,
        inspect: Callable[[Site], None],
        resources: Mapping[str, object] | None = None,
        *,
        reads_files: bool = False,
        options: Options = DEFAULTS,
    ) -> None:
        """`inspect` sees each schema that is not inside another, before it is used."""
        self.dialect = dialect
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self.files: list[Path] = []
        """The files that references led to."""
        self.dangling: dict[Site, Problem] = {}
        """The problems that are references to a place which their own document lacks."""
        self.referenced: set[Site | bool] = set()
        self.sites: dict[int, Site] = {}
        self.dynamic_anchors: dict[str, dict[str, Site]] = {}
        self._extra_keywords = _EXTRA_KEYWORDS[dialect]
        self._inspect = inspect
        self._supplied = {urldefrag(uri).url: value for uri, value in (resources or {}).items()}
        self._reads_files = reads_files
        self._options = options
        self._apis: dict[Document, Site] = {}
        self._resources: dict[str, Site | bool] = {}
        self._own_resources: dict[tuple[Document, str], Site] = {}
        """Real files share an id by mistake, so what a document defines itself comes first."""
        self._anchors: dict[tuple[Document, str, str], Site] = {}

    def add(self, document: Document, draft: Draft, name: str = "Root") -> Site | bool:
        """Take in a document that is a schema, or an OpenAPI document."""
        content = document.content
        if isinstance(known := self._resources.get(document.uri), Site):
            return known
        self.problems += document.problems
        if not isinstance(content, dict):
            if not isinstance(content, bool):
                self.problems.append(document.problem((), "a schema is an object or a boolean"))
            self._resources[document.uri] = content is not False
            return content is not False
        if self.dialect is Dialect.JSON and _is_openapi(content):
            return self._add_openapi(document)
        name = _title(content) or pascal_case(name)
        site = Site(document, (), content, document.uri, draft, name, name, is_named=True)
        self._resources[document.uri] = site
        self._walk(site)
        self._inspect(site)
        return site

    def _add_openapi(self, document: Document) -> Site:
        content = document.content
        key = "openapi" if "openapi" in content else "swagger"
        version = str(content[key]).split(".")
        if version[0] != "3":
            cause = f"OpenAPI {content[key]} is not read; convert the document to 3.0 or 3.1"
            raise SchemaError([document.problem((key,), cause)])
        draft = _drafts.OPENAPI_30 if version[1:2] == ["0"] else _drafts.OPENAPI_31
        root = Site(document, (), content, document.uri, draft, "", "", False)
        if isinstance(declared := content.get("jsonSchemaDialect"), str):
            draft = self._draft(root, declared)
            root.draft = draft._replace(keywords=draft.keywords | {"discriminator"})
        self._resources[document.uri] = self._apis[document] = root
        self.components(document)  # so that their ids and anchors are known
        return root

    def is_openapi(self, site: Site | bool) -> bool:
        """Whether it is the root of an OpenAPI document, and so is no schema."""
        return isinstance(site, Site) and self._apis.get(site.document) is site

    def components(self, document: Document) -> dict[str, Site | bool]:
        """The named schemas of an OpenAPI document."""
        match document.content:
            case {"components": {"schemas": dict(schemas)}} if document in self._apis:
                root = self._apis[document]
                return {
                    name: self._descend(root, ("components", "schemas", name), name)
                    for name, schema in schemas.items()
                    if self._is_schema(schema, root, "components", "schemas", name)
                }
        return {}

    def _is_schema(self, value: object, outer: Site, *steps: str) -> bool:
        if not isinstance(value, dict | bool):
            self.problems.append(outer.problem("a schema is an object or a boolean", *steps))
        return isinstance(value, dict | bool)

    def add_container(self, document: Document, names: Mapping[Location, str]) -> list[Site | bool]:
        """Take in a document that is no schema itself, but has some at the given places."""
        self.problems += document.problems
        root = Site(document, (), document.content, document.uri, _drafts.LATEST, "", "", False)
        self._resources[document.uri] = root
        return [self._descend(root, location, name) for location, name in names.items()]

    def definitions(self, site: Site) -> dict[str, Site | bool]:
        return {
            name: self._descend(site, (keyword, name), name)
            for keyword in ("definitions", "$defs")
            if isinstance(site.schema.get(keyword), dict)
            for name, schema in site.schema[keyword].items()
            if isinstance(schema, dict)
        }

    def resolve(self, origin: Site, reference: str) -> Site | bool:
        address, _, fragment = reference.partition("#")
        fragment = unquote(fragment)
        uri = _join(origin.base, address)
        root = self._own_resources.get((origin.document, uri)) or self._resource(uri, origin)
        if self.is_openapi(root) and not fragment:
            raise Unresolved("that is an OpenAPI document; add '#/components/schemas/NAME'")
        if isinstance(root, bool) or not fragment:
            return root
        if fragment.startswith("/"):
            steps = [step.replace("~1", "/").replace("~0", "~") for step in fragment.split("/")[1:]]
            return self._descend(root, tuple(steps), steps[-1])
        if (root.document, root.base, fragment) not in self._anchors:
            where = root.base if address or root.location else "this document"
            raise Unresolved(f"{where} has no anchor {fragment!r}; a JSON Pointer starts with '#/'")
        return self._anchors[root.document, root.base, fragment]

    def _descend(self, root: Site, steps: Location, name: str) -> Site | bool:
        value, outer, location = root.schema, root, root.location
        for step in steps:
            if isinstance(value, list) and str(step).isdecimal() and int(step) < len(value):
                step = int(step)
            elif not (isinstance(value, dict) and step in value):
                hint = suggestion(str(step), value) if isinstance(value, dict) else ""
                if root.location:
                    hint += f"; the pointer starts at {pointer(root.location)}, which has an `$id`"
                raise Unresolved(f"there is no {step!r} there{hint}")
            value, location = value[step], (*location, step)
            outer = self.sites.get(id(value), outer)
        if isinstance(value, bool):
            return value
        if not isinstance(value, dict):
            raise Unresolved("what is there is not a schema")
        if id(value) not in self.sites:
            name = pascal_case(name)
            site = Site(root.document, location, value, outer.base, outer.draft, name, name, True)
            self._walk(site)
            self._inspect(site)
        return self.sites[id(value)]

    def _resource(self, uri: str, origin: Site) -> Site | bool:
        if uri not in self._resources:
            document = self._retrieve(uri, origin)
            stem = urlsplit(uri).path.rpartition("/")[2].partition(".")[0]
            self._resources[uri] = self.add(document, origin.draft, unquote(stem))
        return self._resources[uri]

    def _retrieve(self, uri: str, origin: Site) -> Document:
        if uri in self._supplied:
            return Document(uri, uri, self._supplied[uri])
        for key, value in self._supplied.items():
            if (
                isinstance(value, dict)
                and str(value.get("$id", value.get("id"))).rstrip("#") == uri
            ):
                return Document(key, uri, value)
        if urlsplit(uri).netloc == "json-schema.org":
            from jsonschema_specifications import REGISTRY

            address = draft.uri if (draft := _drafts.draft_at(uri)) else uri
            if address in REGISTRY:
                return Document(address, address, REGISTRY.contents(address))
        if not self._reads_files:
            raise Unresolved(f"{uri} is not among the given resources, and nothing is fetched")
        path = locate(uri, origin.base, origin.document.uri, self._options)
        self.files.append(path)
        return _documents.load(path)

    def _walk(self, site: Site) -> None:
        schema = site.schema
        self.sites[id(schema)] = site
        if isinstance(declared := schema.get("$schema"), str):
            site.draft = self._draft(site, declared)
        identifier = schema.get(site.draft.id_keyword)
        if isinstance(identifier, str) and not (site.draft.legacy and "$ref" in schema):
            address, _, anchor = identifier.partition("#")
            if address:
                site.base = _join(site.base, address)
                self._resources.setdefault(site.base, site)
                self._own_resources.setdefault((site.document, site.base), site)
            if anchor:
                self._anchors[site.document, site.base, anchor] = site
        if not site.draft.legacy:
            for keyword in ("$anchor", "$dynamicAnchor"):
                if isinstance(schema.get(keyword), str):
                    self._anchors[site.document, site.base, schema[keyword]] = site
            dynamic = "" if schema.get("$recursiveAnchor") is True else schema.get("$dynamicAnchor")
            if isinstance(dynamic, str):
                self.dynamic_anchors.setdefault(site.base, {})[dynamic] = site
        for steps, child in _drafts.subschemas(schema, self.keywords(site)):
            name, stem = _child_name(site, steps, child)
            is_named = steps[0] in ("$defs", "definitions")
            location = (*site.location, *steps)
            inner = Site(
                site.document, location, child, site.base, site.draft, name, stem, is_named
            )
            self._walk(inner)
            if inner.draft != site.draft:
                self._inspect(inner)

    def keywords(self, site: Site) -> frozenset[str]:
        keywords = site.draft.keywords
        if (is_asserted := self._options.asserts_formats) is not None:
            keywords = keywords | {"format"} if is_asserted else keywords - {"format"}
        if not self._extra_keywords:
            return keywords
        if _publishing.has_json_form(site.schema):
            keywords -= _publishing.KEYWORDS
        return keywords | self._extra_keywords

    def _draft(self, site: Site, uri: str) -> Draft:
        if draft := _drafts.draft_at(uri):
            return draft
        try:
            metaschema = self._retrieve(urldefrag(uri).url, site).content
            draft = _drafts.draft_at(metaschema["$schema"])
        except (Unresolved, KeyError, TypeError, AttributeError, ValueError):
            draft = None
        if draft is None:
            known = ", ".join(draft.name for draft in _drafts.DRAFTS)
            cause = f"{uri!r} is not one of the drafts {known}, nor a metaschema built on one"
            self.problems.append(site.problem(cause, "$schema"))
            return site.draft
        if not isinstance(vocabularies := metaschema.get("$vocabulary"), dict):
            return draft
        used = {vocabulary.rpartition("/")[2] for vocabulary in vocabularies} | {"core"}
        unused = [words for name, words in _drafts.VOCABULARIES.items() if name not in used]
        # 2020-12 has a vocabulary that asserts formats; in 2019-09, requiring `format` asks for it.
        required = {name.rpartition("/")[2] for name in vocabularies if vocabularies[name] is True}
        asserted = {"format"} if "format-assertion" in used or "format" in required else set()
        return draft._replace(keywords=draft.keywords.difference(*unused) | asserted)


def _join(base: str, address: str) -> str:
    try:
        return urljoin(base, address) if address else base
    except ValueError:
        return address


def _is_openapi(content: object) -> bool:
    if not isinstance(content, dict) or ("$schema" in content and "info" not in content):
        return False
    return any(isinstance(content.get(key), str | float) for key in ("openapi", "swagger"))


def _title(schema: dict[str, Unchecked]) -> str:
    title = schema.get("title")
    is_short = isinstance(title, str) and len(title.split()) <= _LONGEST_TITLE_WORDS
    return pascal_case(str(title)) if is_short else ""


def _child_name(parent: Site, steps: Location, child: dict[str, Unchecked]) -> tuple[str, str]:
    keyword, key = str(steps[0]), steps[-1]
    if keyword in ("$defs", "definitions"):
        return (pascal_case(str(key)),) * 2
    if title := _title(child):
        return title, title
    if keyword == "properties":
        own = pascal_case(str(key))
        return parent.stem + own, own
    if keyword in ("anyOf", "oneOf") and isinstance(key, int):
        if tag := _tag(child):
            return tag + parent.stem, tag
        branches = parent.schema[keyword]
        is_only_object = len(branches) < 8 and not any(
            other is not child and isinstance(other, dict) and "properties" in other
            for other in branches
        )
        suffix = "" if is_only_object else f"Option{key + 1}"
    else:
        suffix = _ROLE_SUFFIXES.get(keyword, keyword.capitalize())
    return parent.name[-40:] + suffix, parent.stem[-40:] + suffix


def _tag(branch: dict[str, Unchecked]) -> str:
    """The constant that sets an alternative apart, such as the "move" of `kind: move`."""
    properties = branch.get("properties")
    for schema in properties.values() if isinstance(properties, dict) else ():
        if isinstance(schema, dict):
            values = [schema["const"]] if "const" in schema else schema.get("enum")
            if isinstance(values, list) and len(values) == 1 and isinstance(values[0], str):
                return pascal_case(values[0])
    return ""
