"""TensorRT-LLM: an installed build on a GPU, or the plain Python of a source tree anywhere."""

from __future__ import annotations

import importlib
import os
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.huggingface.offline import stay_offline
from portproof.adapters.signals import CannotCheck
from portproof.adapters.tensorrt_llm import _importing, _source

#: The releases that may lack code which came with 1.3. Its release candidates may be either way.
BEFORE_1_3 = "<1.3"
#: Those that may lack code which 1.0 has, and which went with 1.3.
OUTSIDE_1_0_TO_1_2 = "!=1.0.*,!=1.1.*,!=1.2.*"
#: The entries that need a build.
KERNEL, ENGINE = "kernel", "llm"
_PACKAGE = "tensorrt-llm"
_WAYS = (
    "On a machine with an NVIDIA GPU, run inside NVIDIA's TensorRT-LLM container, or name the "
    "interpreter of an installed build with --python. With no GPU or build, clone "
    "https://github.com/NVIDIA/TensorRT-LLM and pass it as --source to check its plain Python."
)


def pins(version: str | None) -> Pins:
    wanted = "TensorRT-LLM" if version is None else f"TensorRT-LLM {version}"
    raise CannotCheck(
        f"{wanted} is not installed here, and Portproof cannot install it: it needs a GPU and "
        f"wheels from NVIDIA's own index. {_WAYS}"
    )


def start(device: str, source: str | None) -> dict[str, dict[str, str]] | None:
    stay_offline()
    os.environ["TRTLLM_NO_USAGE_STATS"] = "1"
    if source is None:
        _expect_what_is_there(_import_the_build(device))
        return None
    package = _source.find_package(Path(source))
    _importing.load(package)
    _expect_what_is_there(package)
    BACKEND.entries[:] = [entry for entry in BACKEND.entries if entry.name not in (KERNEL, ENGINE)]
    return {_PACKAGE: _source.describe(package)}


def _import_the_build(device: str) -> Path:
    """Importing the package registers its CUDA ops with torch."""
    try:
        installed = metadata.distribution(_PACKAGE)
    except metadata.PackageNotFoundError:
        raise CannotCheck(f"TensorRT-LLM is not installed for this interpreter. {_WAYS}") from None
    if device != "cuda":
        raise CannotCheck(
            f"TensorRT-LLM {installed.version} needs an NVIDIA GPU, and none is in use. To check "
            f"its plain Python without one, pass --source {installed.locate_file('')}"
        )
    try:
        return Path(importlib.import_module(_source.PACKAGE).__path__[0])
    except Exception as error:
        raise CannotCheck(f"TensorRT-LLM does not import: {error!r}. {_WAYS}") from error


def _expect_what_is_there(package: Path) -> None:
    """Once a release candidate has a new module, a symbol missing from it is an error."""
    for index, entry in enumerate(BACKEND.entries):
        if entry.absent != BEFORE_1_3:
            continue
        _, *parts = entry.symbols[0].partition(":")[0].split(".")
        if package.joinpath(*parts).with_suffix(".py").exists():
            BACKEND.entries[index] = replace(entry, absent=None)


BACKEND = Backend(
    summary="TensorRT-LLM: an installed build on a GPU, or a source tree's plain Python",
    package=_PACKAGE,
    pins=pins,
    records=("torch", "transformers", "numpy"),
    start=start,
    takes_source=True,
    source_pins=_source.pins,
)
