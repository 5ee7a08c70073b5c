"""Markdown for a pull request or a job summary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from portproof.reports import badge, describe, latency, status
from portproof.reports.collect import Runs
from portproof.reports.diff import TITLES, Diff
from portproof.reports.matrix import KINDS, STATES, Cell, Column, Matrix
from portproof.reports.model import Row
from portproof.reports.text import duration, one_line, plural

#: GitHub refuses a comment of more than 65,536 characters.
MAX_CHARACTERS = 60_000
_MAX_COLUMNS = 16
_MAX_FAILURES = 25


def code(text: str, limit: int = 300) -> str:
    """Foreign text, as code: it cannot open a tag, end a table's cell, link or mention anyone."""
    line = one_line(text, limit)
    if not re.search(r"[`<>|\\]|\]\(", line):
        return f"`{line}`" if line else ""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", line)
    return f"<code>{escaped}</code>"


def _table(head: Sequence[str], body: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (head, ["---"] * len(head), *body):
        yield f"| {' | '.join(cells)} |"
    yield ""


def _quote(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"> **{title}**"
        yield from (f"> - {code(line)}" for line in lines[:20])
        yield from [f"> - and {len(lines) - 20:,} more", ""] if len(lines) > 20 else [""]


def _score(column: Column, ops: int) -> list[str]:
    short = [f"{STATES[state][0]} {n} {STATES[state][1]}" for state, n in column.shortfalls]
    if column.backend.error is not None:
        short = ["? did not start"]
    version = "" if column.version in column.label else column.version
    name = " ".join(filter(None, [code(column.label), code(version)]))
    covered = f"{column.covered} of {ops}"
    covered += f", and {column.covered_in_part} in part" if column.covered_in_part else ""
    where = " ".join(filter(None, [column.places, code(column.caveat)]))
    kind = KINDS[column.backend.kind]
    return [name, kind, str(column.conforming), ", ".join(short), covered, where]


def _failure(column: Column, row: Row) -> Iterator[str]:
    where = f"{code(column.label)} {code(row.entry)}"
    yield f"- **{row.verdict}** {code(row.clause)} in {where}: {code(describe.reason(row))}"
    for label, value in describe.counterexample(row).items():
        yield f"  - {label}: {code(value)}"


def _failures(matrix: Matrix, title: str, verdicts: Sequence[str]) -> Iterator[str]:
    rows = [(c, row) for c in matrix.columns for cell in c.cells.values() for row in cell.rows]
    rows = [(column, row) for verdict in verdicts for column, row in rows if row.verdict == verdict]
    if rows:
        yield from (f"### {title}", "")
        for column, row in rows[:_MAX_FAILURES]:
            yield from _failure(column, row)
        if len(rows) > _MAX_FAILURES:
            yield f"- and {plural(len(rows) - _MAX_FAILURES, 'more clause')}"
        yield ""


def _grid(matrix: Matrix) -> Iterator[str]:
    def show(cell: Cell) -> str:
        sign, word, _ = STATES[cell.state]
        return f"{sign} {word}" + (f" ({cell.places})" if cell.places else "")

    if matrix.ops and len(matrix.columns) <= _MAX_COLUMNS:
        yield from ("<details><summary>Ops by backend</summary>", "")
        head = ["op", *(code(column.label) for column in matrix.columns)]
        lines = ([code(op), *(show(c.cell(op)) for c in matrix.columns)] for op in matrix.ops)
        yield from _table(head, lines)
        yield from ("</details>", "")


def _gates(runs: Runs) -> Iterator[str]:
    for gate in (gate for run in runs.benches for gate in run.gates):
        yield from (f"### Latency of {code(gate.head)} against {code(gate.base)}", "")
        order = ["slower", "missing", "inconclusive", "faster", "same"]
        lines = (
            [code(f"{d.op} {d.workload}"), code(d.entry), d.outcome, code(describe.ratio(d))]
            for d in sorted(gate.decisions, key=lambda d: order.index(d.outcome))
        )
        yield from _table(["workload", "entry", "outcome", "change in time"], lines)


def _time(time: latency.Time) -> list[str]:
    m, timing = time.measurement, time.timing
    start = [code(f"{m.op} {m.workload}"), code(time.label)]
    if timing is None:
        return [*start, f"no time: {m.status} {code(m.message or '')}", "", ""]
    return [*start, duration(timing.median), duration(timing.p95), f"{timing.noise:.0%}"]


def _times(runs: Runs) -> Iterator[str]:
    for machine in latency.machines(runs.benches):
        yield from (f"### Latency on {code(machine.title)}", "")
        yield from ("An op's latency is not serving throughput.", "")
        times = (t for op in machine.ops.values() for workload in op.values() for t in workload)
        yield from _table(["workload", "backend", "median", "p95", "noise"], map(_time, times))


def _report(runs: Runs, matrix: Matrix) -> Iterator[str]:
    yield from (f"## Portproof: {badge.verdict(runs, matrix)[0]}", "")
    yield from _quote("Not everything was checked", status.gaps(runs))
    different = status.case_sets([check.run for check in runs.checks])
    yield from _quote("These runs used different cases", different)
    if matrix.columns:
        head = ["backend", "whose", "ops that conform", "ops that do not", "coverage", "ran on"]
        yield from _table(head, (_score(column, len(matrix.ops)) for column in matrix.columns))
    yield from _failures(matrix, "Failures", ["fail", "error"])
    yield from _gates(runs)
    yield from _failures(matrix, "Known failures and warnings", ["known", "warn"])
    yield from _grid(matrix)
    yield from _times(runs)


def _joined(lines: Iterable[str]) -> str:
    kept, room = [], MAX_CHARACTERS
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            kept += ["", "*The rest is left out for length.*"]
            break
        kept.append(line)
    return "\n".join(kept).rstrip() + "\n"


def render(runs: Runs, matrix: Matrix) -> str:
    return _joined(_report(runs, matrix))


def render_diff(diff: Diff) -> str:
    lines = [f"## Portproof: {diff.totals}", ""]
    lines += _quote("Not everything was checked", diff.gaps)
    lines += _quote("Note", diff.notes)
    for kind, title in TITLES.items():
        if changes := diff.of(kind):
            lines += [f"### {title}", ""]
            body = (
                [code(c.backend), code(c.entry), code(c.clause), c.verdicts, code(c.detail)]
                for c in changes
            )
            lines += _table(["backend", "entry", "clause", "verdict", "why"], body)
    return _joined(lines)
