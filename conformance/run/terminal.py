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

from rich.console import Console, RenderableType
from rich.text import Text

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.conformance.run import table
from portproof.conformance.run.affected import AFFECTED_FILE, INPUTS_FILE
from portproof.conformance.run.table import STYLES
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import (
    AffectedInput,
    BackendRecord,
    Failure,
    InputsRecord,
    Row,
    Run,
)
from portproof.reports.scores.outcome import gaps
from portproof.reports.store import RESULTS_FILE
from portproof.reports.text import listed, one_line, plural, printable

_ENVIRONMENTS = {
    "current": "the current environment",
    "pinned": "pinned wheels",
    "named": "the named environment",
}
_DETAIL_LINES = 25
_INPUTS_SHOWN = 50
#: Of a table in a log.
_WIDTH = 100


def show(parts: Iterable[RenderableType], console: Console | None = None) -> None:
    """Lines are never wrapped, so that a command can be copied."""
    console = console or Console(width=None if sys.stdout.isatty() else _WIDTH)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))


def as_text(parts: Iterable[RenderableType]) -> str:
    stream = io.StringIO()
    show(parts, Console(file=stream, width=max(_WIDTH, shutil.get_terminal_size().columns)))
    return stream.getvalue()


def explain(row: Row, options: Options, folder: Path | None) -> Text:
    """All that is known about a clause that broke or could not be checked."""
    text = Text.assemble(
        (row.verdict.upper(), STYLES[row.verdict]), " ", (row.clause, "bold"), f"  {_who(row)}\n"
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
        text = Text.assemble(("ERROR", STYLES["error"]), " ", heading, "\n")
        _field(text, "why", message or "")
        yield text


def summary(run: Run, folder: Path) -> Iterator[RenderableType]:
    """The backends, one table, the known failures, and what it all comes to."""
    for backend in run.backends:
        if backend.error is None:
            yield Text(one_line(describe_backend(backend)))
    if shown := [row for row in run.results if row.skip != "not-offered" or row.package]:
        yield from table.draw(shown)
    yield from (Text(one_line(words), "dim") for words in _not_checked(run))
    yield from _known(run)
    if run.inputs:
        yield from _inputs(run.inputs, folder)
    notes = (
        f"{_who(r)}: {r.op} {n}" for r in run.results if r.cases and not r.failure for n in r.notes
    )
    notices = (f"{b.name}: {notice}" for b in run.backends for notice in b.notices)
    for note in dict.fromkeys([*notes, *notices]):
        yield Text.assemble(("note ", "cyan"), one_line(note))
    for failure in run.failures:
        yield Text.assemble(("FAIL ", STYLES["fail"]), printable(failure))
    for gap in gaps(run):
        yield Text.assemble(("could not check: ", STYLES["error"]), printable(gap))
    counts: Counter[str] = Counter(row.verdict for row in run.results)
    del counts["unsupported"]  # The lines above have said what those are.
    verdicts = ", ".join(f"{counts[v]:,} {v}" for v in STYLES if counts[v]) or "no verdicts"
    word = {0: "OK", 1: "FAILED", 130: "INTERRUPTED"}.get(run.exit_code or 0, "NOT CHECKED")
    strict = ", strict" if run.strict else ""
    yield Text.assemble(
        (word, STYLES["fail"] if run.exit_code else "bold green"),
        f": {verdicts} in {run.seconds:.1f} s ({run.profile} profile, seed {run.seed}{strict}). ",
        one_line(f"Results: {folder / RESULTS_FILE}"),
    )


def _known(run: Run) -> Iterator[Text]:
    """A line for each defect of each op and backend, however many entries or models show it."""
    titles = {finding.id: finding.title for finding in run.findings}
    seen: dict[tuple[str, str, str | None], list[Row]] = {}
    for row in (row for row in run.results if row.verdict == "known"):
        own = [titles.get(id) for id in row.findings]
        for title in own if own and "; ".join(map(str, own)) == row.message else [row.message]:
            seen.setdefault((row.backend, row.op, title), []).append(row)
    for (backend, op, title), rows in seen.items():
        parts = [row.model or row.entry for row in rows if row.model or row.entry != DEFAULT_ENTRY]
        who = f"{backend} ({listed(list(dict.fromkeys(parts)))})" if parts else backend
        yield Text.assemble(("known defect ", STYLES["known"]), one_line(f"{op}  {who}: {title}"))


def _not_checked(run: Run) -> Iterator[str]:
    """All that got no verdict, in a line for each reason."""
    for backend in run.backends:
        rows = [row for row in run.results if row.backend == backend.name]
        ran = {row.model for row in rows if row.verdict != "unsupported"}
        idle = {
            row.model: row.message for row in reversed(rows) if row.model and row.model not in ran
        }
        has = {row.op for row in rows if row.skip != "not-offered"}
        asked = dict.fromkeys(row.op for row in rows if row.model not in idle)
        if absent := [op for op in asked if op not in has]:
            yield f"{backend.name} does not offer {plural(len(absent), 'op')}: {listed(absent, 3)}."
        for why in dict.fromkeys(reversed(idle.values())):
            models = sorted(model for model, reason in idle.items() if reason == why)
            yield f"{backend.name} was not checked on {listed(models, 8)}: {why}"
        declining = [row for row in rows if row.declined]
        if count := sum(row.declined for row in declining):
            ops = listed(list(dict.fromkeys(row.op for row in declining)), 3)
            yield f"{backend.name} declined {plural(count, 'case')} of {ops}, which went unchecked."
    if count := sum(row.capped for row in run.results):
        yield f"Portproof left out {plural(count, 'case')} too costly to run as real input."
    if count := sum(row.skip == "needs-gpu" for row in run.results):
        yield f"{plural(count, 'clause')} did not run, for want of tensors on a GPU."
    if count := sum(row.supplied for row in run.results):
        yield f"{plural(count, 'clause')} got no verdict, since Portproof's adapter does that part."


def _inputs(record: InputsRecord, folder: Path) -> Iterator[Text]:
    by_input: dict[str, list[AffectedInput]] = {}
    for one in record.listed:
        by_input.setdefault(one.where, []).append(one)
    verb = "is" if record.affected == 1 else "are"
    count = f"{record.affected:,} of {plural(record.total, 'input')} {verb} affected"
    yield Text(count + (":" if record.affected else "."), "bold")
    for where, found in list(by_input.items())[:_INPUTS_SHOWN]:
        given = {**found[0].arguments, **found[0].labels}
        size = (
            [given.pop(side, None) for side in ("height", "width")]
            if {"height", "width"} <= found[0].arguments.keys()
            else []
        )
        words = [" × ".join(map(str, size)), *(f"{name}={value}" for name, value in given.items())]
        yield Text("  " + one_line(f"{where}: {', '.join(filter(None, words))}", 200))
        causes: dict[str, list[str]] = {}
        for one in found:
            why = one.explanation or "no known failure explains it"
            cause = f"{one_line(one.message, 120)}; {why}" + f" [{one.finding}]" * bool(one.finding)
            who = " ".join(filter(None, [one.clause.partition(".")[0], one.model]))
            causes.setdefault(cause, []).append(f"{who} of {_entry(one.backend, one.entry)}")
        for cause, whose in causes.items():
            yield Text("      " + one_line(f"{listed(whose, 3)}: {cause}"))
    if record.affected > _INPUTS_SHOWN:
        more = record.affected - _INPUTS_SHOWN
        yield Text(one_line(f"… and {more:,} more. All are in {folder / AFFECTED_FILE}"))
    if record.unjudged:
        yield Text(f"{record.unjudged:,} got no verdict, and may be affected too.", "yellow")
    yield Text(one_line(f"The verdict on each input is in {folder / INPUTS_FILE}"), "dim")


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
    return one_line(_entry(row.backend, row.entry) + f" for {row.model}" * bool(row.model))


def describe_backend(backend: BackendRecord) -> str:
    packages = [
        f"{name} {package.version}" + (f" ({package.label})" if package.label else "")
        for name, package in list(backend.packages.items())[:4]
    ]
    where = f"{_ENVIRONMENTS.get(backend.environment or '')} ({backend.python})"
    return f"{backend.name}: {', '.join([*packages, f'in {where}'])}, on {backend.gpu or 'the CPU'}"
