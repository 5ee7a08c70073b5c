"""Compiling a kernel file to a cubin. It takes no driver and no GPU."""

from __future__ import annotations

import codecs
import functools
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from portproof.adapters.cuda import _probe
from portproof.adapters.cuda._builds import cached
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.signals import CannotCheck

_INSTALL = (
    "Install it with `pip install cuda-bindings nvidia-cuda-nvrtc nvidia-cuda-runtime`, "
    "in the major version of CUDA that torch was built for"
)
_STANDARD = Path(__file__).with_name("standard.h")
_C_HEADERS = ("assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string")
#: NVRTC has what kernels want from these built in, and cannot compile the rest of them.
_HOST_HEADERS = (b"cuda.h", b"cuda_runtime.h", b"device_launch_parameters.h")


def version() -> str:
    _, major, minor = _nvrtc().nvrtcVersion()
    return f"{major}.{minor}"


class Compiled(NamedTuple):
    cubin: bytes
    #: The mangled name of the kernel that was wanted.
    symbol: str
    log: str


def cubin(source: Source, architecture: str, wanted: Wanted | None = None) -> tuple[bytes, str]:
    """Machine code for an architecture such as "sm_90", compiled once, and the kernel's symbol."""

    def build(to: Path) -> None:
        compiled = compile_file(source, architecture, wanted)
        to.write_bytes(f"{compiled.symbol}\n".encode() + compiled.cubin)

    key: list[bytes | str] = [version(), *_options(source, architecture), _STANDARD.read_bytes()]
    path = cached(".nvrtc", [*key, _ending(wanted), *source.texts()], build)
    symbol, _, image = path.read_bytes().partition(b"\n")
    return image, symbol.decode()


def compile_file(
    source: Source, architecture: str, wanted: Wanted | None = None, extra: Sequence[str] = ()
) -> Compiled:
    nvrtc, path = _nvrtc(), source.path
    text = path.read_bytes().removeprefix(codecs.BOM_UTF8) + _ending(wanted)
    headers = _given_headers(source)
    status, program = nvrtc.nvrtcCreateProgram(
        text, os.fsencode(path), len(headers), list(headers.values()), list(headers)
    )
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise CannotCheck(f"NVRTC did not take {path}: {status.name}")
    try:
        if wanted:
            nvrtc.nvrtcAddNameExpression(program, wanted.name.encode())
        options = [os.fsencode(option) for option in (*_options(source, architecture), *extra)]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        raw = _fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
        log = raw.rstrip(b"\0").decode(errors="replace").strip()
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            hint = "" if _headers() else f"\nCUDA's headers were not found. {_INSTALL}"
            raise CannotCheck(
                f"{path.name} does not compile for {architecture} with NVRTC {version()}:\n"
                f"{log or status.name}{hint}"
            )
        symbol = nvrtc.nvrtcGetLoweredName(program, wanted.name.encode())[1] if wanted else b""
        image = _fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
        return Compiled(image, symbol.decode(), log)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def toolkits() -> list[Path]:
    """Where CUDA's files may be: NVIDIA's wheels, and then a toolkit."""
    wheels = (f"nvidia/cu{version().partition('.')[0]}", "nvidia/cuda_runtime", "nvidia/cuda_cccl")
    roots = [Path(entry, wheel) for entry in sys.path for wheel in wheels]
    roots += [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(name)]
    if nvcc := shutil.which("nvcc"):
        roots.append(Path(nvcc).resolve().parent.parent)
    return [*roots, Path("/usr/local/cuda")]


def _ending(wanted: Wanted | None) -> bytes:
    if wanted is None:
        return b""
    return f'\n#line 1 "probe"\n{_probe.HEADER.read_text("utf-8")}{_probe.text(wanted)}'.encode()


@functools.cache
def _nvrtc() -> Any:
    try:
        from cuda.bindings import nvrtc
    except ImportError as error:
        raise CannotCheck(f"cuda-bindings is missing from {sys.executable}. {_INSTALL}") from error
    try:
        nvrtc.nvrtcVersion()
    except Exception as error:  # Its type differs between releases of cuda-bindings.
        raise CannotCheck(f"NVRTC, the compiler, is missing. {_INSTALL}.\n{error}") from error
    return nvrtc


def _fetch(program: Any, get_size: Any, get: Any) -> bytes:
    data = bytearray(get_size(program)[1])
    get(program, data)
    return bytes(data)


def _options(source: Source, architecture: str) -> list[str]:
    includes = (f"--include-path={folder}" for folder in (*source.folders(), *_headers()))
    macros = (f"--define-macro={name}={value}" for name, value in source.defines)
    return [f"--gpu-architecture={architecture}", "--std=c++17", "-lineinfo", *includes, *macros]


@functools.cache
def _headers() -> list[Path]:
    """The folders of CUDA's headers, and of CUB's."""
    folders = (root / "include" / inner for root in toolkits() for inner in ("", "cccl"))
    marks = ("cuda_fp16.h", "cub")
    return list(
        dict.fromkeys(f.resolve() for f in folders if any((f / mark).exists() for mark in marks))
    )


def _given_headers(source: Source) -> dict[bytes, bytes]:
    """Those that NVRTC cannot read from disk: the standard ones, and any with a byte-order mark."""
    names = [form.format(name).encode() for name in _C_HEADERS for form in ("{}.h", "c{}")]
    headers = dict.fromkeys([*names, *_HOST_HEADERS], _STANDARD.read_bytes())
    for name, text in source.headers():
        if text.startswith(codecs.BOM_UTF8):
            headers[name] = text.removeprefix(codecs.BOM_UTF8)
    return headers
