"""Type annotations, and the names of classes and aliases."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from codegen._drafts import Dialect
from codegen._emit.text import literal
from codegen._naming import Namespace, type_name
from codegen._nodes import Kind, kind_of, union
from codegen._references import Site
from codegen._shapes import Entries, Items, Leaf, Struct, Union, shape_of
from codegen._views import View

_RESERVED = (
    "ABSENT Absent Callable Generic Iterable SupportsFloat TypeVar Json KeyError Literal Mismatch Never NonObject PolicyValue "
    "RecursionError TensorValue TypeAlias TypeError Unchecked ValidationError"
)
_LONGEST_UNNAMED = 120
_MOST_TUPLE_LENGTHS = 5
_LONGEST_RUN = 500
"""Python's compiler recurses once for each `|` of a union."""


class Term(NamedTuple):
    """One member of a union: a name, or `head[arguments]`."""

    head: str
    arguments: tuple[Annotation | str, ...] = ()


class Annotation(NamedTuple):
    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return self.render(frozenset())

    def render(self, undefined: frozenset[str] | set[str]) -> str:
        """The source text, with names quoted that will not exist yet when it is evaluated."""
        texts = []
        for head, arguments in self.terms:
            inner = [
                argument
                if isinstance(argument, str)
                else repr(str(argument))
                if any(term.head in undefined for term in argument.terms)
                else argument.render(undefined)
                for argument in arguments
            ]
            texts.append(f"{head}[{', '.join(inner)}]" if inner else head)
        if len(texts) > _LONGEST_RUN:
            starts = range(0, len(texts), _LONGEST_RUN)
            texts = [f"({' | '.join(texts[start : start + _LONGEST_RUN])})" for start in starts]
        return " | ".join(texts) or "Never"


def named(name: str, *arguments: Annotation | str) -> Annotation:
    return Annotation((Term(name, arguments),))


_ANY_LIST = Term("list", (named("Json"),))
_ANY_DICT = Term("dict", ("str", named("Json")))
_SCALARS = frozenset(map(Term, ("None", "bool", "int", "float", "str")))
_COVERS = {
    Term("Json"): {*_SCALARS, Term("NonObject"), _ANY_LIST, _ANY_DICT},
    Term("NonObject"): {*_SCALARS, _ANY_LIST},
    Term("PolicyValue"): _SCALARS,
    Term("float"): {Term("int")},
}


def either(annotations: Iterable[Annotation]) -> Annotation:
    """A union without the members that another member covers, with None last."""
    terms = dict.fromkeys(term for annotation in annotations for term in annotation.terms)
    if len(terms) <= 1:
        return Annotation(tuple(terms))
    if Term("NonObject") in terms and _ANY_DICT in terms:
        terms[Term("Json")] = None
    covered = {term for wider in _COVERS if wider in terms for term in _COVERS[wider]}
    heads = {term.head for term in (*terms, *covered)}
    values = dict.fromkeys(str(v) for t in terms if t.head == "Literal" for v in t.arguments)
    kept = tuple(value for value in values if not heads & _wider_than(value))
    rest = [term for term in terms if term.head != "Literal" and term not in covered]
    rest.sort(key=lambda term: term.head == "None")
    return Annotation((*([Term("Literal", kept)] if kept else []), *rest))


def _wider_than(value: str) -> set[str]:
    if value in ("True", "False"):
        return {"bool"}
    return {"str"} if value[0] in "'\"" else {"int"}


class Annotations:
    """Asking for a view's annotation is what puts its classes and aliases in the module."""

    def __init__(
        self,
        dialect: Dialect,
        reserved: Iterable[str] = (),
        imported: Mapping[View, str] | None = None,
    ) -> None:
        self.classes: list[View] = []
        self.aliases: dict[View, Annotation] = {}
        self.names: dict[View, str] = {}
        self.namespace = Namespace([*_RESERVED.split(), *reserved])
        self._imported = imported or {}
        self.wide = named("Json" if dialect is Dialect.JSON else "PolicyValue")
        self._dialect = dialect
        self._promised: dict[View, str] = {}
        self._known: dict[View, Annotation] = {}
        self._in_progress: set[View] = set()

    def promise(self, view: View, name: str, *, exactly: bool = False) -> bool:
        """Keep the name that an author chose for the type that it describes.

        Where a schema allows a class and other kinds too, that is the class, unless `exactly`.
        """
        if _is_class_or_more(view) and not exactly:
            view = view.only(Kind.OBJECT)
        if view.atoms and view not in self._promised and view not in self._imported:
            name = type_name(name)
            self._promised[view] = self.namespace.claim(name, f"{name}Type")
            return True
        return False

    def of(self, view: View) -> Annotation:
        if view in self._known:
            return self._known[view]
        if view in self._imported:
            self.names[view] = self.namespace.claim(self._imported[view])
            self._known[view] = named(self.names[view])
        elif isinstance(shape_of(view), Struct):
            self.classes.append(view)
            self._known[view] = named(self._name(view, "Object"))
        elif view in self._in_progress:
            return named(self._name(view, "Value"))
        else:
            self._in_progress.add(view)
            annotation = self._spell(view)
            self._in_progress.remove(view)
            if view in self.names or self._deserves_a_name(view, annotation):
                self.aliases[view] = annotation
                annotation = named(self._name(view, "Value"))
            self._known[view] = annotation
        return self._known[view]

    def entries(self, entries: Entries) -> Annotation:
        values = [*(view for _, view in entries.by_pattern), entries.rest]
        keys = self.of(entries.keys) if entries.keys else "str"
        return named("dict", keys, either(map(self.of, values)))

    def _deserves_a_name(self, view: View, annotation: Annotation) -> bool:
        if not any(term.arguments for term in annotation.terms) and len(annotation.terms) < 2:
            return False
        if view.is_whole and view.site and not _is_class_or_more(view):
            is_titled_enum = len(view.enum or ()) > 1 and "title" in view.site.schema
            if view.site.is_named or is_titled_enum:
                return True
        return view in self._promised or len(str(annotation)) > _LONGEST_UNNAMED

    def _name(self, view: View, suffix: str) -> str:
        if view not in self.names:
            name = type_name(view.site.name if view.site else "")
            self.names[view] = self._promised.get(view) or self.namespace.claim(
                name, *_qualified(view, name), name + suffix
            )
        return self.names[view]

    def _spell(self, view: View) -> Annotation:
        match shape := shape_of(view):
            case Union():
                return either([self.of(member) for member in shape.members])
            case Entries():
                return self.entries(shape)
            case Items() if shape.is_tuple:
                return self._tuple(view, shape)
            case Items():
                return named("list", either([self.of(v) for v in (*shape.prefix, shape.rest)]))
        assert isinstance(shape, Leaf)
        return self.leaf(view)

    def _tuple(self, view: View, shape: Items) -> Annotation:
        prefix = [self.of(item) for item in shape.prefix]
        if view.kinds is Kind.TUPLE:
            return named("tuple", *prefix) if prefix else named("tuple", "()")
        shortest, longest = view.length_range
        is_open = longest is None or longest > len(prefix)
        full = len(prefix) if longest is None else min(longest, len(prefix))
        shortest = min(shortest, full)
        rest = self.of(shape.rest) if is_open else Annotation(())
        if full - shortest >= _MOST_TUPLE_LENGTHS:
            return named("tuple", either([*prefix, rest]), "...")
        variants: list[list[Annotation | str]] = [[*prefix[:n]] for n in range(shortest, full + 1)]
        if is_open:
            variants[-1].append(named("*tuple", rest, "..."))
        return either(named("tuple", *variant or ["()"]) for variant in variants)

    def leaf(self, view: View) -> Annotation:
        kinds, literals = view.kinds, []
        if view.enum is not None:
            exact = [value for value in view.enum if type(value) in (str, int, bool)]
            literals = [named("Literal", *map(literal, exact))] if exact else []
            others = [value for value in view.enum if type(value) not in (str, int, bool)]
            kinds = union(Kind.NUMBER if type(v) is float else kind_of(v) for v in others)
        elif kinds == view.views.universe:
            return self.wide
        elif kinds == Kind.JSON & ~Kind.OBJECT and self._dialect is Dialect.JSON:
            return named("NonObject")
        by_kind = {
            Kind.STRING: named("str"),
            Kind.FRACTION: named("float"),
            Kind.INTEGER: named("int"),
            Kind.BOOLEAN: named("bool"),
            Kind.BYTES: named("bytes"),
            Kind.TENSOR: named("TensorValue"),
            Kind.TUPLE: named("tuple", self.wide, "..."),
            Kind.ARRAY: named("list", self.wide),
            Kind.OBJECT: named("dict", "str", self.wide),
            Kind.NULL: named("None"),
        }
        return either([*literals, *(type_ for kind, type_ in by_kind.items() if kind in kinds)])


def _is_class_or_more(view: View) -> bool:
    """Whether one schema describes a class, but allows other kinds of value too."""
    shape = shape_of(view)
    is_split = isinstance(shape, Union) and not shape.is_choice
    return is_split and isinstance(shape_of(view.only(Kind.OBJECT)), Struct)


def _qualified(view: View, name: str) -> list[str]:
    """A named branch that was merged with its parent's keywords is named after both."""
    sites: list[Site] = [atom.site for atom in view.atoms if atom.site]
    other = next((site for site in sites if type_name(site.name) != name), None)
    return [type_name(other.stem) + name] if other and view.site and view.site.is_named else []
