"""`portproof check`: a thin front to pytest."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any

import typer

from portproof.adapters.process.host.machine import usable_cores
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError

if TYPE_CHECKING:
    from portproof.conformance.run.driver import Driver
    from portproof.conformance.verdicts.options import Options
    from portproof.reports.format.model import Run


def command(**given: Any) -> int:
    """Check backends against the clauses."""
    code = _run(options_from(given))
    if not given.get("backends") and code == 0:
        typer.echo("No backend was named, so this checked Portproof's own NumPy port.")
    return code


command.__signature__ = flags.signature()  # type: ignore[attr-defined]


def parse_flags(arguments: Sequence[str]) -> Options:
    """The options for these arguments of `check`, with the settings file's defaults."""
    from portproof.conformance import cli

    defaults = cli.settings.defaults(cli.group()).get("check")
    try:
        context = cli.group().commands["check"].make_context("", [*arguments], default_map=defaults)
    except typer.BadParameter as error:
        raise UsageError(error.format_message().replace("'--", "'--portproof-")) from None
    return options_from(context.params)


def options_from(parameters: dict[str, Any]) -> Options:
    """The options for flags as Typer hands them over."""
    from portproof.conformance.verdicts.options import Options

    given = {}
    for name, value in parameters.items():
        if isinstance(value, (list, tuple)):
            value = list(dict.fromkeys(value)) or None
        if value is not None:
            given[name] = value.value if isinstance(value, Enum) else value
    return Options(**given)


def _run(options: Options) -> int:
    from portproof.conformance.run import terminal
    from portproof.conformance.run.driver import Driver
    from portproof.conformance.run.progress import Display

    with Display() as display:
        driver = Driver(options, display)
        run, status = drive(driver)
    terminal.show(terminal.details(run, options, driver.runner.folder))
    terminal.show(driver.summary(run))
    return status


def drive(driver: Driver) -> tuple[Run, int]:
    """Carry out a run, and print nothing. Gives the run and its exit code."""
    said = io.StringIO()
    status = _pytest(driver, driver.jobs(), said)
    if driver.obstacle:
        raise driver.obstacle
    if driver.run is None:
        raise RuntimeError(f"pytest ended with status {status}, and no run:\n{said.getvalue()}")
    return driver.run, status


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
        if jobs > 1:  # Or each job's libraries would start a thread for every core.
            os.environ.setdefault("OMP_NUM_THREADS", str(max(1, usable_cores() // jobs)))
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            return int(pytest.main(arguments, plugins=[driver]))
    finally:
        os.environ.clear()
        os.environ.update(before)
