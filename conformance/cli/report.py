"""`portproof report`"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from portproof.conformance.errors import UsageError
from portproof.reports.text import one_line, plural

_QUESTION = "Does each stack give the reference\u2019s answer?"


def must_exist(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise UsageError(one_line(f"{path}: no such file or folder"))


def cannot(*causes: str) -> int:
    """Say what stood in the way, and give the exit code for it."""
    for cause in causes:
        typer.secho(f"error: {one_line(cause)}", fg="red", err=True)
    return 3


def command(
    run_dirs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN_DIR...",
            help="Folders of check or bench runs, folders of such folders, or results files.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")],
    title: Annotated[str, typer.Option(help="The page's heading.")] = "",
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit as the gravest of the runs did.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that no earlier report wrote.")
    ] = False,
) -> int:
    """Turn runs into a static site, Markdown, JUnit XML and a badge. Shards are merged."""
    from portproof.conformance.discovery import registry
    from portproof.conformance.known import catalogue
    from portproof.reports.scores import collect, latest, matrix, status
    from portproof.reports.store import ResultsError
    from portproof.reports.views import badge, folder, publish

    must_exist(run_dirs)
    try:
        runs = latest.only(collect.collect(run_dirs, copies=folder.owned(out)))
        on_file, _ = catalogue.bundled()
        grid = matrix.build([check.run for check in runs.checks], on_file, registry.names())
        title = title or (_QUESTION if runs.checks else "Latency")
        folder.write(out, publish.files(runs, grid, title), runs.files, overwrite)
    except folder.Occupied as error:
        raise UsageError(str(error)) from None
    except ResultsError as error:
        return cannot(str(error))
    counts = [
        plural(len(some), noun)
        for some, noun in ((runs.checks, "run"), (runs.benches, "benchmark"))
        if some
    ]
    typer.echo(f"{' and '.join(counts)}: {badge.verdict(runs, grid)[0]}")
    if runs.replaced:
        typer.echo(f"left out {plural(runs.replaced, 'earlier run')}, since the latest counts")
    for line in status.case_sets([check.run for check in runs.checks]):
        typer.secho(f"different cases in {one_line(line)}", fg="yellow")
    typer.echo(f"wrote {one_line(str(out / 'index.html'))}, summary.md, junit.xml and badge.svg")
    for failure in status.failures(runs):
        typer.secho(f"failed: {one_line(failure)}", fg="red", err=True)
    for gap in status.gaps(runs):
        typer.secho(f"not checked: {one_line(gap)}", fg="yellow", err=True)
    if exit_code:
        return status.exit_code(runs)
    return 0 if status.complete(runs) else 3
