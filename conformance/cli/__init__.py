"""The command line. Each command is a module here, whose `command` returns the exit code."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

import portproof
from portproof.adapters.process.protocol.secrets import masked
from portproof.adapters.signals import CannotCheck
from portproof.conformance.cli import help, settings
from portproof.conformance.errors import UsageError, lacking
from portproof.reports.text import printable

COMMANDS = (
    "check",
    "replay",
    "list",
    "new",
    "export",
    "tiny",
    "bench",
    "wer",
    "report",
    "diff",
    "bisect",
    "advise",
    "checklist",
    "prepare",
)
#: The exit code on which `git bisect run` skips a commit.
_GIT_SKIPS = 125


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    group()(arguments, prog_name="portproof")


@functools.cache
def group() -> Any:
    app = typer.Typer(
        help=portproof.__doc__,
        cls=help.Group,
        rich_markup_mode=None,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_exits(_before))
    for name in COMMANDS:
        app.command(name, cls=help.Command)(
            _exits(importlib.import_module(f"{__name__}.{name}").command)
        )
    return typer.main.get_command(app)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"portproof {portproof.__version__}")
        raise typer.Exit


def _before(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    context.default_map = settings.defaults(group())


def _exits(command: Callable[..., int | None]) -> Callable[..., None]:
    """No exception may end in Python's exit code 1, which here means that a clause failed."""

    @functools.wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            code = command(*args, **kwargs)
        except (typer.Exit, typer.BadParameter):
            raise
        except UsageError as error:
            code = _complain(f"error: {error}", 2)
        except KeyboardInterrupt:
            code = _complain("interrupted", 130)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            code = 3
        except ModuleNotFoundError as error:
            code = _complain(f"error: {lacking(error)}", 3)
        except (CannotCheck, OSError) as error:
            code = _complain(f"error: {error}", 3)
        except Exception:
            code = _complain(f"{traceback.format_exc()}error: a fault in Portproof itself", 3)
        if code:
            raise typer.Exit(_GIT_SKIPS if code == 3 and kwargs.get("git_bisect") else code)

    return run


def _complain(message: str, code: int) -> int:
    typer.secho(printable(masked(message)), fg="red", err=True)
    return code
