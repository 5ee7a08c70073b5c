"""`portproof bisect`"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.adapters.process.host.session import DEFAULT_START_TIMEOUT, DEFAULT_TIMEOUT
from portproof.conformance.cli import check, flags
from portproof.conformance.cli.report import cannot
from portproof.conformance.errors import UsageError
from portproof.reports.text import one_line, plural

if TYPE_CHECKING:
    from portproof.adapters.process.host.target import Target
    from portproof.conformance.run.bisection import Search, Step
    from portproof.conformance.verdicts.options import Options
    from portproof.reports.format.model import Run

#: From this many releases on, it is worth saying that `--halve` exists.
_MANY = 8


def command(
    backend: Annotated[
        str, typer.Argument(help="A bundled backend, or a port's file that extends one.")
    ],
    old: Annotated[str, typer.Argument(help="The release to start from.")],
    new: Annotated[str, typer.Argument(help="The last release to check.")],
    ops: flags.Ops = None,
    clauses: Annotated[list[str] | None, flags.option("clauses")] = None,
    models: flags.Models = None,
    op_files: flags.OpFiles = None,
    halve: Annotated[
        bool,
        typer.Option(
            "--halve", help="Halve the range each time. It misses a change that is later undone."
        ),
    ] = False,
    profile: flags.Profile = flags.ProfileName.quick,
    seed: Annotated[int, flags.option("seed")] = 0,
    device: flags.Device = "auto",
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    start_timeout: flags.StartTimeout = DEFAULT_START_TIMEOUT,
    memory: flags.Memory = None,
    trust_remote_code: flags.TrustRemoteCode = False,
    jobs: Annotated[int | None, flags.option("jobs")] = None,
    out: flags.Out = None,
) -> int:
    """Find the first release whose verdicts differ. Exits 0 if there is one, and 1 if not."""
    shared = {k: v for k, v in locals().items() if k not in ("backend", "old", "new", "halve")}

    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.run import output
    from portproof.conformance.run.bisection import Search
    from portproof.conformance.run.driver import Driver

    options = replace(check.options_from(shared), backends=[backend], no_known=True, no_shrink=True)
    target = _target(backend)
    Driver(options)  # Refuses a misspelt op or clause, before anything is fetched.
    try:
        releases = _releases(target, old, new)
    except CannotCheck as error:
        return cannot(str(error))
    typer.echo(f"{plural(len(releases), 'release')} of {target.backend}: {' '.join(releases)}")
    if len(releases) >= _MANY and not halve:
        typer.echo(
            f"They are checked in order. --halve checks about {len(releases).bit_length() + 1}."
        )
    with output.run_folder(out) as folder:
        search = Search(
            lambda place: _check(target, releases[place], options, folder),
            partial(_tell, releases),
        )
        found = (search.halve if halve else search.walk)(range(len(releases)))
    typer.echo(f"\nEach release's results are in {one_line(str(folder))}")
    if found is None:
        return _no_change(search, releases)
    _show_changes(found, releases)
    typer.secho(
        f"The first release that differs is {target.backend} {releases[found.place]}", bold=True
    )
    return 0


def _target(backend: str) -> Target:
    from portproof.adapters.process.host.target import BadTarget, parse_target

    try:
        target = parse_target(backend)
    except BadTarget as error:
        raise UsageError(str(error)) from None
    if target.backend is None:
        raise UsageError(
            f"{target.name} is not a bundled backend, or a port's file that extends one, so it has "
            "no releases. For commits, use `git bisect run portproof check --git-bisect`"
        )
    if target.python or target.lockfile or (target.version and not target.port):
        raise UsageError("name the backend without == or @: OLD and NEW choose its environments")
    return target


def _releases(target: Target, old: str, new: str) -> list[str]:
    from packaging.version import InvalidVersion, Version

    from portproof.adapters.backend import bundled
    from portproof.adapters.process.host import releases
    from portproof.conformance.run.progress import Display

    try:
        first, last = Version(old), Version(new)
    except InvalidVersion as error:
        raise UsageError(str(error)) from None
    if first >= last:
        raise UsageError(f"OLD must come before NEW, and {old} does not come before {new}")
    backend = bundled(str(target.backend))
    if backend.takes_source or backend.package == "portproof":
        raise UsageError(
            f"Portproof cannot install releases of {target.backend}. For the commits of a "
            "checkout, use `git bisect run portproof check --git-bisect`"
        )
    found = []
    with Display() as display:
        display.say(f"listing the releases of {backend.package}")
        try:
            for release in releases.between(backend.package, first, last):
                found.append(str(release))
                display.say(f"listing the releases of {backend.package}: {release}")
        except releases.NoRelease as error:
            raise UsageError(str(error)) from None
    return found


def _check(target: Target, release: str, options: Options, folder: Path) -> Run:
    """Raises `CannotCheck` if a port's environment cannot be built."""
    from portproof.adapters.process.host import environments
    from portproof.conformance.run.driver import Driver
    from portproof.conformance.run.progress import Display
    from portproof.conformance.run.recorder import INTERRUPTED

    options = replace(options, out=str(folder / release))
    with Display() as display:
        if target.port:
            python, _ = environments.interpreter(replace(target, version=release), display.say)
            options = replace(options, python=python)
        else:
            options = replace(options, backends=[f"{target.backend}=={release}"])
        run, status = check.drive(Driver(options, display))
    if status == INTERRUPTED:
        raise KeyboardInterrupt
    return run


def _tell(releases: list[str], step: Step) -> None:
    from portproof.conformance.run.bisection import holds

    holding = sum(map(holds, step.rows.values()))
    said = f"{holding} pass, {len(step.rows) - holding} fail"
    if step.skipped:
        said = f"skipped: {one_line(step.skipped, 300)}"
    elif step.changes:
        said += f", {len(step.changes)} changed"
    elif step.dropped:
        said += f", {step.dropped} no longer checked"
    place = f"[{step.place + 1}/{len(releases)}]"
    typer.secho(f"{place} {releases[step.place]}: {said}", fg="yellow" if step.skipped else None)


def _show_changes(found: Step, releases: list[str]) -> None:
    from portproof.conformance.run.bisection import holds
    from portproof.reports.scores import describe

    for seen, row in found.changes:
        where = f"{row.clause} [{', '.join(filter(None, [row.entry, row.model]))}]"
        was, now = releases[seen.place], releases[found.place]
        said = f"{where}: {seen.row.verdict} in {was}, {row.verdict} in {now}"
        typer.secho(f"  {one_line(said, 300)}", fg="green" if holds(row) else "red")
        broken = seen.row if holds(row) else row
        facts = (f"{label} {value}" for label, value in describe.counterexample(broken).items())
        typer.echo(f"      {one_line('; '.join([describe.reason(broken), *facts]), 300)}")
    since = min(seen.place for seen, _ in found.changes)
    if unseen := releases[since + 1 : found.place]:
        said = "The change may have come earlier, in a release that gave no verdict on it"
        typer.secho(f"{said}: {' '.join(unseen)}", fg="yellow")


def _no_change(search: Search, releases: list[str]) -> int:
    agreed = sorted(place for place, step in search.steps.items() if not step.skipped)
    if len(agreed) < 2:
        return cannot("fewer than two of the releases could be checked")
    said = f"No verdict differs in the {len(agreed)} of {len(releases)} releases that were checked"
    if ends := [releases[end] for end in (0, len(releases) - 1) if end not in agreed]:
        return cannot(f"{said}, but {' and '.join(ends)} could not be")
    typer.secho(said, bold=True)
    return 1
