"""A run as a person reads it. All text goes in as `Text`, so none of it is taken for markup."""

from __future__ import annotations

import io
import json
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from portproof.conformance.engine.options import Options
from portproof.reports.model import BackendRecord, Failure, Row, Run
from portproof.reports.outcome import CHECKED, gaps
from portproof.reports.store import RESULTS_FILE
from portproof.reports.text import listed, one_line, plural, printable

#: Worst first.
_STYLES = {
    "fail": "bold red",
    "error": "bold magenta",
    "warn": "yellow",
    "known": "yellow",
    "pass": "green",
    "unsupported": "dim",
}
_ENVIRONMENTS = {
    "current": "the current environment",
    "pinned": "pinned wheels",
    "named": "the named environment",
}
_DETAIL_LINES = 25


def show(parts: Iterable[RenderableType], console: Console | None = None) -> None:
    """Lines are never wrapped, so that a command can be copied."""
    console = console or Console(width=None if sys.stdout.isatty() else 200)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))


def as_text(parts: Iterable[RenderableType]) -> str:
    stream = io.StringIO()
    show(parts, Console(file=stream, width=max(100, shutil.get_terminal_size().columns)))
    return stream.getvalue()


def explain(row: Row, options: Options, folder: Path | None) -> Text:
    """All that is known about a clause that broke or could not be checked."""
    text = Text.assemble(
        (row.verdict.upper(), _STYLES[row.verdict]), " ", (row.clause, "bold"), f"  {_who(row)}\n"
    )
    text.append(f"  {row.sentence}\n", "italic")
    if row.message and row.verdict != "fail":
        _field(text, "why", row.message)
    if failure := row.failure:
        _explain_failure(text, failure)
        if row.sweep and row.sweep.failed:
            _field(text, "sweep", f"{row.sweep.failed:,} of the inputs tried fail")
        for note in row.notes:
            _field(text, "note", note)
        if failure.case_file and folder:
            words = ["portproof", "replay", str(folder / failure.case_file), row.backend]
            _field(text, "replay", shlex.join(words + options.backend_flags()))
    return text


def details(run: Run, options: Options, folder: Path) -> Iterator[Text]:
    """Each failure in full, and each cause of errors once."""
    errors: dict[tuple[str, str | None], list[Row]] = {}
    for row in run.results:
        if row.verdict in ("fail", "warn"):
            yield explain(row, options, folder)
        elif row.verdict == "error":
            errors.setdefault((row.backend, row.message), []).append(row)
    for (backend, message), rows in errors.items():
        ops = listed(list(dict.fromkeys(_entry(row.op, row.entry) for row in rows)))
        heading = one_line(f"{plural(len(rows), 'clause')} of {ops}  {backend}")
        text = Text.assemble(("ERROR", _STYLES["error"]), " ", heading, "\n")
        _field(text, "why", message or "")
        yield text


def summary(run: Run, folder: Path) -> Iterator[RenderableType]:
    """The backends, one table, the known failures, and what it all comes to."""
    for backend in run.backends:
        if backend.error is None:
            yield Text(one_line(describe_backend(backend)))
    shown = [row for row in run.results if row.skip != "not-offered" or row.package]
    if shown:
        yield _table(shown)
    if absent := sorted({row.op for row in run.results} - {row.op for row in shown}):
        yield Text(f"Not offered: {listed(absent, 4)}.", "dim")
    known: dict[tuple[str, str, str | None], None] = {
        (_who(row), row.op, row.message): None for row in run.results if row.verdict == "known"
    }
    for who, op, message in known:
        yield Text.assemble(("known ", _STYLES["known"]), one_line(f"{op}  {who}: {message}"))
    notes = (f"{_who(r)}: {r.op} {n}" for r in run.results if not r.failure for n in r.notes)
    notices = (f"{b.name}: {notice}" for b in run.backends for notice in b.notices)
    for note in dict.fromkeys([*notes, *notices]):
        yield Text.assemble(("note ", "cyan"), one_line(note))
    for gap in gaps(run):
        yield Text.assemble(("could not check: ", _STYLES["error"]), printable(gap))
    counts: Counter[str] = Counter(row.verdict for row in run.results)
    verdicts = ", ".join(f"{counts[v]} {v}" for v in _STYLES if counts[v]) or "no verdicts"
    word = {0: "OK", 1: "FAILED", 130: "INTERRUPTED"}.get(run.exit_code or 0, "NOT CHECKED")
    strict = ", strict" if run.strict else ""
    yield Text.assemble(
        (word, _STYLES["fail"] if run.exit_code else "bold green"),
        f": {verdicts} in {run.seconds:.1f} s ({run.profile} profile, seed {run.seed}{strict}). ",
        one_line(f"Results: {folder / RESULTS_FILE}"),
    )


def _explain_failure(text: Text, failure: Failure) -> None:
    _field(text, failure.kind, failure.message)
    arguments = [
        f"{name}={value if isinstance(value, str) else json.dumps(value).replace('null', 'None')}"
        for name, value in failure.arguments.items()
    ]
    if arguments:
        _field(text, "input", (", " if sum(map(len, arguments)) < 90 else "\n").join(arguments))
    for label in ("at", "expected", "actual"):
        if (value := getattr(failure, label)) not in (None, "result"):
            _field(text, label, value)
    if failure.detail:
        _field(text, "output", "\n".join(failure.detail.rstrip().splitlines()[-_DETAIL_LINES:]))


def _field(text: Text, label: str, value: str) -> None:
    text.append(f"  {label:<9} ", "dim")
    text.append(printable(value).rstrip().replace("\n", "\n" + " " * 12) + "\n")


def _entry(name: str, entry: str) -> str:
    return name if entry == "default" else f"{name} ({entry})"


def _who(row: Row) -> str:
    return one_line(_entry(row.backend, row.entry))


def describe_backend(backend: BackendRecord) -> str:
    packages = [
        f"{name} {package.version}" + (f" ({package.label})" if package.label else "")
        for name, package in list(backend.packages.items())[:4]
    ]
    where = f"{_ENVIRONMENTS.get(backend.environment or '')} ({backend.python})"
    return f"{backend.name}: {', '.join([*packages, f'in {where}'])}, on {backend.gpu or 'the CPU'}"


def _table(rows: list[Row]) -> Table:
    cells: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for row in rows:
        cells.setdefault((row.op, row.entry), {}).setdefault(row.backend, []).append(row)
    backends = list(dict.fromkeys(row.backend for row in rows))
    alone = len(backends) == 1
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ["op", *backends, *(["cases", "package"] if alone else [])]:
        justify = "right" if alone and heading == "cases" else "left"
        table.add_column(Text(one_line(heading)), overflow="fold", justify=justify)  # type: ignore[arg-type]
    order = list(dict.fromkeys(op for op, _ in cells))
    for op, entry in sorted(cells, key=lambda key: order.index(key[0])):
        columns = [cells[op, entry].get(backend, []) for backend in backends]
        more = (
            [f"{sum(r.cases for r in columns[0]):,}", columns[0][0].package or ""] if alone else []
        )
        table.add_row(Text(one_line(_entry(op, entry))), *map(_cell, columns), *map(Text, more))
    return table


def _cell(rows: list[Row]) -> Text:
    """Such as "fail 2/9 cpu": the worst verdict, how many clauses have it, and where they ran."""
    counts: Counter[str] = Counter(row.verdict for row in rows)
    worst = next((verdict for verdict in _STYLES if counts[verdict]), None)
    if worst is None or worst == "unsupported":
        return Text(worst or "", "dim")
    judged = sum(row.verdict in CHECKED or row.verdict == "error" for row in rows)
    places = "+".join(sorted({row.ran_on for row in rows if row.ran_on}))
    text = Text.assemble((worst, _STYLES[worst]), f" {counts[worst]}/{judged} {places}")
    if declined := sum(row.declined for row in rows):
        text.append(f", partial ({declined:,} declined)", "yellow")
    elif any(row.skip == "not-offered" for row in rows):
        text.append(", partial (facets only)", "yellow")
    if any(row.sweep and row.sweep.sampled for row in rows):
        text.append(", sampled", "dim")
    return text
