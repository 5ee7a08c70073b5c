"""The flags of `portproof check` as Typer takes them, for the commands that share them."""

from __future__ import annotations

import inspect
import math
import re
import shlex
from enum import Enum
from typing import Annotated, Any, get_type_hints

import typer

from portproof.conformance.flags import FLAGS, GROUPS, REVERSIBLE, Flags, spelling


class ProfileName(str, Enum):
    quick = "quick"
    full = "full"


def _positive(value: float | None) -> float | None:
    if value is not None and not (value > 0 and math.isfinite(value)):
        raise typer.BadParameter(f"{value:g} is not a positive number")
    return value


def _words(value: str | None) -> str | None:
    try:
        shlex.split(value or "")
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    return value


def _device(value: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", value):
        raise typer.BadParameter(f"{value!r} is not one of auto, cpu, cuda and cuda:N")
    return value


def _share(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value:g} is not a share from 0 to 1, such as 0.9")
    return value


#: What Typer must see to, beyond a value's type.
_CHECKS: dict[str, dict[str, Any]] = {
    "device": {"callback": _device},
    "wrapper": {"callback": _words},
    "min_coverage": {"callback": _share},
    **{name: {"callback": _positive} for name in ("timeout", "start_timeout", "memory")},
    **{name: {"min": 1} for name in ("sweep_limit", "jobs")},
}


def option(name: str) -> Any:
    """The flag of this field of `Flags`."""
    flag, spelt = FLAGS[name], f"--{spelling(name)}"
    if name == "backends":
        return typer.Argument(metavar=flag.metavar, help=flag.help)
    spelt += f"/--no-{name}" * (name in REVERSIBLE)
    group = next((title for title, names in GROUPS.items() if name in names), next(iter(GROUPS)))
    return typer.Option(
        *filter(None, [spelt, flag.short]),
        metavar=flag.metavar,
        help=flag.help,
        rich_help_panel=group,
        **_CHECKS.get(name, {}),
    )


Ops = Annotated[list[str] | None, option("ops")]
OpFiles = Annotated[list[str] | None, option("op_files")]
Models = Annotated[list[str] | None, option("models")]
ServedModel = Annotated[str | None, option("served_model")]
EngineArgs = Annotated[list[str] | None, option("engine_args")]
TrustRemoteCode = Annotated[bool, option("trust_remote_code")]
Profile = Annotated[ProfileName, option("profile")]
Device = Annotated[str, option("device")]
Python = Annotated[str | None, option("python")]
Source = Annotated[str | None, option("source")]
Wrapper = Annotated[str | None, option("wrapper")]
Timeout = Annotated[float, option("timeout")]
StartTimeout = Annotated[float, option("start_timeout")]
Memory = Annotated[float | None, option("memory")]
Out = Annotated[str | None, option("out")]


def signature() -> inspect.Signature:
    """That of a command with all the flags."""
    parameters = []
    chosen = {"profile": ProfileName}
    for name, hint in get_type_hints(Flags).items():
        default = getattr(Flags, name)
        if isinstance(default, tuple):
            hint, default = list[str] | None, None
        annotation = Annotated[chosen.get(name, hint), option(name)]  # type: ignore[valid-type]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
    return inspect.Signature(parameters)
