"""`portproof replay`"""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.adapters.backend import offered_instead
from portproof.adapters.process.host.session import DEFAULT_START_TIMEOUT, DEFAULT_TIMEOUT
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError
from portproof.reports.format.renamed import backend_now

if TYPE_CHECKING:
    from portproof.adapters.process.host.session import Session
    from portproof.conformance.files.casefile import Saved


def command(
    case_file: Annotated[Path, typer.Argument(help="A case that a run saved.")],
    backend: Annotated[
        str | None, typer.Argument(help="By default the one on which it failed.")
    ] = None,
    entry: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="By default the case's, or else all that there are."),
    ] = None,
    in_process: Annotated[
        bool, typer.Option("--in-process", help="Use no worker, so that breakpoint() works.")
    ] = False,
    pdb: Annotated[
        bool, typer.Option("--pdb", help="In process, stopping at the port's first line.")
    ] = False,
    device: flags.Device = "auto",
    python: flags.Python = None,
    source: flags.Source = None,
    wrapper: flags.Wrapper = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    start_timeout: flags.StartTimeout = DEFAULT_START_TIMEOUT,
    memory: flags.Memory = None,
    op_files: flags.OpFiles = None,
    engine_args: flags.EngineArgs = None,
    served_model: flags.ServedModel = None,
    trust_remote_code: flags.TrustRemoteCode = False,
) -> int:
    """Apply a clause to one saved case again. Exits 1 while it breaks, whatever is known."""
    from portproof.adapters.process.host.inprocess import Debugged, InProcess
    from portproof.adapters.process.host.session import Session
    from portproof.adapters.process.host.target import BadTarget
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.discovery import registry
    from portproof.conformance.files import casefile
    from portproof.conformance.known import Ledger
    from portproof.conformance.run import terminal
    from portproof.conformance.run.driver import terminating_as_interrupt
    from portproof.conformance.run.subjects import Subjects
    from portproof.conformance.verdicts.checker import Checker
    from portproof.conformance.verdicts.options import Options
    from portproof.reports.text import printable

    registry.add_files(op_files)
    saved = casefile.load(case_file)
    if (backend := backend or _saved_backend(saved)) is None:
        raise UsageError(f"{case_file} names no backend, so give one")
    model = saved.places.get("model", saved.model)
    options = Options(
        backends=[backend],
        device=device,
        python=python,
        source=source,
        wrapper=wrapper,
        timeout=timeout,
        start_timeout=start_timeout,
        memory=memory,
        ops=[saved.op.name],
        op_files=op_files or (),
        models=[model] if model else (),
        engine_args=engine_args or (),
        served_model=served_model,
        trust_remote_code=trust_remote_code,
    )
    (backend,) = options.backends  # Without any credentials.
    kind = Debugged if pdb else InProcess if in_process else Session
    try:
        with (
            terminating_as_interrupt(),
            closing(Subjects(options)) as subjects,
            options.session(backend, kind=kind) as session,
        ):
            checker = Checker(session, options, Ledger([], {}))
            op = subjects.op(saved.op.name, model or None)
            rows = [checker.replay(saved, name, op) for name in _entries(session, saved, entry)]
    except BadTarget as error:
        raise UsageError(str(error)) from None
    except CannotCheck as error:
        typer.secho(printable(f"could not check {backend}: {error}"), fg="red", err=True)
        return 3
    terminal.show(terminal.explain(row, options, None) for row in rows)
    for complaint in session.complaints:
        typer.secho(printable(complaint.text), fg="red", err=True)
    if checker.mistakes:
        return 2
    if any(row.failure for row in rows) or any(c.is_finding for c in session.complaints):
        return 1
    return 0 if all(row.verdict == "pass" for row in rows) and not session.complaints else 3


def _saved_backend(saved: Saved) -> str | None:
    """The backend as it was typed, if that still names a file, and otherwise by its full path."""
    if saved.backend and os.path.isfile(saved.backend):
        return saved.backend
    backend = saved.places.get("backend", saved.backend)
    return backend and backend_now(backend, saved.op.name)


def _entries(session: Session, saved: Saved, entry: str | None) -> list[str]:
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.errors import unknown

    keys = [offer.key for offer in session.start().entries]
    names = [
        key.entry for key in keys if (key.op, key.facet) == (saved.op.name, saved.clause.facet)
    ]
    if not names:
        what = f"{saved.op.name} {saved.clause.facet}".strip()
        instead = offered_instead(session.start().family, saved.op.name)
        raise CannotCheck(f"it does not offer {what}{instead}")
    if entry is not None and entry not in names:
        raise unknown("entry", entry, names)
    return [entry or saved.entry] if (entry or saved.entry) in names else names
