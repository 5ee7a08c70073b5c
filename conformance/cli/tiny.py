"""`portproof tiny`"""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Annotated

import typer

from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.errors import UsageError
from portproof.reports.text import one_line


def command(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A model_type, a model's folder or a hub id.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    seed: Annotated[int, typer.Option(min=0, help="Other seeds give other weights.")] = 0,
) -> int:
    """Write the tiny checkpoint, with random weights, that checks of this model use."""
    from portproof.adapters.huggingface.tiny import MARK
    from portproof.conformance.models.chosen import Models
    from portproof.conformance.run.progress import Display
    from portproof.conformance.verdicts.options import Options

    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is not a folder")
    if out.exists() and any(out.iterdir()):
        kind = "a tiny checkpoint" if (out / MARK).exists() else "files"
        raise UsageError(f"{out} has {kind} in it already; remove it, or name another folder")
    with Display() as display, Models(Options(models=[model]), display.say) as library:
        chosen = library.get(model)
        display.say(f"building the tiny checkpoint of {chosen.name}")
        try:
            made = chosen.tiny(seed)
        except (NotOffered, CannotCheck) as error:
            raise CannotCheck(f"{chosen.name}: {error}") from None
    shutil.copytree(made.folder, out, dirs_exist_ok=True)
    size = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    takes = " and ".join(made.modalities)
    typer.echo(one_line(f"Wrote a tiny {made.model_type} to {out} ({size:.0f} MB; takes {takes})"))
    return 0
