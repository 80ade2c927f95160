"""A page for each public module. griffe reads the source, so nothing is imported."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import griffe
from griffe import Alias, Attribute, Class, Function, Module, Object

from scripts.reference._markdown import Page, code, first_sentence, table
from scripts.reference._signatures import default_of, plain, signature

_PACKAGES = ("evopolicygym", "codegen")
# Of codegen's submodules only these names are for users. The rest serves generated code.
_RUNTIME = ("ABSENT", "Absent", "Json", "Schema", "Space", "StaleError", "ValidationError")
_KINDS = ("function", "class", "type", "constant")


def api_pages(root: Path) -> Iterator[Page]:
    loader = griffe.GriffeLoader(search_paths=[root], allow_inspection=False)
    toolkit, generator = (loader.load(name, try_relative_path=False) for name in _PACKAGES)
    exports = {each: _exported(each) for each in (*_public_modules(toolkit), generator)}
    runtime = generator["runtime"]
    exports[runtime] = {name: _target(runtime[name]) for name in _RUNTIME}
    api = _Api(root, exports)
    return map(api.page, exports)


def _public_modules(module: Object | Alias) -> Iterator[Object]:
    if isinstance(module, Module) and not module.name.startswith("_"):
        if module.exports:
            yield module
        for _, member in sorted(module.members.items()):
            yield from _public_modules(member)


def _exported(module: Object | Alias) -> dict[str, Object]:
    names = sorted(map(str, module.exports or ()), key=str.lower)
    return {name: _target(module[name]) for name in names if not name.startswith("_")}


def _target(member: Object | Alias) -> Object:
    return member.final_target if isinstance(member, Alias) else member


def _kind(name: str, thing: Object) -> str:
    if isinstance(thing, Attribute):
        return "constant" if name.isupper() else "type"
    return thing.kind.value


def _text(thing: Object | Alias) -> str:
    return thing.docstring.value if thing.docstring else ""


class _Api:
    def __init__(self, root: Path, exports: dict[Object | Alias, dict[str, Object]]) -> None:
        self._root, self._exports = root, exports
        self._homes: dict[str, tuple[str, str]] = {}
        # A name with several homes is described in the shallowest, and last of all in the top one.
        for module in sorted(exports, key=lambda each: each.path.count(".") or 9):
            for name, thing in exports[module].items():
                anchor = f"{_kind(name, thing)}-{name.lower()}"
                self._homes.setdefault(thing.path, (module.path, anchor))

    def page(self, module: Object | Alias) -> Page:
        names = sorted(self._exports[module].items(), key=lambda each: _KINDS.index(_kind(*each)))
        rows = [(self._link(each, module), first_sentence(_text(each))) for _, each in names]
        blocks, described = [_text(module), table(("Name", "Summary"), rows)], [_target(module)]
        for name, thing in names:
            if self._homes[thing.path][0] == module.path:
                members = list(self._members(thing))
                blocks += self._entry(name, thing, members, module)
                described += [thing, *(each for each in members if not _is_field(each))]
        undescribed = [self._complaint(each) for each in described if not _text(each)]
        title, summary = code(module.path), first_sentence(_text(module))
        return Page(f"{module.path}.md", title, summary, blocks, undescribed)

    def _entry(
        self, name: str, thing: Object, members: list[Object], module: Object | Alias
    ) -> Iterator[str]:
        yield f"## {_kind(name, thing)} `{name}`"
        bases = [base for base in _bases(thing) if base.path in self._homes]
        yield from (signature(name, thing), _text(thing))
        if bases and any(self._members(bases[0])):
            yield f"It also has the members of {self._link(bases[0], module)}."
        attributes = [each for each in members if isinstance(each, Attribute)]
        yield table(
            ("Attribute", "Type", "Default", "Meaning"),
            [
                (code(each.name), code(plain(each.annotation)), code(default_of(each)), _text(each))
                for each in attributes
            ],
        )
        used = {path: None for each in (thing, *members) for path in _types_in(each)}
        used.pop(thing.path, None)
        if links := [self._link(path, module) for path in used if path in self._homes]:
            yield f"Related types: {', '.join(links)}."
        for method in members:
            if isinstance(method, Function):
                yield f"### `{name}.{method.name}`"
                yield from (signature(method.name, method), _text(method))

    def _members(self, thing: Object) -> Iterator[Object]:
        """A class's own and its private bases' members, but for those that a public base explains."""
        if not isinstance(thing, Class):
            return
        bases = _bases(thing)
        public = next((at for at, base in enumerate(bases) if base.path in self._homes), len(bases))
        explained = {name for base in bases[public:] for name in base.members}
        found: dict[str, Object] = {}
        for owner in (thing, *bases[:public]):
            for name, member in owner.members.items():
                is_operator = name in ("__call__", "__iter__") and _text(member)
                if isinstance(member, Attribute | Function) and (name[0] != "_" or is_operator):
                    is_typed = isinstance(member, Function) or member.annotation
                    if _text(member) or (is_typed and name not in explained):
                        found.setdefault(name, member)
        yield from found.values()

    def _link(self, thing: Object | str, here: Object | Alias) -> str:
        path = thing if isinstance(thing, str) else thing.path
        home, anchor = self._homes[path]
        page = "" if home == here.path else f"{home}.md"
        return f"[`{path.rpartition('.')[2]}`]({page}#{anchor})"

    def _complaint(self, thing: Object) -> str:
        file = Path(str(thing.filepath)).relative_to(self._root)
        return f"{file}:{thing.lineno or 1}: {thing.name} is public, and has no docstring"


def _is_field(member: Object) -> bool:
    """A field's name and type may say all that there is to say."""
    return isinstance(member, Attribute) and "property" not in member.labels


def _bases(thing: Object) -> list[Class]:
    return thing.mro() if isinstance(thing, Class) else []


def _types_in(thing: Object) -> Iterator[str]:
    """The paths of the definitions that its annotations name."""
    annotations: list[object] = []
    if isinstance(thing, Function):
        annotations = [*(each.annotation for each in thing.parameters), thing.returns]
    elif isinstance(thing, Attribute):
        annotations = [thing.annotation, thing.parent and thing.parent.is_module and thing.value]
    elif isinstance(constructor := thing.members.get("__init__"), Function):
        yield from _types_in(constructor)
    for annotation in annotations:
        for part in annotation.iterate() if isinstance(annotation, griffe.Expr) else ():
            path = part.canonical_path if isinstance(part, griffe.ExprName) else ""
            if path.partition(".")[0] in _PACKAGES:
                yield _target(thing.modules_collection[path]).path
