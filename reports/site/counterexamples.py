"""The geometry of a failure's pictures: spans on a timeline, and failing inputs as a map."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from portproof.reports.model import Row, SweepRecord
from portproof.reports.site.scale import WIDTH, Scale, short
from portproof.reports.text import plural

Span = tuple[int, int]
Ticks = list[tuple[float, str]]
#: How many spans are drawn on each side of the first difference.
_CONTEXT = 4


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    width: float
    span: Span
    differs: bool


@dataclass(frozen=True)
class Timeline:
    #: Each lane's name and height on the page.
    lanes: list[tuple[str, float]]
    bars: list[Bar]
    ticks: Ticks
    caption: str
    kind: str = "timeline"


@dataclass(frozen=True)
class Map:
    """Points in a plane, or with no `y_name` along a line."""

    points: list[tuple[float, float]]
    x_name: str
    x_ticks: Ticks
    y_name: str | None
    y_ticks: Ticks
    #: Where the x axis lies.
    floor: int
    caption: str
    kind: str = "map"


Figure = Timeline | Map


def _is_number(value: Any) -> bool:
    return type(value) is int and abs(value) < 2**64


def _spans(value: Any) -> list[Span] | None:
    if not isinstance(value, list):
        return None
    fits = all(isinstance(s, list) and len(s) == 2 and all(map(_is_number, s)) for s in value)
    return [(begin, end) for begin, end in value] if fits else None


def _ticks(scale: Scale) -> Ticks:
    values = [value for value in scale.ticks() if value == int(value)]
    labels = [short(value) for value in values]
    if len(set(labels)) < len(labels):  # a narrow range, far from zero
        values = values[::2]
        labels = [f"{value:,.0f}" for value in values]
    return [(scale(value), label) for value, label in zip(values, labels, strict=True)]


def _timeline(expected: list[Span], actual: list[Span]) -> Timeline | None:
    pairs = list(zip_longest(expected, actual))
    first = next((index for index, (e, a) in enumerate(pairs) if e != a), None)
    if first is None:
        return None
    window = range(max(0, first - _CONTEXT), min(len(pairs), first + _CONTEXT + 1))
    edges = [edge for index in window for span in pairs[index] if span for edge in span]
    scale = Scale(min(edges), max(edges), 64, WIDTH - 16)
    lanes, bars = [("expected", 8.0), ("actual", 50.0)], []
    for index in window:
        differs = pairs[index][0] != pairs[index][1]
        for (_, top), span in zip(lanes, pairs[index], strict=True):
            if span:  # Neighbours go on different lines, so that an overlap shows.
                left, right = sorted(map(scale, span))
                width = round(max(right - left, 3), 1)
                bars.append(Bar(left, top + 14 * (index % 2), width, span, differs))
    wanted, got = (f"{s[0]:,} to {s[1]:,}" if s else "nothing" for s in pairs[first])
    caption = (
        f"{plural(len(expected), 'span')} expected, and {len(actual):,} given. The first that "
        f"differs (hatched) is number {first + 1:,}: expected {wanted}, got {got}."
    )
    return Timeline(lanes, bars, _ticks(scale), caption)


def _axis(values: tuple[int, ...], start: float, stop: float) -> Scale:
    low, high = min(values), max(values)
    if low > 0 and high > 6 * sorted(values)[len(values) // 2]:
        return Scale(low / 1.5, high * 1.5, start, stop, log=True)
    return Scale(min(low, 0), max(high * 1.08, 1), start, stop)


def _map(sweep: SweepRecord, ran: int) -> Map | None:
    points = [p for p in sweep.points if len(p) == len(sweep.axes) and all(map(_is_number, p))]
    axes = dict(zip(sweep.axes, zip(*points, strict=True), strict=False))
    if not axes:
        return None
    names = [name for side in ("width", "height") for name in axes if side in name]
    if len(names) != 2:
        names = sorted(axes, key=lambda name: -len(set(axes[name])))[:2]
        names = names[:1] + [name for name in names[1:] if len(set(axes[name])) > 1]
    floor = 250 if len(names) == 2 else 40
    x = _axis(axes[names[0]], 56 if len(names) == 2 else 16, WIDTH - 16)
    y = _axis(axes[names[1]], floor, 10) if len(names) == 2 else None
    heights = map(y, axes[names[1]]) if y else [floor - 16.0] * len(points)
    drawn = sorted({(round(x(a)), round(b)) for a, b in zip(axes[names[0]], heights, strict=True)})
    caption = f"{sweep.failed:,} of the {max(ran, sweep.failed):,} inputs tried fail."
    if len(points) < sweep.failed:
        caption += f" An even selection of {len(points):,} is drawn."
    y_name, y_ticks = (names[1], _ticks(y)) if y else (None, [])
    return Map(list(drawn), names[0], _ticks(x), y_name, y_ticks, floor, caption)


def figures(row: Row) -> list[Figure]:
    """Whatever can be drawn of the row's failure."""
    found: list[Figure | None] = []
    if row.failure and row.op.endswith("_spans"):
        expected, actual = _spans(row.failure.expected_value), _spans(row.failure.actual_value)
        if expected is not None and actual is not None:
            found.append(_timeline(expected, actual))
    if row.sweep:
        found.append(_map(row.sweep, row.cases))
    return [figure for figure in found if figure]
