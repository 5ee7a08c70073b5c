"""The geometry of latency against size."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from portproof.reports.format.bench_model import Timing
from portproof.reports.scores import describe
from portproof.reports.scores.latency import Machine, Time
from portproof.reports.text import duration, listed
from portproof.reports.views.site.scale import WIDTH, Scale, short

#: Lines differ in marker and dash as well as in colour. The page has this many of each.
STYLES = 8
FLOOR = 170


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    #: Where the first and third quartiles lie.
    low: float
    high: float
    words: str


@dataclass(frozen=True)
class Line:
    label: str
    style: int
    points: list[Point]


@dataclass(frozen=True)
class Chart:
    series: str
    unit: str
    #: The workload's sizes, in words.
    sizes: str
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _fixed_sizes(times: Sequence[Time], unit: str) -> str:
    """Those that a series holds still, or else the summary of the workload that it grew from."""
    told = (time.measurement.summary for time in times)
    summary = next((words for words in told if not words.startswith("as ")), "")
    return describe.sizes(times[0].measurement, but=unit) or summary


def _chart(series: str, times: Sequence[Time], order: Mapping[str, int]) -> Chart | None:
    lines: dict[str, list[tuple[int, Timing]]] = defaultdict(list)
    styles: dict[str, int] = {}
    for time in times:
        if time.timing and time.measurement.size and 0 < time.measurement.size < 2**64:
            lines[time.label].append((time.measurement.size, time.timing))
            # A backend keeps its style from chart to chart, unless this chart has used it.
            wanted = [(order[time.backend] + step) % STYLES for step in range(STYLES)]
            if time.label not in styles:
                taken = set(styles.values())
                styles[time.label] = next((s for s in wanted if s not in taken), wanted[0])
    every = [point for points in lines.values() for point in points]
    sizes = sorted({size for size, _ in every})
    if len(sizes) < 2:
        return None
    x = Scale(sizes[0], sizes[-1], 62, WIDTH - 20, log=True)
    edges = [edge for _, timing in every for edge in (timing.q1, timing.median, timing.q3)]
    y = Scale(min(edges) / 1.4, max(edges) * 1.4, FLOOR, 8, log=True)
    unit = times[0].measurement.unit or "size"
    drawn = [
        Line(
            label,
            styles[label],
            [
                Point(x(n), y(t.median), y(t.q1), y(t.q3), f"{n:,} {unit}: {duration(t.median)}")
                for n, t in sorted(points, key=lambda point: point[0])
            ],
        )
        for label, points in sorted(lines.items())
    ]
    x_ticks: list[tuple[float, str]] = []
    for size in sizes:
        if not x_ticks or x(size) - x_ticks[-1][0] > 44:
            x_ticks.append((x(size), short(size)))
    steps = f"{unit} = {listed([f'{size:,}' for size in sizes], 12)}"
    words = "; ".join(filter(None, [steps, _fixed_sizes(times, unit)]))
    return Chart(series, unit, words, drawn, x_ticks, [(y(t), duration(t)) for t in y.ticks()])


def of_op(machine: Machine, op: str) -> list[Chart]:
    """One chart for each series that has times at two sizes or more."""
    series = defaultdict(list)
    for time in (time for times in machine.ops[op].values() for time in times):
        if time.measurement.series:
            series[time.measurement.series].append(time)
    charts = (_chart(name, times, machine.backends) for name, times in series.items())
    return [chart for chart in charts if chart]


def headline(machine: Machine, op: str, charts: Sequence[Chart]) -> dict[str, list[Time]]:
    """The workloads shown as bars: all that no chart has and any with a fault, or else the last."""
    charted = {chart.series for chart in charts}
    chosen = {
        name: times
        for name, times in machine.ops[op].items()
        if times[0].measurement.series not in charted
        or any(time.measurement.status in ("wrong", "failed", "error") for time in times)
    }
    return chosen or dict([*machine.ops[op].items()][-1:])


def of_device_alone(machine: Machine) -> bool:
    """Whether some of its times leave out the launch, which is timed apart as host time."""
    times = (t for workloads in machine.ops.values() for same in workloads.values() for t in same)
    return any(time.timing and time.timing.host is not None for time in times)
