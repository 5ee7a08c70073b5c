"""`portproof advise`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from portproof.conformance.errors import UsageError


def command(
    file: Annotated[
        Path,
        typer.Argument(
            help="A requirements file, uv.lock, pylock.toml or poetry.lock; or an interpreter, "
            "or the folder of its environment."
        ),
    ],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Only the findings about this model_type, or this folder's. May be repeated.",
        ),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="OLD", help="Count only the defects that this other file lacks."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Do not count this finding. May be repeated."),
    ] = None,
    direct: Annotated[
        bool,
        typer.Option(
            "--direct",
            help="Count all of transformers' findings, not only those that reach you through "
            "an engine in the file.",
        ),
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False,
) -> int:
    """List the known defects of your versions, and what to pin. Exits 1 on a harmful one."""
    from portproof.conformance.advice import formats
    from portproof.conformance.advice.advise import Baseline, advise
    from portproof.conformance.advice.models import model_types
    from portproof.conformance.files import packages
    from portproof.conformance.known.catalogue import bundled

    if json and markdown:
        raise UsageError("give --json or --markdown, not both")
    types = model_types(models or [])
    baseline = Baseline(str(against), packages.read(against)) if against else None
    listed = packages.read(file)
    advice = advise(str(file), listed, bundled()[0], types, ignore or (), baseline, direct)
    render = formats.as_json if json else formats.as_markdown if markdown else formats.as_text
    typer.echo(render(advice), nl=False)
    return advice.exit_code
