"""Fill the templates. They escape everything but the charts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
import matplotlib.style
import numpy as np
from markupsafe import Markup

from evopolicygym import __version__
from evopolicygym._base.text import clip
from evopolicygym.report import _charts, _limits, _text, _tracks
from evopolicygym.report._charts import Point, Scale
from evopolicygym.report._model import Group, Report, RunStory, Section
from evopolicygym.statistics import Interval

_VERSIONS_FOR_A_CURVE = 6
_MOST_POINTS = 1000


class _Estimate(NamedTuple):
    value: float | None
    interval: Interval | None


def fill(template: str, *, title: str, styles: Sequence[str] = (), **values: object) -> str:
    """A page from a template that extends `base.html`. `styles` name more sheets in `assets/`."""
    assets = files(__package__) / "assets"
    style = "".join((assets / f"{name}.css").read_text("utf-8") for name in styles)
    return _templates().get_template(template).render(title=title, style=Markup(style), **values)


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
    templates.globals.update(version=__version__)
    return templates


def render(report: Report) -> str:
    templates = _templates()
    # The user's own matplotlibrc is for their own charts.
    with matplotlib.style.context(["default", _charts.SETTINGS]):
        templates.globals.update(
            limits=_limits,
            charts=_charts.Charts(),
            frames=_charts.frames,
            step_ticks=_charts.step_ticks,
            panels=_tracks.panels,
            estimate=_estimate,
            scale_of=_scale_of,
            quantiles=_quantiles,
            extent=_extent,
            budget_curve=_budget_curve,
            version_curve=_version_curve,
        )
        page = templates.get_template("run.html" if report.run else "trajectories.html")
        return page.render(report=report, title=f"{report.name} · EvoPolicyGym report", style="")


def _estimate(group: Group, is_scored: bool) -> _Estimate:
    """One table shows scores, or else mean returns, and never some of each on one axis."""
    if is_scored:
        return _Estimate(group.score, group.interval)
    return _Estimate(group.mean_return, group.return_interval)


def _scale_of(groups: Iterable[Group], is_scored: bool) -> Scale:
    estimates = [_estimate(group, is_scored) for group in groups]
    return Scale(x for value, ends in estimates for x in ends or [value] if x is not None)


def _quantiles(values: Sequence[float]) -> dict[str, float]:
    shares = {"Lowest": 0, "5%": 0.05, "Median": 0.5, "95%": 0.95, "Highest": 1}
    halves = np.quantile(np.asarray(values) / 2, list(shares.values()))  # halves cannot overflow
    return dict(zip(shares, (2 * halves).tolist(), strict=True))


def _extent(values: Sequence[float]) -> list[float]:
    """The highest and the lowest, or the one value."""
    known = [value for value in values if not math.isnan(value)]
    return sorted({min(known), max(known)}, reverse=True) if known else []


def _budget_curve(run: RunStory) -> list[Point]:
    return [
        Point(
            each.spent,
            each.group.score or 0.0,
            each.group.interval if len(run.submissions) <= _MOST_POINTS else None,
            each.group.failed > 0,
            each.group.label == run.selected,
        )
        for each in run.submissions
    ]


def _version_curve(section: Section, is_scored: bool) -> list[Point]:
    """Empty unless the Groups are a series: one for each version, all on one split."""
    groups = section.groups
    is_series = len({group.policy_version for group in groups}) == len(groups)
    if not is_series or len({group.split for group in groups}) > 1:
        return []
    points = [
        Point(group.policy_version or 0, value, ends, group.failed > 0)
        for group in groups[-_MOST_POINTS:]
        for value, ends in [_estimate(group, is_scored)]
        if value is not None
    ]
    return points if len(points) >= _VERSIONS_FOR_A_CURVE else []
