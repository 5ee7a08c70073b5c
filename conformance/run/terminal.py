"""A run as a person reads it. All text goes in as `Text`, so none of it is taken for markup."""

from __future__ import annotations

import io
import json
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from portproof.conformance.run import conclusions, table, upgrade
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
        (row.verdict.upper(), STYLES[row.verdict]),
        " ",
        (row.clause, "bold"),
        f"  {conclusions.who(row)}\n",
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
        if row.settings == "defaults" and row.verdict == "fail":
            _field(text, "settings", "class defaults; for a checkpoint's, give --model its folder")
        if failure.case_file and folder:
            words = ["portproof", "replay", str(folder / failure.case_file), row.backend]
            _field(text, "replay", shlex.join(words + options.backend_flags()))
    return text


def details(run: Run, options: Options, folder: Path) -> Iterator[Text]:
    """Each failure in full, and each cause of errors once."""
    errors: dict[tuple[str, str | None], list[Row]] = {}
    for row in run.results:
        if row.verdict in ("fail", "warn") or (row.verdict == "error" and row.failure):
            yield explain(row, options, folder)
        elif row.verdict == "error":
            errors.setdefault((row.backend, row.message), []).append(row)
    for (backend, message), rows in errors.items():
        ops = listed(list(dict.fromkeys(conclusions.with_entry(row.op, row.entry) for row in rows)))
        heading = one_line(f"{plural(len(rows), 'clause')} of {ops}  {backend}")
        text = Text.assemble(("ERROR", STYLES["error"]), " ", heading, "\n")
        _field(text, "why", message or "")
        yield text


def summary(run: Run, folder: Path, verbose: bool = False) -> Iterator[RenderableType]:
    """The backends, one table, and what it all comes to."""
    for backend in run.backends:
        if backend.error is None:
            yield Text(one_line(describe_backend(backend, verbose)))
    if shown := [row for row in run.results if row.skip != "not-offered" or row.package]:
        yield from table.draw(shown, verbose)
        yield Text()
    yield from conclusions.lines(run, verbose)
    if run.inputs:
        yield from _inputs(run.inputs, folder)
    yield from upgrade.lines(run)
    yield from conclusions.outcome(run, folder)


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
            causes.setdefault(cause, []).append(
                f"{who} of {conclusions.with_entry(one.backend, one.entry)}"
            )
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


def describe_backend(backend: BackendRecord, verbose: bool = True) -> str:
    packages = [
        f"{name} {package.version}" + (f" ({package.label})" if package.label else "")
        for name, package in list(backend.packages.items())[:4]
    ]
    if backend.environment == "server":
        return f"{backend.name}: {', '.join(packages)}"
    where = str(_ENVIRONMENTS.get(backend.environment or ""))
    where += f" ({backend.python})" * (verbose or backend.environment != "pinned")
    return f"{backend.name}: {', '.join([*packages, f'in {where}'])}, on {backend.gpu or 'the CPU'}"
