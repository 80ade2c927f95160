"""Charts as inline SVG, which the page's style sheet colours.

No text of a Policy or a Benchmark is ever given to the plotting library: names stand in the HTML
beside the chart, where the template escapes them. That is what makes this markup safe to trust.
"""

from __future__ import annotations

import base64
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike, NDArray

from evopolicygym.policy import TensorValue
from evopolicygym.report._text import number
from evopolicygym.statistics import Interval

# Each is drawn in a stand-in colour, which is then replaced by the CSS variable of its name.
_ROLES = ["accent", "muted", "rule", "ink", "good", "bad", "card", *(f"c{n}" for n in range(8))]
_COLOURS = {role: f"#0102{index:02x}" for index, role in enumerate(_ROLES)}
_STAND_IN = re.compile(r"#0102([0-9a-f]{2})")
_CLUTTER = re.compile(r' xmlns(?::\w+)?="[^"]*"|(?<=<g) id="[^"]*"|<style.*?</style>', re.DOTALL)
_LARGEST = 1e300  # the library's arithmetic on limits overflows past this
_TRACK_POINTS = 600
_MOST_BINS = 40
_FRAME_PIXELS = 112
_LOSSLESS_PIXELS = 32 * 32

SETTINGS = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.edgecolor": _COLOURS["rule"],
    "axes.labelcolor": _COLOURS["muted"],
    "axes.labelpad": 8,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": _COLOURS["rule"],
    "grid.linewidth": 0.6,
    "xtick.color": _COLOURS["rule"],
    "xtick.labelcolor": _COLOURS["muted"],
    "ytick.labelcolor": _COLOURS["muted"],
    "ytick.left": False,
}


class Point(NamedTuple):
    x: float
    score: float
    interval: Interval | None
    has_failures: bool
    is_chosen: bool = False


class Scale:
    """Places values along a line of HTML, in percent."""

    def __init__(self, values: Iterable[float]) -> None:
        known = _bounded(list(values) or [0.0])
        low, high = float(known.min()), float(known.max())
        pad = max((high - low) * 0.06, abs(high) * 1e-9) if high > low else abs(high) / 10 or 1
        self._low, self._high = low - pad, high + pad

    def at(self, value: float) -> float:
        return round(100 * float(_bounded(value) - self._low) / (self._high - self._low), 2)

    def ticks(self) -> list[tuple[float, str]]:
        marks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(self._low, self._high)
        return [(self.at(mark), _tick(mark)) for mark in marks if 0 <= self.at(mark) <= 100]


def step_ticks(end: int) -> list[tuple[float, int]]:
    marks = MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]).tick_values(0, end)
    return [(100 * mark / end, int(mark)) for mark in marks if 0 <= mark < end]


class Charts:
    """Draws for one page, so that the ids in its charts are distinct and the same each time."""

    def __init__(self) -> None:
        self._serial = count()
        # Building axes takes longer than drawing a track, so all tracks share these.
        self._track = Figure(figsize=(9, 0.5)).add_axes((0, 0, 1, 1))
        self._track.set_axis_off()

    def histogram(self, values: Sequence[float], mean: float) -> Markup:
        axes = _axes(6.6, 2.5, "Return", "Episodes")
        known = _bounded(values)
        edges = _bin_edges(known)
        heights, _ = np.histogram(known, edges)
        widths = np.diff(edges)
        axes.bar(edges[:-1] + widths / 2, heights, widths * 0.88, color=_COLOURS["accent"])
        axes.axvline(float(_bounded(mean)), color=_COLOURS["ink"], linewidth=1, dashes=(3, 2))
        if len(heights) < 8:  # or one value would fill the chart
            axes.set_xlim(edges[0] - 3 * widths[0], edges[-1] + 3 * widths[0])
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        return self._svg(axes)

    def progress(
        self,
        points: Sequence[Point],
        x_label: str,
        y_label: str,
        end: float | None = None,
        best: str | None = None,
    ) -> Markup:
        """`end` is the budget. `best` is the direction in which to draw the best score so far."""
        axes = _axes(10.4, 3.1, x_label, y_label)
        xs, ys = _bounded([p.x for p in points]), _bounded([p.score for p in points])
        size = 34 if len(points) < 100 else 8
        if best:
            record = (np.maximum if best == "maximize" else np.minimum).accumulate(ys)
            axes.step(xs, record, where="post", color=_COLOURS["ink"], linewidth=1.1)
        if spans := [(p.x, p.interval.low, p.interval.high) for p in points if p.interval]:
            axes.vlines(*_bounded(spans).T, color=_COLOURS["accent"], alpha=0.28, linewidth=2.2)
        for role, mask in (
            ("accent", [not p.has_failures for p in points]),
            ("bad", [p.has_failures for p in points]),
        ):
            axes.scatter(xs[mask], ys[mask], size, _COLOURS[role], linewidths=0, zorder=3)
        chosen = [p.is_chosen for p in points]
        axes.scatter(xs[chosen], ys[chosen], 170, "none", edgecolors=_COLOURS["good"], zorder=4)
        axes.margins(y=0.08)
        if end:
            axes.set_xlim(0, end * 1.015)
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
        return self._svg(axes)

    def line(self, steps: Sequence[int], values: Sequence[float], role: str) -> Markup:
        """Each value holds for its step. A long track keeps the extremes of each stretch."""
        xs, ys = _with_gaps(steps, values)
        if not np.isnan(ys).all():
            low, high = np.nanmin(ys), np.nanmax(ys)
            ys = (ys - low) / (high - low) if high > low else ys * 0 + 0.5
        if len(xs) > _TRACK_POINTS:
            starts = np.linspace(0, len(xs), _TRACK_POINTS // 2, endpoint=False).astype(int)
            extremes = np.fmin.reduceat(ys, starts), np.fmax.reduceat(ys, starts)
            xs, ys = xs[starts].repeat(2), np.stack(extremes, axis=1).ravel()
        if len(xs) < _TRACK_POINTS // 6:
            xs, ys = np.stack([xs, xs + 1], axis=1).ravel(), ys.repeat(2)
        self._track.plot(xs, ys, color=_COLOURS[role], linewidth=1.5, clip_on=False)
        return self._finish_track(steps)

    def strip(self, steps: Sequence[int], values: Sequence[float]) -> Markup:
        """A lane for each category, marked where that category holds."""
        xs, ys = _with_gaps(steps, values)
        end = steps[-1] + 1
        width = max(end / _TRACK_POINTS, 1)
        lanes = np.unique(ys[~np.isnan(ys)])
        for place, lane in enumerate(lanes):
            held = np.zeros(int(end / width) + 3, dtype=int)
            held[(xs[ys == lane] / width).astype(int) + 1] = 1
            starts, stops = np.flatnonzero(np.diff(held)).reshape(-1, 2).T * width
            top, bottom = 1 - place / len(lanes), 1 - (place + 0.85) / len(lanes)
            corners = np.stack([starts, starts, stops, stops], axis=1).ravel()
            outline = np.tile([bottom, top, top, bottom], len(starts))
            self._track.fill(corners, outline, _COLOURS[f"c{int(lane)}"], lw=0, clip_on=False)
        return self._finish_track(steps)

    def _finish_track(self, steps: Sequence[int]) -> Markup:
        self._track.set(xlim=(0, steps[-1] + 1), ylim=(-0.1, 1.1))
        svg = self._svg(self._track, 'preserveAspectRatio="none"')
        for artist in (*self._track.lines, *self._track.patches):
            artist.remove()
        return svg

    def _svg(self, axes: Axes, attributes: str = "") -> Markup:
        buffer, figure = io.StringIO(), axes.figure
        assert isinstance(figure, Figure)
        with matplotlib.rc_context({"svg.hashsalt": str(next(self._serial))}):
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(buffer, format="svg", transparent=True, metadata=metadata)
        svg = _CLUTTER.sub("", buffer.getvalue().partition("<svg")[2])
        svg = _STAND_IN.sub(lambda match: f"var(--{_ROLES[int(match[1], 16)]})", svg)
        svg = re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d{4}(?= )", r"\1", svg))
        return Markup(f'<svg aria-hidden="true" {attributes}{svg}')


def frames(tensors: Sequence[TensorValue]) -> list[str]:
    """Data URLs. Bytes in three channels that use their range are RGB; else the first is shaded."""
    arrays = [each.to_numpy() for each in tensors]
    is_rgb = all(a.dtype == np.uint8 and a.shape[2:] == (3,) for a in arrays)
    if not (is_rgb and max(each.max() for each in arrays) >= 32):
        planes = (
            a if a.ndim == 2 else a[0] if a.shape[0] < min(a.shape[1:]) else a[..., 0]
            for a in arrays
        )
        arrays = [_bounded(plane) for plane in planes]
    low, high = min(each.min() for each in arrays), max(each.max() for each in arrays)
    urls = []
    for array in arrays:
        stride = math.ceil(max(array.shape[:2]) / _FRAME_PIXELS)
        small, buffer = np.ascontiguousarray(array[::stride, ::stride]), io.BytesIO()
        kind = "png" if math.prod(small.shape[:2]) <= _LOSSLESS_PIXELS else "jpeg"
        imsave(buffer, small, vmin=low, vmax=high, format=kind)
        urls.append(f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}")
    return urls


def _axes(width: float, height: float, x_label: str, y_label: str) -> Axes:
    left, bottom = 0.78 / width, 0.52 / height
    axes = Figure(figsize=(width, height)).add_axes((left, bottom, 0.98 - left, 0.97 - bottom))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(axis="y")
    for axis, ticks in ((axes.xaxis, 7), (axes.yaxis, 5)):
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    return axes


def _tick(value: float) -> str:
    return number(value, 9)


def _bounded(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.clip(np.asarray(values, dtype=float), -_LARGEST, _LARGEST))


def _bin_edges(values: NDArray[np.float64]) -> NDArray[np.float64]:
    low, high = float(values.min()), float(values.max())
    bins = min(max(2 * math.isqrt(len(values)), 20), _MOST_BINS)
    if high - low <= max(abs(high) * 1e-9, 1e-300):
        width = max(abs(low) / 50, 1)
        return np.array([low - width / 2, low + width / 2])
    if (values == values.round()).all() and max(-low, high) < 2**50:
        # Each bin holds as many whole numbers as the next, or the bars would zigzag.
        width = math.ceil((high - low + 1) / bins)
        return low - 0.5 + width * np.arange(math.ceil((high - low + 1) / width) + 1.0)
    return np.linspace(low, high, bins + 1)


def _with_gaps(
    steps: Sequence[int], values: Sequence[float]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """With a NaN where steps are missing, so that no line is drawn across."""
    xs, ys = np.asarray(steps, dtype=float), _bounded(values)
    gaps = np.flatnonzero(np.diff(xs) > 1) + 1
    return np.insert(xs, gaps, xs[gaps - 1] + 1), np.insert(ys, gaps, np.nan)
