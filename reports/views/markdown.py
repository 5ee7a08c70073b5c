"""Markdown for a pull request or a job summary."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from portproof.reports.format.model import Row
from portproof.reports.scores import answers, describe, latency, stacks, status
from portproof.reports.scores.collect import Runs
from portproof.reports.scores.diff import TITLES, Diff
from portproof.reports.scores.matrix import Cell, Column, Matrix, gravest_cell
from portproof.reports.scores.stacks import Release
from portproof.reports.text import duration, one_line, plural
from portproof.reports.views import badge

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


def _score(release: Release, models: int) -> list[str]:
    ops = release.ops
    words = [f"{ops.clean} of {plural(ops.out_of, 'op')} passed"] * bool(ops.out_of)
    words += [f"{count:,} {how}" for _, count, how in ops.shortfalls]
    words += [f"{plural(len(release.not_run), 'op')} not run"] * bool(release.not_run)
    tally = answers.tally(release.answers.values(), models).items()
    defects = [release.defects.words]
    if borrowed := sum(finding.may_harm for finding in release.borrowed):
        defects.append(f"{borrowed:,} more in packages that it calls")
    if release.kind == "upstream" and not release.answered:
        defects.append("no model's answer was compared")
    return [
        code(release.label) + (" (Portproof's own)" if release.kind == "ours" else ""),
        *[", ".join(f"{count:,} {answers.TALLIED[how]}" for how, count in tally)] * bool(models),
        ", ".join(words) if release.started else "? did not start",
        "; ".join(filter(None, defects)),
        " ".join(filter(None, [code(release.places), code(release.caveat)])),
    ]


def _scores(matrix: Matrix, releases: Sequence[Release]) -> Iterator[str]:
    if not releases:
        return
    models = len(stacks.models_asked(releases))
    head = ["stack", *[f"of {plural(models, 'model')}"] * bool(models), "ops"]
    head += ["wrong answers and failed requests on file", "ran on"]
    yield from _table(head, (_score(release, models) for release in releases))
    if sentence := stacks.like_for_like(releases, code):
        yield from (sentence, "")
    gaps = [
        f"- {code(r.label)}: {code('; '.join(r.unchecked), 900)}" for r in releases if r.unchecked
    ]
    if gaps:
        title = "What was not checked" + (". No GPU was used" if matrix.used_no_gpu else "")
        yield from (f"<details><summary>{title}</summary>", "", *gaps, "", "</details>", "")


def _inputs(runs: Runs) -> Iterator[str]:
    for inputs in filter(None, (check.run.inputs for check in runs.checks)):
        yield from (f"### {describe.affected(inputs)}, in {code(inputs.source)}", "")
        yield from (
            f"- {code(describe.affected_input(one))}" for one in inputs.listed[:_MAX_FAILURES]
        )
        if len(inputs.listed) > _MAX_FAILURES:
            yield f"- and {len(inputs.listed) - _MAX_FAILURES:,} more"
        yield ""


def _failure(column: Column, row: Row) -> Iterator[str]:
    where = f"{code(column.label)} {code(row.key[1])}"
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
    def show(column: Column, cell: Cell) -> str:
        sign, word, _ = answers.STANDINGS[answers.standing(cell, matrix.findings)]
        return f"{sign} {word}" + (f" ({places})" if (places := column.places(cell)) else "")

    if 0 < len(matrix.setups) <= _MAX_COLUMNS:
        yield from ("<details><summary>Ops by backend</summary>", "")
        head = ["op", *(code(same[0].label) for same in matrix.setups)]
        lines = (
            [code(op), *(show(*gravest_cell(same, op)) for same in matrix.setups)]
            for op in matrix.ops
        )
        yield from _table(head, lines)
        yield from ("</details>", "")


def _models(releases: Sequence[Release]) -> Iterator[str]:
    def show(release: Release, name: str) -> str:
        answer = release.answers.get(name, answers.NOT_ASKED)
        words = answer.words + (f" ({'; '.join(answer.remarks)})" if answer.remarks else "")
        if answer.result in ("unrun", "inputs"):
            return f"– {words}: {code(describe.not_tried(answer), 100)}"
        return f"{answers.MARKS[answer.result][0]} {words}"

    shown = [release for release in releases if release.answers]
    if 0 < len(shown) <= _MAX_COLUMNS:
        names = sorted(stacks.models_asked(shown))
        yield from (f"<details{' open' * (len(names) <= 12)}><summary>Models</summary>", "")
        lines = ([code(name), *(show(release, name) for release in shown)] for name in names)
        yield from _table(["model", *(code(release.label) for release in shown)], lines)
        yield from ("</details>", "")


def _gates(runs: Runs) -> Iterator[str]:
    for gate in (gate for run in runs.benches for gate in run.gates):
        yield from (f"### Latency of {code(gate.head)} against {code(gate.base)}", "")
        order = ["slower", "missing", "inconclusive", "faster", "same"]
        lines = (
            [code(f"{d.op} {d.workload}"), code(d.entry), d.outcome, code(describe.ratio(d))]
            for d in sorted(gate.decisions, key=lambda d: order.index(d.outcome))
        )
        if gate.decisions:
            yield from _table(["workload", "entry", "outcome", "change in time"], lines)
        else:
            yield from ("No workload was compared.", "")
    notices = dict.fromkeys(notice for run in runs.benches for notice in run.notices)
    yield from _quote("About these times", list(notices))


def _time(time: latency.Time, further: Collection[str]) -> list[str]:
    m, timing = time.measurement, time.timing
    start = [f"{code(f'{m.op} {m.workload}')} {code(describe.sizes(m) or m.summary)}"]
    start.append(code(time.label))
    if timing is None:
        return [*start, f"no time: {m.status} {code(m.message or '')}", *[""] * (2 + len(further))]
    more = (getattr(timing, name) for name in further)
    start += [duration(timing.median), duration(timing.p95), f"{timing.noise:.0%}"]
    return start + ["" if seconds is None else duration(seconds) for seconds in more]


def _times(runs: Runs) -> Iterator[str]:
    for machine in latency.machines(runs.benches):
        yield from (f"### Latency on {code(machine.title)}", "")
        times = [t for op in machine.ops.values() for workload in op.values() for t in workload]
        further = describe.further_times(time.timing for time in times)
        device = " With a host time, the median and p95 are the GPU's alone." * ("host" in further)
        tail = f" {describe.TAIL_NOTE}" * ("tail" in further)
        yield from (f"An op's latency is not serving throughput.{device}{tail}", "")
        head = ["workload", "backend", "median", "p95", "noise", *further.values()]
        yield from _table(head, (_time(time, further) for time in times))


def _report(runs: Runs, matrix: Matrix) -> Iterator[str]:
    yield from (f"## Portproof: {badge.verdict(runs, matrix)[0]}", "")
    yield from _quote("The wrapper found errors", status.failures(runs))
    yield from _quote("Not everything was checked", status.gaps(runs))
    different = status.case_sets([check.run for check in runs.checks])
    yield from _quote("These runs used different cases", different)
    releases = [release for stack in stacks.build(matrix) for release in stack.releases]
    yield from _scores(matrix, releases)
    if runs.replaced:
        yield from (f"The latest run counts, which leaves out {plural(runs.replaced, 'run')}.", "")
    yield from _inputs(runs)
    yield from _failures(matrix, "Failures", ["fail", "error"])
    yield from _gates(runs)
    yield from _models(releases)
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
