"""The geometry of a failure's pictures: its op's own drawing, and failing inputs as a map."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from portproof.reports.format.model import Row, SweepRecord
from portproof.reports.views.site.scale import WIDTH, Scale, Ticks
from portproof.reports.views.site.timelines import DRAWINGS, Timeline

#: For a run that was stored before ops named their drawings.
_UNNAMED = dict.fromkeys(("chunk_spans", "overlap_spans", "quiet_spans"), "spans")
_PNG = re.compile(r"iVBORw0KGgo[A-Za-z0-9+/]*={0,2}")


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


@dataclass(frozen=True)
class Images:
    """PNG files in base64, side by side."""

    by_caption: dict[str, str]
    caption: str = "The encoder's input. The difference is white where it is largest."
    kind: str = "images"


Figure = Timeline | Map | Images


def _is_number(value: Any) -> bool:
    return type(value) is int and abs(value) < 2**64


def _axis(values: tuple[int, ...], start: float, stop: float) -> Scale:
    low, high = min(values), max(values)
    if low > 0 and high > 6 * sorted(values)[len(values) // 2]:
        return Scale(low / 1.5, high * 1.5, start, stop, log=True)
    return Scale(min(low, 0), max(high * 1.08, 1), start, stop)


def _title(name: str, scale: Scale) -> str:
    return f"{name}, log scale" if scale.log else name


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
    y_name, y_ticks = (_title(names[1], y), y.labelled()) if y else (None, [])
    return Map(list(drawn), _title(names[0], x), x.labelled(), y_name, y_ticks, floor, caption)


def figures(row: Row, pictures: Mapping[str, str] | None = None) -> list[Figure]:
    """Whatever can be drawn of the row's failure. `pictures` are its run's."""
    draw = DRAWINGS.get((pictures or _UNNAMED).get(row.op, ""))
    found = [row.failure and draw and draw(row.failure), row.sweep and _map(row.sweep, row.cases)]
    stored = row.failure.images if row.failure else {}
    images = {name: data for name, data in stored.items() if _PNG.fullmatch(data)}
    return [figure for figure in (*found, images and Images(images)) if figure]
