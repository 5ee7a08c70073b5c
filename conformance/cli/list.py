"""`portproof list`"""

from __future__ import annotations

import json
from typing import Annotated

import typer

from portproof.conformance.cli import flags


def command(
    ops: flags.Ops = None,
    op_files: flags.OpFiles = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the ops' manual.")] = False,
    entries: Annotated[
        bool, typer.Option("--entries", help="Print what the bundled stacks' entries call.")
    ] = False,
) -> int:
    """List the bundled backends and the ops; with --op, its specification and clauses."""
    from portproof.conformance.cli import catalogue
    from portproof.conformance.discovery import registry
    from portproof.conformance.run import terminal

    registry.add_files(op_files)
    chosen = registry.matching(ops)
    if entries:
        typer.echo(catalogue.entries_as_markdown(), nl=False)
    elif as_json:
        typer.echo(json.dumps(catalogue.as_data(chosen), indent=1))
    elif markdown:
        typer.echo(catalogue.as_markdown(chosen), nl=False)
    else:
        terminal.show(catalogue.in_detail(chosen) if ops else catalogue.overview(chosen))
    return 0
