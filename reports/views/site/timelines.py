"""Counterexamples as boxes along one axis, in a lane each for the input, expected and actual.

An op names its drawing in `Op(picture=...)`. A drawing is given a failure as it was stored, in
which the backend's answer may be anything, and returns None for what it cannot draw.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import Any

from portproof.reports.format.model import Failure
from portproof.reports.text import plural
from portproof.reports.views.site.scale import WIDTH, Scale, Ticks

Span = tuple[float, float]
#: How many boxes are drawn on each side of the first difference.
_CONTEXT = 4
_MOST_LANES = 8


@dataclass(frozen=True)
class Box:
    span: Span
    label: str = ""
    differs: bool = False
    #: 0 or 1. Neighbours that may overlap go on different lines, so that the overlap shows.
    line: int = 0


@dataclass(frozen=True)
class Bar:
    """A box, placed on the page."""

    x: float
    y: float
    width: float
    span: Span
    differs: bool
    #: Empty if it does not fit.
    label: str


@dataclass(frozen=True)
class Timeline:
    #: Each lane's name, and the height of its middle on the page.
    lanes: list[tuple[str, float]]
    bars: list[Bar]
    ticks: Ticks
    #: Where the axis lies.
    floor: float
    caption: str
    kind: str = "timeline"


def _fits(value: Any, *shape: int | None, whole: bool = True) -> bool:
    """Whether `value` is lists of numbers nested as `shape` says. None stands for any length."""
    if not shape:
        return type(value) in ((int,) if whole else (int, float)) and abs(value) < 2**64
    sized = isinstance(value, list) and shape[0] in (None, len(value))
    return sized and all(_fits(item, *shape[1:], whole=whole) for item in value)


def _place(
    lanes: dict[str, list[Box]], caption: str, view: Sequence[float] = ()
) -> Timeline | None:
    """Only the stretch that holds the points of `view` is drawn; by default, all the boxes."""
    edges = view or [edge for boxes in lanes.values() for box in boxes for edge in box.span]
    if not edges:
        return None
    scale = Scale(min(edges), max(edges), 14 + 6.5 * max(map(len, lanes)), WIDTH - 20)
    names, bars, top = [], [], 8.0
    for name, boxes in lanes.items():
        seen = [b for b in boxes if max(b.span) >= scale.low and min(b.span) <= scale.high]
        for box in seen:
            left, right = sorted(map(scale, box.span))
            width = round(max(right - left, 3), 1)
            label = box.label if 7 * len(box.label) < width else ""
            bars.append(Bar(left, top + 18 * box.line, width, box.span, box.differs, label))
        height = 16 + 18 * max((box.line for box in seen), default=0)
        names.append((name, top + height / 2))
        top += height + 10
    return Timeline(
        names, bars, scale.labelled(whole=all(type(e) is int for e in edges)), top, caption
    )


def _around(index: int, count: int) -> range:
    return range(max(0, index - _CONTEXT), min(count, index + _CONTEXT + 1))


def _words(span: Sequence[float] | None) -> str:
    return " to ".join(f"{round(edge, 3):,}" for edge in span) if span else "nothing"


def _paired(
    expected: Sequence[Span], actual: Sequence[Span], noun: str, slack: float = 0
) -> tuple[dict[str, list[Box]], str] | None:
    """The two lanes, closed in on their first difference, and a caption."""
    pairs = list(zip_longest(expected, actual))
    differs = [not (e and a) or max(abs(e[0] - a[0]), abs(e[1] - a[1])) > slack for e, a in pairs]
    if True not in differs:
        return None
    first = differs.index(True)
    lanes = {
        name: [Box((s[n][0], s[n][1]), "", differs[n], n % 2) for n in _around(first, len(s))]
        for name, s in (("expected", expected), ("actual", actual))
    }
    wanted, got = map(_words, pairs[first])
    return lanes, (
        f"{plural(len(expected), noun)} expected, and {len(actual):,} given. The first that "
        f"differs (hatched) is number {first + 1:,}: expected {wanted}, got {got}."
    )


def spans(failure: Failure) -> Timeline | None:
    """The result is a list of `(begin, end)`."""
    sides = failure.expected_value, failure.actual_value
    paired = all(_fits(side, None, 2) for side in sides) and _paired(*sides, "span")
    return _place(*paired) if paired else None


def times(failure: Failure) -> Timeline | None:
    """Words in seconds, under the stretches of the clip that the model heard."""
    chunks, rate = failure.arguments.get("chunks"), failure.arguments.get("sample_rate")
    sides = failure.expected_value, failure.actual_value
    timed = all(_fits(side, None, None, 2, whole=False) for side in sides)
    if not (timed and chunks and _fits(chunks, None, None, 2) and rate and _fits(rate)):
        return None
    expected, actual = ([word for chunk in side for word in chunk] for side in sides)
    if not (paired := _paired(expected, actual, "word", slack=0.005)):
        return None
    heard = [
        Box((begin / rate, end / rate), line=number % 2)
        for number, chunk in enumerate(chunks)
        for begin, end in chunk
    ]
    view = [float(edge) for boxes in paired[0].values() for box in boxes for edge in box.span]
    return _place({"heard": heard} | paired[0], f"In seconds. {paired[1]}", view)


def words(failure: Failure) -> Timeline | None:
    """Timed tokens, labelled by id: those of each piece, and those that were joined from them."""

    def tokens(value: Any) -> list[tuple[int, int, int]] | None:
        fits = isinstance(value, list) and len(value) == 2 and _fits(value[0], None)
        if not (fits and _fits(value[1], len(value[0]), 2)):
            return None
        return [(begin, end, id) for id, (begin, end) in zip(*value, strict=True)]

    ids, when = failure.arguments.get("pieces"), failure.arguments.get("times")
    actual, expected = tokens(failure.actual_value), tokens(failure.expected_value)
    if actual is None or not isinstance(ids, list) or not isinstance(when, list):
        return None
    pieces = [tokens([*piece]) or [] for piece in zip(ids, when, strict=False)]
    lanes = {f"piece {n}": piece for n, piece in enumerate(pieces[:_MOST_LANES], 1)}
    lanes |= {"actual": actual} if expected is None else {"expected": expected, "actual": actual}
    odd = set(actual) ^ set(actual if expected is None else expected)
    moments = sorted({token for lane in lanes.values() for token in lane})
    near = _around(moments.index(min(odd)), len(moments)) if odd else range(len(moments))[:24]
    boxes = {
        name: [Box((b, e), str(id), (b, e, id) in odd and "piece" not in name) for b, e, id in lane]
        for name, lane in lanes.items()
    }
    caption = "Each token by its id, along the clip's samples."
    caption += " Those that only one of the two results has are hatched." if odd else ""
    return _place(boxes, caption, [edge for n in near for edge in moments[n][:2]])


def positions(failure: Failure) -> Timeline | None:
    """The result starts with `[3, batch, tokens]` positions, of which one sample's are drawn."""
    sides = failure.expected_value, failure.actual_value
    if not all(isinstance(s, list) and s and _fits(s[0], 3, None, None) for s in sides):
        return None
    axes = list(zip(("time", "row", "column"), sides[0][0], sides[1][0], strict=True))
    wrong = [
        (sample, token, axis, e, a)
        for axis, wanted, got in axes
        for sample, rows in enumerate(zip(wanted, got, strict=False))
        for token, (e, a) in enumerate(zip(*rows, strict=False))
        if e != a
    ]
    if not wrong:
        return None
    sample, token, first, e, a = min(wrong)
    odd = {(axis, n) for s, n, axis, _, _ in wrong if s == sample}
    lanes = {
        f"{name} {axis}": [
            Box((n, n + 1), str(side[sample][n]), side is got and (axis, n) in odd)
            for n in _around(token, len(side[sample]))
        ]
        for axis, wanted, got in axes
        for name, side in (("expected", wanted), ("actual", got))
        if sample < len(side)
    }
    return _place(
        lanes,
        f"The positions of sample {sample}, by token. The first that differs (hatched) is "
        f"the {first} of token {token:,}: expected {e:,}, got {a:,}.",
    )


def _placeholders(items: list[list[list[int]]], slices: list[list[int]]) -> list[Span]:
    """Where in the prompt the rows of each `(item, first_row, end_row)` have their placeholders."""
    found: list[Span] = []
    for item, first, end in (one for one in slices if 0 <= one[0] < len(items)):
        rows = accumulate((stop - begin for begin, stop in items[item]), initial=0)
        for (begin, stop), row in zip(items[item], rows, strict=False):
            low, high = max(begin, begin + first - row), min(stop, begin + end - row)
            found += [(low, high)] if low < high else []
    return found


def chunk(failure: Failure) -> Timeline | None:
    """A prompt's items and one chunk of its prefill: the rows picked, or the tokens taken."""
    given, sides = failure.arguments, (failure.expected_value, failure.actual_value)
    items, start = given.get("items"), given.get("start", 0)
    length = given.get("length", given.get("budget", 0))
    if not _fits([start, length], 2):
        return None
    taken: list[list[Span]]
    if _fits(given.get("ranges"), None, 2) and _fits([*sides], 2):
        items = [[one] for one in given["ranges"]]
        taken = [[(start, start + side)] for side in sides]
        caption = f"The chunk should take {plural(sides[0], 'token')}, and took {sides[1]:,}."
    elif items and _fits(items, None, None, 2) and _fits([*sides], 2, None, 3):
        taken = [_placeholders(items, side) for side in sides]
        caption = (
            "The rows that were picked, each at its placeholder. Those that differ are hatched."
        )
    else:
        return None
    odd = set(taken[0]) ^ set(taken[1])
    lanes = {
        "items": [Box((b, e), str(n)) for n, runs in enumerate(items) for b, e in runs],
        "chunk": [Box((start, start + length))],
        "expected": [Box(span, differs=span in odd) for span in taken[0]],
        "actual": [Box(span, differs=span in odd) for span in taken[1]],
    }
    margin = length // 2 + 2
    view = [max(start - margin, 0), start + length + margin, *(e for span in odd for e in span)]
    return _place(lanes, f"Along the prompt's tokens. {caption}", view)


DRAWINGS: dict[str, Callable[[Failure], Timeline | None]] = {
    drawing.__name__: drawing for drawing in (spans, times, words, positions, chunk)
}
