"""`portproof export`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError
from portproof.reports.text import one_line, plural


def command(
    ops: flags.Ops = None,
    op_files: flags.OpFiles = None,
    profile: flags.Profile = flags.ProfileName.quick,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")] = Path(
        "portproof-cases"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> int:
    """Write cases, expected results and bounds as JSON and safetensors, for any language."""
    from portproof.conformance.engine.options import Options
    from portproof.conformance.files import exporting
    from portproof.conformance.run.progress import Display
    from portproof.conformance.run.subjects import Subjects

    chosen = Subjects(Options(ops=ops or (), op_files=op_files or ())).ops
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is not a folder")
    for path in (path for op in chosen for path in exporting.files(op, out)):
        if path.exists() and not force:
            raise UsageError(f"{path} exists already; --force replaces it")
    out.mkdir(parents=True, exist_ok=True)
    count = 0
    with Display() as display:
        for op in chosen:
            display.say(f"exporting {op.name}")
            count += exporting.export(op, profile.value, out)
    typer.echo(one_line(f"Wrote {plural(count, 'case')} of {plural(len(chosen), 'op')} to {out}"))
    return 0
