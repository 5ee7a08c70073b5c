"""A benchmark run as a person reads it."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from portproof.conformance.run.terminal import describe_backend
from portproof.fixtures.workloads import Workload
from portproof.reports.format.bench_model import BENCH_FILE, BenchRun, Gate, Measurement
from portproof.reports.text import duration, listed, one_line, plural, printable, size

_STYLES = {
    "wrong": "bold red",
    "failed": "bold red",
    "slower": "bold red",
    "error": "bold magenta",
    "missing": "bold magenta",
    "inconclusive": "yellow",
    "faster": "green",
    "same": "green",
}
_ENDINGS = {0: "OK", 1: "FAILED", 4: "SLOWER", 130: "INTERRUPTED"}


def summary(run: BenchRun, folder: Path) -> Iterator[RenderableType]:
    for backend in run.backends:
        if backend.error is None:
            yield Text(one_line(describe_backend(backend)))
    if run.measurements:
        yield _times(run.measurements)
        yield from _clocks(run.measurements)
    for gate in run.gates:
        if gate.decisions:
            yield from _gate(gate)
    yield from _reasons(run.measurements)
    for backend in run.backends:
        for notice in backend.notices:
            yield Text.assemble(("note ", "cyan"), one_line(f"{backend.name}: {notice}"))
    for notice in run.notices:
        yield Text.assemble(("note ", "cyan"), one_line(notice))
    unstarted = [f"{b.name} did not start: {b.error}" for b in run.backends if b.error is not None]
    for problem in [*unstarted, *run.problems]:
        yield Text.assemble(("could not time: ", _STYLES["error"]), printable(problem))
    counts: Counter[str] = Counter(d.outcome for gate in run.gates for d in gate.decisions)
    counts += Counter(new=sum(len(gate.added) for gate in run.gates))
    counts = counts or Counter(measurement.status for measurement in run.measurements)
    totals = ", ".join(f"{count} {word}" for word, count in counts.items()) or "no times"
    cores = plural(run.cores or run.hardware.cores, "core")
    yield Text.assemble(
        (
            _ENDINGS.get(run.exit_code or 0, "NOT TIMED"),
            "bold red" if run.exit_code else "bold green",
        ),
        f": {totals} in {run.seconds:.1f} s ({cores}, load {run.load}{', strict' * run.strict}). ",
        one_line(f"Results: {folder / BENCH_FILE}"),
    )


def catalogue(workloads: Sequence[Workload]) -> Iterator[RenderableType]:
    """The workloads, and for each op the keys of its shape with their defaults."""
    table = _table(["workload", "profile", "what it is"])
    for workload in workloads:
        table.add_row(workload.id, workload.profile, Text(one_line(workload.summary)))
    yield table
    table = _table(["op", "keys for --workloads, with their defaults"])
    for op, shape in {workload.op: workload.shape for workload in workloads}.items():
        keys = (f"{field.name}={str(field.default).lower()}" for field in dataclasses.fields(shape))
        table.add_row(op, " ".join(keys))
    yield table


def _table(left: Sequence[str], right: Sequence[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in left:
        table.add_column(heading, overflow="fold")
    for heading in right:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _who(backend: str, entry: str) -> str:
    return one_line(backend if entry == "default" else f"{backend} ({entry})")


def _times(measurements: Sequence[Measurement]) -> Table:
    timings = [found.timing for found in measurements if found.timing]
    parts = [name for name in ("host", "outside") if any(getattr(t, name) for t in timings)]
    table = _table(
        ["workload", "backend", "on"],
        ["median", *parts, "p95", "noise", "floor", "peak", "% of copy\nbandwidth"],
    )
    before = None
    for found in measurements:
        name = f"{found.op}.{found.workload}"
        cells: list[Text | str] = [Text(found.status, _STYLES.get(found.status, "dim"))]
        if timing := found.timing:
            cells = [
                Text(duration(timing.median), "bold"),
                *(duration(part) if (part := getattr(timing, name)) else "" for name in parts),
                duration(timing.p95),
                f"{timing.noise:.0%}",
                duration(timing.floor),
                "" if timing.peak_bytes is None else size(timing.peak_bytes),
                "" if timing.bandwidth_share is None else f"{timing.bandwidth_share:.0%}",
            ]
        who = Text(_who(found.backend, found.entry))
        table.add_row("" if name == before else name, who, found.ran_on if timing else "", *cells)
        before = name
    return table


def _clocks(measurements: Sequence[Measurement]) -> Iterator[Text]:
    timings = [found.timing for found in measurements if found.timing]
    if any(timing.host for timing in timings):
        yield Text("Beside a host time, the median is device time: the GPU's alone.")
    cards = [timing.card for timing in timings if timing.card]
    if seen := [mhz for card in cards for mhz in (card.low_mhz, card.high_mhz) if mhz]:
        most = max(card.most_mhz or 0 for card in cards)
        yield Text(f"GPU clock: {min(seen)} to {max(seen)} MHz{f', of {most}' if most else ''}.")


def _gate(gate: Gate) -> Iterator[RenderableType]:
    base = f"{gate.base} ({gate.commit[:10]})" if gate.commit else gate.base
    yield Text(
        one_line(f"{gate.head} against {base}: {gate.pairs} pairs of workers, ")
        + f" threshold {gate.threshold * 100:g}%, {gate.confidence:.0%} bounds over the whole run"
    )
    table = _table(["workload", "outcome"], ["change", "at least", "at most"])
    missing: dict[str, list[str]] = {}
    for decision in gate.decisions:
        entries = " against ".join(dict.fromkeys([decision.entry, decision.base_entry]))
        ratios = decision.ratio, decision.low, decision.high
        outcome = Text(decision.outcome, _STYLES[decision.outcome])
        if decision.message and decision.outcome == "missing":  # Too long for a cell.
            missing.setdefault(decision.message, []).append(f"{decision.op}.{decision.workload}")
        elif decision.message:
            outcome.append(f": {one_line(decision.message, 400)}", "not bold default")
        table.add_row(
            Text(_who(f"{decision.op}.{decision.workload}", entries)),
            outcome,
            *("" if r is None else f"{r - 1:+.1%}" if r < 10 else f"{r:.3g}×" for r in ratios),
        )
    yield table
    for message, names in missing.items():
        yield Text.assemble(
            ("missing", _STYLES["missing"]), one_line(f" {listed(names, 3)}: {message}", 1000)
        )


def _reasons(measurements: Sequence[Measurement]) -> Iterator[Text]:
    """Each reason for having no time, once."""
    reasons: dict[tuple[str, str, str], list[str]] = {}
    for found in measurements:
        if found.message and found.status != "not-offered":
            key = found.status, _who(found.backend, found.entry), found.message
            reasons.setdefault(key, []).append(f"{found.op}.{found.workload}")
    for (status, who, message), names in reasons.items():
        text = printable(message).rstrip().replace("\n", "\n  ")
        yield Text.assemble(
            (status, _STYLES.get(status, "dim")), f" {listed(names, 3)}  {who}: ", text
        )
