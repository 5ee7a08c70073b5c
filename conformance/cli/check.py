"""`portproof check`: a thin front to pytest."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from portproof.adapters.host.session import DEFAULT_START_TIMEOUT, DEFAULT_TIMEOUT
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError

if TYPE_CHECKING:
    from portproof.conformance.engine.options import Options


def command(
    backends: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BACKEND]...",
            help="A bundled name, NAME==VERSION, or a port's file or module; each may end in "
            "@PYTHON. By default numpy.",
        ),
    ] = None,
    ops: flags.Ops = None,
    clauses: Annotated[
        list[str] | None,
        typer.Option("--clause", metavar="GLOB", help="Only these clauses. May be repeated."),
    ] = None,
    profile: flags.Profile = flags.ProfileName.quick,
    seed: Annotated[int, typer.Option(help="Chooses the drawn cases and a sweep's sample.")] = 0,
    device: flags.Device = flags.DeviceName.auto,
    python: flags.Python = None,
    source: flags.Source = None,
    wrapper: flags.Wrapper = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    start_timeout: flags.StartTimeout = DEFAULT_START_TIMEOUT,
    memory: flags.Memory = None,
    sweep_limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Sample N inputs of each sweep.")
    ] = None,
    strict: Annotated[bool, typer.Option(help="Warnings and known failures fail the run.")] = False,
    no_tagged: Annotated[
        bool, typer.Option("--no-tagged", help="Leave out the cases taken from public reports.")
    ] = False,
    no_shrink: Annotated[
        bool, typer.Option("--no-shrink", help="Stop each clause at its first failing case.")
    ] = False,
    known: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Your own known failures. May be repeated."),
    ] = None,
    no_known: Annotated[
        bool, typer.Option("--no-known", help="Excuse no known failure, bundled or your own.")
    ] = False,
    write_known: Annotated[
        str | None, typer.Option(metavar="FILE", help="Add this run's failures to FILE.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Check part I of N, for a fleet of runners.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Run N workers at once.")] = 1,
    out: flags.Out = None,
) -> int:
    """Check backends against the clauses."""
    return _run(_options(locals()), jobs)


def parse_flags(arguments: Sequence[str]) -> Options:
    """The options for these arguments of `check`, with the settings file's defaults."""
    from portproof.conformance import cli

    defaults = cli.settings.defaults(cli.group()).get("check")
    try:
        context = cli.group().commands["check"].make_context("", [*arguments], default_map=defaults)
    except typer.BadParameter as error:
        raise UsageError(error.format_message().replace("'--", "'--portproof-")) from None
    return _options(context.params)


def _options(parameters: dict[str, Any]) -> Options:
    from portproof.conformance.engine.options import Options

    given = {}
    for name, value in parameters.items():
        if isinstance(value, (list, tuple)):
            value = list(dict.fromkeys(value)) or None
        if name != "jobs" and value is not None:
            given[name] = value.value if isinstance(value, Enum) else value
    return Options(**given)


def _run(options: Options, jobs: int) -> int:
    from portproof.conformance.run import terminal
    from portproof.conformance.run.driver import Driver
    from portproof.conformance.run.progress import Display

    said = io.StringIO()
    with Display() as display:
        driver = Driver(options, display)
        status = _pytest(driver, jobs, said)
    if driver.obstacle:
        raise driver.obstacle
    if (run := driver.run) is None:
        raise RuntimeError(f"pytest ended with status {status}, and no run:\n{said.getvalue()}")
    terminal.show(terminal.details(run, options, driver.runner.folder))
    terminal.show(driver.summary(run))
    return status


def _pytest(driver: object, jobs: int, said: io.StringIO) -> int:
    """Run pytest, shut off from the settings, conftest.py and plugins of the user's project."""
    import pytest

    from portproof.conformance import ops

    arguments = [
        *("--pyargs", ops.__name__, "--rootdir", ops.__path__[0], "--confcutdir", ops.__path__[0]),
        *("-c", os.devnull, "--noconftest", "--assert=plain", "--capture=no", "--tb=no", "-q"),
        *(f"-pno:{name}" for name in ("cacheprovider", "faulthandler", "logging", "warnings")),
    ]
    if jobs > 1:
        arguments += ["-p", "xdist.plugin", "-p", "portproof.conformance.plugin", f"-n{jobs}"]
    before = dict(os.environ)
    try:
        for name in [name for name in before if name.startswith("PYTEST_")]:
            del os.environ[name]
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            return int(pytest.main(arguments, plugins=[driver]))
    finally:
        os.environ.clear()
        os.environ.update(before)
