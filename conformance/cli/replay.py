"""`portproof replay`"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.adapters.host.session import DEFAULT_START_TIMEOUT, DEFAULT_TIMEOUT
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError

if TYPE_CHECKING:
    from portproof.adapters.host.session import Session
    from portproof.conformance.files.casefile import Saved
    from portproof.reports.model import Row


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
    device: flags.Device = flags.DeviceName.auto,
    python: flags.Python = None,
    source: flags.Source = None,
    wrapper: flags.Wrapper = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    start_timeout: flags.StartTimeout = DEFAULT_START_TIMEOUT,
    memory: flags.Memory = None,
) -> int:
    """Apply a clause to one saved case again. Exits 1 while it breaks, whatever is known."""
    from portproof.adapters.host.inprocess import Debugged, InProcess
    from portproof.adapters.host.session import Session
    from portproof.adapters.host.target import BadTarget
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.engine.options import Options
    from portproof.conformance.files import casefile
    from portproof.conformance.run import terminal
    from portproof.conformance.run.driver import terminating_as_interrupt
    from portproof.reports.text import printable

    saved = casefile.load(case_file)
    if (backend := backend or saved.backend) is None:
        raise UsageError(f"{case_file} names no backend, so give one")
    options = Options(
        device=device.value,
        python=python,
        source=source,
        wrapper=wrapper,
        timeout=timeout,
        start_timeout=start_timeout,
        memory=memory,
    )
    kind = Debugged if pdb else InProcess if in_process else Session
    try:
        with terminating_as_interrupt(), options.session(backend, kind=kind) as session:
            rows = [_replay(session, saved, name) for name in _entries(session, saved, entry)]
    except BadTarget as error:
        raise UsageError(str(error)) from None
    except CannotCheck as error:
        typer.secho(printable(f"could not check {backend}: {error}"), fg="red", err=True)
        return 3
    terminal.show(terminal.explain(row, options, None) for row in rows)
    for complaint in session.complaints:
        typer.secho(printable(complaint), fg="red", err=True)
    if any(row.failure for row in rows):
        return 1
    return 0 if all(row.verdict == "pass" for row in rows) and not session.complaints else 3


def _entries(session: Session, saved: Saved, entry: str | None) -> list[str]:
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.errors import unknown

    keys = [offer.key for offer in session.start().entries]
    names = [
        key.entry for key in keys if (key.op, key.facet) == (saved.op.name, saved.clause.facet)
    ]
    if not names:
        raise CannotCheck(f"it does not offer {saved.op.name} {saved.clause.facet}".strip())
    if entry is not None and entry not in names:
        raise unknown("entry", entry, names)
    return [entry or saved.entry] if (entry or saved.entry) in names else names


def _replay(session: Session, saved: Saved, entry: str) -> Row:
    from portproof.adapters.backend import MANY
    from portproof.adapters.protocol.messages import Key, NotOffered
    from portproof.conformance.engine.caller import Caller, Losses
    from portproof.conformance.engine.checker import blank_row, describe_breach
    from portproof.conformance.engine.tally import Tally

    clause, tally = saved.clause, Tally()
    row, key = (
        blank_row(session.target.name, entry, clause),
        Key(saved.op.name, entry, clause.facet),
    )
    if saved.swept and session.start().offer(key._replace(facet=MANY)):
        key = key._replace(facet=MANY)
    try:
        if clause.needs_gpu and not (
            session.start().device == "cuda" and session.load(key).tensors
        ):
            raise NotOffered("it needs tensors on a GPU")
        caller = Caller(session, saved.op, clause, key, Losses())
    except NotOffered as error:
        return replace(row, verdict="unsupported", message=str(error))
    caller.swept = saved.swept if key.facet == MANY else ()
    try:
        breach = tally.attempt(caller, saved.case)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise UsageError(f"the case is not valid input for {saved.op.name}: {error}") from None
    if breach:
        verdict = "fail" if clause.level == "must" else "warn"
        return replace(row, verdict=verdict, failure=describe_breach(breach))  # type: ignore[arg-type]
    if tally.cases:
        return replace(row, verdict="pass")
    return replace(row, verdict="unsupported", message=tally.why_declined or "it does not apply")
