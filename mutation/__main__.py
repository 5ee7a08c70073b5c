"""`python -m mutation`"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from mutation import measure, page
from mutation.subjects import SUBJECTS
from mutation.trial import Broken
from portproof.adapters.signals import CannotCheck
from portproof.conformance.discovery import registry
from portproof.conformance.errors import unknown

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Subjects = Annotated[
    list[str] | None, typer.Argument(help=f"Any of {', '.join(SUBJECTS)}. By default all.")
]
Ops = Annotated[list[str] | None, typer.Option("--op", help="Only this op. May be repeated.")]


@app.command("measure")
def measure_command(
    subjects: Subjects = None,
    ops: Ops = None,
    most: Annotated[
        int | None, typer.Option(min=1, help="Try a seeded sample of so many for each op.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Trust nothing on record.")] = False,
) -> None:
    """Try the mutants whose source has changed, and those missed, and update the page."""
    with _run():
        for kind in _chosen("subject", subjects, SUBJECTS):
            for op in _chosen("op", ops, registry.names()):
                measure.measure(kind, op, most, fresh)
    page_command()


@app.command("sample")
def sample_command(
    subjects: Subjects = None,
    ops: Ops = None,
    size: Annotated[int, typer.Option(min=1, help="How many for each subject.")] = 12,
    seed: int = 0,
) -> None:
    """Try some of the mutants on record as caught. Exits 1 if one no longer is."""
    with _run():
        held = [
            measure.sample(kind, _chosen("op", ops, registry.names()), size, seed)
            for kind in _chosen("subject", subjects, SUBJECTS)
        ]
    raise typer.Exit(0 if all(held) else 1)


@app.command("page")
def page_command() -> None:
    """Write the scores and the equivalent mutants into docs/trust.md."""
    page.PAGE.write_text(page.text(), "utf-8")


def _chosen(what: str, names: list[str] | None, known: Collection[str]) -> list[str]:
    for name in names or ():
        if name not in known:
            raise typer.BadParameter(str(unknown(what, name, known)))
    return names or list(known)


@contextmanager
def _run() -> Iterator[None]:
    """Keeps the mutants' builds out of the user's cache."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PORTPROOF_CACHE"] = cache
        try:
            yield
        except (Broken, CannotCheck) as error:
            typer.secho(f"could not measure: {error}", fg="red", err=True)
            raise typer.Exit(3) from None


if __name__ == "__main__":
    app()
