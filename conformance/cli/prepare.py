"""`portproof prepare`"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.adapters.process.host.session import DEFAULT_START_TIMEOUT
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError

if TYPE_CHECKING:
    from portproof.adapters.process.host.session import Session


def command(
    backends: Annotated[list[str], typer.Argument(metavar="BACKEND...", help="As for `check`.")],
    source: flags.Source = None,
    start_timeout: flags.StartTimeout = DEFAULT_START_TIMEOUT,
) -> int:
    """Build the backends' environments now, so that later runs need no network."""
    from portproof.adapters.process.host.target import BadTarget
    from portproof.adapters.process.protocol.cache import cache_dir
    from portproof.conformance.run.progress import Display
    from portproof.conformance.verdicts.options import Options
    from portproof.reports.text import printable

    options, display = Options(source=source, start_timeout=start_timeout), Display()
    try:
        sessions = [options.session(name, display.say) for name in dict.fromkeys(backends)]
        if any(session.target.is_server for session in sessions):
            raise UsageError("a server has no environment to build")
        with display:
            found = [_prepare(session, display.say) for session in sessions]
    except BadTarget as error:
        raise UsageError(str(error)) from None
    for session, (line, _) in zip(sessions, found, strict=True):
        typer.echo(printable(f"{session.target.name}: {line}"))
    if not all(python for _, python in found):
        return 3
    cache = cache_dir()
    pythons = {Path(os.path.realpath(python)) for _, python in found if python}
    outside = sorted(str(python) for python in pythons if not python.is_relative_to(cache))
    typer.echo(printable(f"Ready. Another machine needs {', '.join([str(cache), *outside])}"))
    return 0


def _prepare(session: Session, progress: Callable[[str], None]) -> tuple[str, str | None]:
    """How it went, and the interpreter if all is ready. Loading fetches what an import would."""
    from portproof.adapters.signals import CannotCheck, NotOffered
    from portproof.reports.text import plural

    loaded = 0
    with session:
        try:
            description = session.start()
            for offer in description.entries:
                progress(f"loading {session.target.name}'s {offer.key.op}")
                try:
                    session.load(offer.key)
                    loaded += 1
                except NotOffered:
                    continue
        except CannotCheck as error:
            return f"not ready: {error}", None
    if not loaded:
        return "not ready: it offers no op", None
    where = f"the {description.environment} environment ({description.python})"
    return f"{plural(loaded, 'function')} loaded in {where}", description.python
