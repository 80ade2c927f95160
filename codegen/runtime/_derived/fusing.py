"""Joins a check and its builder into one function, which passes over a value once.

A fused function is a guess that the value is valid and ordinary. It either returns just what the
check followed by the builder would, or it raises; then those two run, and they alone say why a
value is refused. So it may be stricter than the check, and it may build before it has checked all.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import FunctionType

from codegen.runtime._derived.places import keys_read, probed_key, share_work
from codegen.runtime._derived.quickening import with_plain_loops, with_tags_at_hand, without_reasons
from codegen.runtime._derived.syntax import (
    Block,
    NoSource,
    assume,
    body_of,
    callee,
    conjuncts,
    define,
    expression,
    inner_check,
    is_refusal,
    parse,
    text,
    walk,
)
from codegen.runtime._model import Build, Unchecked


def fused_structure(check: Unchecked, build: Unchecked, slow: Build) -> Build:
    """A quicker function that does what `slow` does, or `slow` if none can be derived."""
    if not (_is_check(check) and _builder_of(check) is build):
        return slow
    fuser = _Fuser.of(check)
    try:
        attempt = fuser.body(check)
    except NoSource:
        return slow
    give_up = ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])
    body = [ast.Try(attempt, [give_up], [], []), *parse(f"return {fuser.store(slow)}(value)")]
    structure: Build = define("structure(value)", body, fuser.namespace)
    return structure


class _Fuser:
    """Derives the fused functions of one module, each when it is first called."""

    def __init__(self, module: dict[str, Unchecked]) -> None:
        self._module = module
        self.namespace = namespace = dict(module)
        """The module's globals, with a quicker stand-in for each function that has one."""
        for name, value in list(namespace.items()):
            if name.startswith("_check_"):
                _defer(namespace, name, _verdict, value)
            elif name.startswith("_build_"):
                _defer(namespace, name, _builder, value)
            elif isinstance(value, FunctionType) and hasattr(value, "find"):
                namespace[name] = value.find  # a pattern, less its handling of surrogates
            elif type(value) is dict and any(map(_is_check, value.values())):
                namespace[name] = table = dict[str, Unchecked]()
                for key, check in value.items():
                    _defer(table, key, _verdict, check)

    @staticmethod
    def of(check: Unchecked) -> _Fuser:
        module = check.__globals__
        fuser: _Fuser = module.get("__fuser__") or module.setdefault("__fuser__", _Fuser(module))
        return fuser

    def store(self, value: object) -> str:
        self.namespace[name := f"_derived_{id(value)}"] = value
        return name

    def function(self, stem: str) -> str:
        """The name of the fused function for `_check_STEM`."""
        name = f"_fused_{stem}"
        if name not in self.namespace:
            _defer(self.namespace, name, _fused, self._module[f"_check_{stem}"])
        return name

    def body(self, check: Unchecked) -> Block:
        return with_plain_loops(self._join(body_of(check), _normalized(_builder_of(check))))

    def _join(self, check: Block, build: Block) -> Block:
        for at, arm in enumerate(check):
            if isinstance(arm, ast.If) and any(map(_gives_verdict, walk(arm.body))):
                inside = self._join(arm.body, assume(build, {text(arm.test): "True"}))
                rest = self._join(check[at + 1 :], assume(build, {text(arm.test): "False"}))
                return [*_raising(check[:at]), ast.If(arm.test, inside, []), *rest]
        *check, last = check
        assert isinstance(last, ast.Return)
        if is_refusal(last):
            return _raising([*check, last])
        if member := self._member(check, last, build):
            return member
        if isinstance(last.value, ast.Call):
            check += parse(f"if (mismatch := {text(last.value)}): return mismatch")
        if "value" not in _assigned(build):  # as a tool's builder does, to step into its arguments
            check, build = share_work(check, build, self.function)
            if "_draft" in _assigned(build):
                return self._instance(check, build)
        return [*_raising(check), *build]

    def _member(self, check: Block, last: ast.Return, build: Block) -> Block | None:
        """Where a union has found its one candidate, that member does the rest."""
        stem = callee(last.value).removeprefix("_check_")
        if f"_build_{stem}(value)" in (text(n) for n in walk(build) if isinstance(n, ast.Call)):
            return [*_raising(check), *parse(f"return {self.function(stem)}(value)")]
        match check:
            case [ast.Try([ast.Assign([ast.Name("check")], ast.Subscript(ast.Name(name), tag))])]:
                table: dict[str, Unchecked] = {}
                for key, member in self._module[name].items():
                    _defer(table, key, _fused, member)
                return parse(f"return {self.store(table)}[{text(tag)}](value)")
        return None

    def _instance(self, check: Block, build: Block) -> Block:
        """Store each property of a class where the check has it at hand."""
        for fetch in (each for each in check if isinstance(each, ast.Try)):
            fetched: Unchecked = fetch.body
            build = assume(build, {text(each.value): each.targets[0].id for each in fetched})
        creation, *build = build
        stores = {
            key: statement
            for statement in build
            if isinstance(statement, ast.Assign) and len(keys := keys_read(statement)) == 1
            for key in keys
        }
        optional = set(stores.values())
        joined: Block = [creation]
        for statement in check:
            key = (
                probed_key(conjuncts(statement.test)[0]) if isinstance(statement, ast.If) else None
            )
            if table := _table_of(statement):
                checks = self._module[table]
                tabled = {key: stores.pop(key) for key in checks if key in stores}
                joined += [each for key in tabled for each in _if_absent(tabled[key], key)]
                setters: dict[str, Unchecked] = {}
                for key in checks:
                    _defer(setters, key, self._setter, checks[key], key, tabled.get(key))
                call = f"{self.store(setters)}[key](_draft, item)"
                joined += assume([statement], {f"{table}[key](item)": call})
            elif key in stores and not getattr(statement, "orelse", None):
                store = stores.pop(key)
                present = _if_present([statement, store], key, "_item")
                probe, fetch_item = (
                    expression(f"{key!r} in value"),
                    parse(f"_item = value[{key!r}]"),
                )
                joined.append(ast.If(probe, fetch_item + present, _if_absent(store, key)))
            else:
                joined.append(statement)
        moved = optional - set(stores.values())
        return with_tags_at_hand([*_raising(joined), *(b for b in build if b not in moved)])

    def _setter(self, check: Unchecked, key: str, store: ast.Assign | None) -> Unchecked:
        """For a class with a table of checks: a function that checks and stores one property."""
        if store is None:
            verdict = _verdict(check)
            return lambda draft, value: verdict(value)
        typed = _if_present([ast.Return(store.value)], key, "value")
        stem = text(typed[0]).removeprefix("return _build_").removesuffix("(value)")
        if self._module.get(f"_check_{stem}") is check:
            body = parse(f"return {self.function(stem)}(value)")
        else:
            body = self._join(body_of(check), typed)
        stored = _Storing(text(store.targets[0])).visit(ast.Module(with_plain_loops(body), []))
        return define("set_property(_draft, value)", stored.body, self.namespace)


def _fused(check: Unchecked) -> Unchecked:
    fuser = _Fuser.of(check)  # that of another module, for a class that is imported
    return define(f"fused{check.__name__}(value)", fuser.body(check), fuser.namespace)


def _is_check(value: object) -> bool:
    return isinstance(value, FunctionType) and value.__name__.startswith("_check_")


def _builder_of(check: Unchecked) -> Unchecked:
    return check.__globals__.get(check.__name__.replace("check", "build", 1))


def _verdict(check: Unchecked) -> Unchecked:
    return define(
        f"verdict{check.__name__}(value)",
        without_reasons(body_of(check)),
        _Fuser.of(check).namespace,
    )


def _builder(build: Unchecked) -> Unchecked:
    return define(
        f"quick{build.__name__}(value)",
        with_plain_loops(_normalized(build)),
        _Fuser.of(build).namespace,
    )


def _normalized(build: Unchecked) -> Block:
    return [_Normalizing().visit(each) for each in body_of(build)]


def _defer(
    table: dict[str, Unchecked], key: str, derive: Callable[..., Unchecked], *arguments: object
) -> None:
    def first_call(*values: object) -> object:
        table[key] = derive(*arguments)
        return table[key](*values)

    table[key] = first_call


def _gives_verdict(node: ast.AST) -> bool:
    return isinstance(node, ast.Return) and not is_refusal(node)


def _assigned(block: Block) -> set[str]:
    return {text(each.targets[0]) for each in block if isinstance(each, ast.Assign)}


def _table_of(statement: ast.stmt) -> str | None:
    """The table in a loop that calls `TABLE[key](item)`."""
    match inner_check(statement.body[-1]) if isinstance(statement, ast.For) else None:
        case ast.Call(ast.Subscript(ast.Name(table))):
            return table
    return None


def _if_present(block: Block, key: str, variable: str) -> Block:
    return assume(block, {f"{key!r} in value": "True", f"value[{key!r}]": variable})


def _if_absent(store: ast.stmt, key: str) -> Block:
    [store] = assume([store], {f"{key!r} in value": "False"})
    match store:  # A conversion leaves the mark of absence as it is.
        case ast.Assign(value=ast.IfExp(ast.Compare(ast.Call(args=[ast.NamedExpr(_, mark)])))):
            store.value = mark if text(mark) in ("None", "ABSENT") else store.value
    return [store]


def _raising(check: Block) -> Block:
    raising: Block = _Raising().visit(ast.Module(without_reasons(check), [])).body
    return raising


class _Raising(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> ast.stmt:
        return ast.Raise(ast.Name("ValueError"))


class _Storing(ast.NodeTransformer):
    def __init__(self, target: str) -> None:
        self._target = target

    def visit_Return(self, node: ast.Return) -> Block:
        return parse(f"{self._target} = {text(node.value)}; return")


class _Normalizing(ast.NodeTransformer):
    """Renames a builder's variables apart from the check's, and spells out its short forms."""

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(f"_{node.id}") if node.id in ("n", "draft") else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if callee(node) == "value.get":
            key, absent, *_ = (*map(text, node.args), "None")
            return expression(f"value[{key}] if {key} in value else {absent}")
        if callee(node) == "runtime.others":
            return expression(f"{{}} if {text(node.args[1])}.issuperset(value) else {text(node)}")
        return node
