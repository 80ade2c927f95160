"""Changes between plain schemas, and between the schemas of OpenAPI documents."""

from __future__ import annotations

from codegen import _warnings
from codegen._compilation import Compilation
from codegen._documents import Document
from codegen._drafts import Dialect, draft_named
from codegen._nodes import NOTHING, Kind, Node
from codegen._options import Options
from codegen._problems import Problem, SchemaError
from codegen._references import Site
from codegen.changes._differences import Pairs
from codegen.changes._findings import Finding, findings
from codegen.changes._search import Draw

_ROOT = None


def schema_changes(
    documents: tuple[Document, Document],
    options: tuple[Options, Options],
    draft: str | None,
    draw: Draw,
) -> list[Finding]:
    before, after = documents
    old = _roots(before, options[0], draft, with_definitions=False)
    new = _roots(after, options[1], draft, with_definitions=len(old) > 1)
    if _ROOT in old and len(old) == 1 and _ROOT in new:
        new = {_ROOT: new[_ROOT]}
    if (_ROOT in old) != (_ROOT in new):
        one, other = (after, before) if _ROOT in old else documents
        raise SchemaError.about(one.name, f"is an OpenAPI document, but {other.name} is not")
    pairs = Pairs(Dialect.JSON, [*old.values(), *new.values()], draw)
    found: list[Finding] = []
    kept = [(node, new[name]) for name, node in old.items() if name in new]
    added = {name: node for name, node in new.items() if name not in old}
    for name, node in old.items():
        if name in new:
            continue
        if renamed := [key for key, other in added.items() if pairs.are_alike(node, other)]:
            found.append(Finding("harmless", _place(before, node, f"is now called {renamed[0]}")))
            del added[renamed[0]]
        else:
            place = _place(before, node, f"{name} is gone")
            gone = (each._replace(place=place) for each in pairs.refused(node, NOTHING))
            found += findings(gone, "breaking", "the schema", before.name)
    for was, now in kept:
        found += findings(pairs.refused(was, now), "breaking", "now refuses", after.name)
    if all(each.effect == "harmless" for each in found):
        for was, now in kept:
            found += findings(pairs.refused(now, was), "harmless", "now allows", before.name)
        found += [
            Finding("harmless", _place(after, n, f"{key} is new")) for key, n in added.items()
        ]
    return list({each.place: each for each in reversed(found)}.values())[::-1]


def _only_defines(node: Node) -> bool:
    return node.kinds is Kind.ALL and not (node.constrains or node.parts)


def _place(document: Document, node: Node, cause: str) -> Problem:
    return node.site.problem(cause) if node.site else document.problem((), cause)


def _roots(
    document: Document, options: Options, draft: str | None, *, with_definitions: bool
) -> dict[str | None, Node]:
    """The schemas that values are checked against, by name."""
    compilation = Compilation(Dialect.JSON, reads_files=True, options=options, keeps_copies=True)
    index = compilation.index
    site = index.add(document, draft_named(draft))
    named: dict[str | None, Site | bool] = {_ROOT: site}
    if isinstance(site, Site) and index.is_openapi(site):
        named = dict(index.components(document).items())
        if not named:
            cause = "this OpenAPI document has no `components/schemas`, and only those are read"
            compilation.problems.append(site.problem(cause))
    elif isinstance(site, Site) and (with_definitions or _only_defines(compilation.node(site))):
        # A file of definitions is used through them, since its root asks nothing.
        named |= index.definitions(site).items()
        if compilation.view(site).is_anything and (mistake := _warnings.not_a_schema(site)):
            compilation.problems.append(mistake)
    roots = {name: compilation.node(each) for name, each in named.items()}
    compilation.raise_problems()
    return roots
