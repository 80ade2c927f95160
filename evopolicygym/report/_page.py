"""Fill the templates, which escape all text, and inline the page's own style and script.

The content security policy lets exactly that script run, by its hash, and lets nothing load.
"""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Final, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from evopolicygym import __version__
from evopolicygym._base.text import clip
from evopolicygym.report import _charts, _limits, _text
from evopolicygym.report._blocks import Blocks
from evopolicygym.report._charts import Curve, Point, Scale
from evopolicygym.report._listing import list_episodes
from evopolicygym.report._model import Group, Report, RunStory, Section
from evopolicygym.report._outcomes import Setting, short_digest
from evopolicygym.report._programs import describe_programs
from evopolicygym.report._sources import Source
from evopolicygym.statistics import Interval

SCRIPTS: Final = (
    "dom",
    "values",
    "tree",
    "screen",
    "views",
    "tracks",
    "player",
    "list",
    "diff",
    "main",
)
_VERSIONS_FOR_A_CURVE: Final = 6


class _Estimate(NamedTuple):
    value: float | None
    interval: Interval | None
    why_no_interval: str | None


def fill(
    template: str,
    *,
    title: str,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    **values: object,
) -> str:
    """A page from a template that extends `base.html`. The styles and scripts are in `assets/`."""
    style, script = _joined(["page", *styles], "css"), _joined(scripts, "js")
    allowed = _hash(script) if script else "'none'"
    policy = (
        f"default-src 'none'; script-src {allowed}; "
        f"style-src {_hash(style)}; style-src-attr 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    page = _templates().get_template(template)
    return page.render(title=title, policy=Markup(policy), style=style, script=script, **values)


def render(report: Report, source: Source, settings: Sequence[Setting], *, replay: bool) -> str:
    blocks = Blocks()
    listings = list_episodes(report, source, settings, blocks, replay=replay)
    if source.run and report.run and report.run.submissions:
        shown = {each.group.label for each in report.run.submissions}
        blocks.add("programs", describe_programs(source.run, shown))
    return fill(
        "run.html" if report.run else "trajectories.html",
        title=f"{report.name} · EvoPolicyGym report",
        styles=["viewer"],
        scripts=SCRIPTS,
        report=report,
        listings=listings,
        blocks=blocks,
    )


def _joined(names: Iterable[str], suffix: str) -> Markup:
    assets = files(__package__) / "assets"
    return Markup("\n".join((assets / f"{name}.{suffix}").read_text("utf-8") for name in names))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(sha256(text.encode()).digest()).decode()}'"


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("number", "signed", "span", "digits_for", "percent", "count", "brief"):
        templates.filters[name] = getattr(_text, name)
    templates.filters["clip"] = lambda text, length: clip(text, length, "ends")
    templates.filters["short_digest"] = short_digest
    templates.globals.update(
        version=__version__,
        limits=_limits,
        histogram=_charts.histogram,
        estimate=_estimate,
        scale_of=_scale_of,
        quantiles=_quantiles,
        budget_curve=_budget_curve,
        version_curve=_version_curve,
    )
    return templates


def _estimate(group: Group, is_scored: bool) -> _Estimate:
    """One table shows scores, or else mean returns, and never some of each on one axis."""
    if is_scored:
        return _Estimate(group.score, group.interval, group.why_no_interval)
    return _Estimate(group.mean_return, group.return_interval, group.why_no_return_interval)


def _scale_of(groups: Iterable[Group], is_scored: bool) -> Scale:
    estimates = [_estimate(group, is_scored) for group in groups]
    return Scale(x for value, ends, _ in estimates for x in ends or [value] if x is not None)


def _quantiles(values: Sequence[float]) -> dict[str, float]:
    shares = {"Lowest": 0, "5%": 0.05, "Median": 0.5, "95%": 0.95, "Highest": 1}
    halves = np.quantile(np.asarray(values) / 2, list(shares.values()))  # halves cannot overflow
    return dict(zip(shares, (2 * halves).tolist(), strict=True))


def _point(x: float, group: Group, is_scored: bool, chosen: str | None = None) -> Point:
    value, interval, why = _estimate(group, is_scored)
    is_chosen = group.label == chosen
    return Point(x, value or 0.0, interval, why, group.label, group.failed > 0, is_chosen)


def _budget_curve(run: RunStory, section: Section) -> Curve:
    points = [_point(each.spent, each.group, True, run.selected) for each in run.submissions]
    whole = _charts.curve(points, run.budget, section.score_direction)
    return whole._replace(
        points=[
            p for at, p in enumerate(points, -len(points)) if at >= -_limits.POINTS or p.is_chosen
        ]
    )


def _version_curve(section: Section, is_scored: bool, most: int) -> Curve | None:
    """None unless the Groups are a series: one for each version, all on one split."""
    groups = section.groups
    is_series = len({group.policy_version for group in groups}) == len(groups)
    if not is_series or len({group.split for group in groups}) > 1:
        return None
    points = [
        _point(group.policy_version or 0, group, is_scored)
        for group in groups[-most:]
        if _estimate(group, is_scored).value is not None
    ]
    return _charts.curve(points) if len(points) >= _VERSIONS_FOR_A_CURVE else None
