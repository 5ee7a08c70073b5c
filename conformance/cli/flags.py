"""The flags that several commands share."""

from __future__ import annotations

import math
import shlex
from enum import Enum
from typing import Annotated

import typer


class DeviceName(str, Enum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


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


Ops = Annotated[
    list[str] | None, typer.Option("--op", metavar="NAME", help="Only this op. May be repeated.")
]
Profile = Annotated[ProfileName, typer.Option(help="full adds real sizes and complete sweeps.")]
Device = Annotated[DeviceName, typer.Option(help="auto takes a GPU if there is one.")]
Python = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Run backends in this environment, and download nothing."),
]
Source = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="A TensorRT-LLM source tree, to run its plain Python."),
]
Wrapper = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND",
        callback=_words,
        help="Run workers under this, such as compute-sanitizer.",
    ),
]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", callback=_positive, help="The limit for one call.")
]
StartTimeout = Annotated[
    float,
    typer.Option(metavar="SECONDS", callback=_positive, help="The limit for a backend's imports."),
]
Memory = Annotated[
    float | None,
    typer.Option(
        metavar="GIB", callback=_positive, help="A worker's limit; by default 75% of the machine."
    ),
]
Out = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Where results go; by default a new folder in .portproof."),
]
