"""`portproof diff`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.conformance.cli.report import cannot, must_exist
from portproof.reports.text import one_line, plural

if TYPE_CHECKING:
    from portproof.reports.format.model import Run
    from portproof.reports.scores.diff import Diff

_COLOURS = {"broke": "red", "stopped": "red", "error": "yellow", "fixed": "green"}


def _read(path: Path) -> list[Run]:
    from portproof.reports import store
    from portproof.reports.scores import collect

    checks = collect.collect([path]).checks
    if not checks:
        raise store.ResultsError(
            f"{path}: holds only benchmarks; compare times with `portproof bench --against`"
        )
    return [check.run for check in checks]


def _show(diff: Diff) -> None:
    from portproof.reports.scores.diff import TITLES

    for kind, title in TITLES.items():
        changes = diff.of(kind)
        if changes:
            typer.secho(f"{title} ({len(changes):,})", fg=_COLOURS.get(kind), bold=True)
        # New clauses that pass are no news, and may be thousands.
        quiet = {c for c in changes if kind == "started" and not c.detail and len(changes) > 20}
        for change in (change for change in changes if change not in quiet):
            where = f"{change.clause}  {change.backend} [{change.entry}]"
            typer.echo(f"  {change.verdicts}  {one_line(where)}")
            if change.detail:
                typer.echo(f"      why: {one_line(change.detail, 300)}")
        if quiet:
            typer.echo(f"  {plural(len(quiet), 'clause')} that passed")
    for note in diff.notes:
        typer.echo(f"note: {one_line(note)}")
    for gap in diff.gaps:
        typer.secho(f"not checked: {one_line(gap)}", fg="yellow")
    typer.secho(diff.totals, bold=True)


def command(
    old_dir: Annotated[Path, typer.Argument(help="The earlier run, or a folder of its shards.")],
    new_dir: Annotated[Path, typer.Argument(help="The later run, or a folder of its shards.")],
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False,
) -> int:
    """List what broke, was fixed, or stopped being checked. Exits 1 on the first and the last."""
    from portproof.reports.scores.diff import compare
    from portproof.reports.store import ResultsError
    from portproof.reports.views.markdown import render_diff

    must_exist([old_dir, new_dir])
    try:
        diff = compare(_read(old_dir), _read(new_dir))
    except ResultsError as error:
        return cannot(str(error))
    if markdown:
        typer.echo(render_diff(diff), nl=False)
    else:
        _show(diff)
    return diff.exit_code
