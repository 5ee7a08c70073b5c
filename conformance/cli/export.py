"""`portproof export`"""

from __future__ import annotations

import shutil
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError
from portproof.reports.text import one_line, plural

if TYPE_CHECKING:
    from portproof.conformance.authoring.clause import Op
    from portproof.conformance.run.subjects import Subjects

    #: An op, its folder, and what its file says of its model.
    _Export = tuple[Op, Path, dict[str, Any]]


def command(
    ops: flags.Ops = None,
    op_files: flags.OpFiles = None,
    models: flags.Models = None,
    trust_remote_code: flags.TrustRemoteCode = False,
    profile: flags.Profile = flags.ProfileName.quick,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")] = Path(
        "portproof-cases"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> int:
    """Write cases, expected results and bounds as JSON and safetensors, for any language."""
    from portproof.conformance.discovery.registry import ENGINE_OPS, MODEL_OPS
    from portproof.conformance.files import exporting
    from portproof.conformance.ops._engine.generation import IN_TURN
    from portproof.conformance.ops._model_tokens import DENSE
    from portproof.conformance.run.progress import Display
    from portproof.conformance.run.subjects import Subjects
    from portproof.conformance.verdicts.options import Options

    options = Options(
        ops=ops or (),
        op_files=op_files or (),
        models=models or (),
        trust_remote_code=trust_remote_code,
    )
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is not a folder")
    count = 0
    with Display() as display, closing(Subjects(options, display.say)) as subjects:
        chosen: list[_Export] = [(op, out, {}) for op in subjects.ops if op.name not in MODEL_OPS]
        chosen += _of_models(subjects, out)
        checkpoints = {
            folder / exporting.CHECKPOINT: op.subject.checkpoint()
            for op, folder, _ in chosen
            if op.name in ENGINE_OPS and op.subject.checkpoint
        }
        files = (path for op, folder, _ in chosen for path in exporting.files(op, folder))
        for path in (*files, *checkpoints):
            if path.exists() and not force:
                raise UsageError(f"{path} exists already; --force replaces it")
        for op, folder, about in chosen:
            display.say(f"exporting {op.name}")
            folder.mkdir(parents=True, exist_ok=True)
            # A model's dense sweep has an estimator's counts, and these must be the processor's.
            without = (*DENSE, IN_TURN) if about else ()
            count += exporting.export(op, profile.value, folder, about, without)
        for path, source in checkpoints.items():
            if not (path.exists() and path.samefile(source)):
                shutil.copytree(source, path, dirs_exist_ok=True)
    typer.echo(one_line(f"Wrote {plural(count, 'case')} of {plural(len(chosen), 'op')} to {out}"))
    return 0


def _of_models(subjects: Subjects, out: Path) -> list[_Export]:
    """Each model gets a folder. Of several, one that has no counts is left out, with a notice."""
    from portproof.adapters.signals import CannotCheck

    found: list[_Export] = []
    folders: dict[Path, str] = {}
    for model in map(subjects.model, subjects.models):
        folder = out / Path(model.target).name
        if folders.setdefault(folder, model.name) != model.name:
            raise UsageError(f"{folders[folder]} and {model.name} would both go to {folder}")
        try:
            own = model.with_reference([op.name for op in subjects.ops])
        except CannotCheck as error:
            if len(subjects.models) == 1:
                raise
            typer.echo(one_line(f"Left out {error}"), err=True)
            continue
        for name, why in model.without_checkpoint([op.name for op in subjects.ops]).items():
            typer.echo(one_line(f"Left out {name} of {model.name}: {why}"), err=True)
        for op in own:
            about = {
                "model": model.name,
                "model_type": model.model_type,
                "settings": op.subject.settings,
                "settings_in_force": model.spec["settings"],
            }
            found.append((op, folder, about))
    return found
