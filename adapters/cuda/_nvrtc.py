"""Compiling a kernel file to a cubin. It takes no driver and no GPU."""

from __future__ import annotations

import codecs
import functools
import itertools
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from portproof.adapters.cuda._builds import cached
from portproof.adapters.signals import CannotCheck

_INSTALL = (
    "Install it with `pip install cuda-bindings nvidia-cuda-nvrtc nvidia-cuda-runtime`, "
    "in the major version of CUDA that torch was built for"
)
_STANDARD = Path(__file__).with_name("standard.h")
_C_HEADERS = ("assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string")
#: NVRTC has what kernels want from these built in, and cannot compile the rest of them.
_HOST_HEADERS = (b"cuda.h", b"cuda_runtime.h", b"device_launch_parameters.h")
_INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">\n]+)', re.MULTILINE)


def version() -> str:
    _, major, minor = _nvrtc().nvrtcVersion()
    return f"{major}.{minor}"


def cubin(source: Path, architecture: str) -> bytes:
    """The file's machine code for an architecture such as "sm_90", compiled once."""
    texts = [_STANDARD.read_bytes(), source.read_bytes(), *(text for _, text in _included(source))]
    key: list[bytes | str] = [version(), *_options(source, architecture), *texts]
    path = cached(".cubin", key, lambda to: to.write_bytes(compile_file(source, architecture)[0]))
    return path.read_bytes()


def compile_file(source: Path, architecture: str, *extra: str) -> tuple[bytes, str]:
    """The cubin and the compiler's log."""
    nvrtc = _nvrtc()
    text = source.read_bytes().removeprefix(codecs.BOM_UTF8)
    headers = _given_headers(source)
    status, program = nvrtc.nvrtcCreateProgram(
        text, os.fsencode(source), len(headers), list(headers.values()), list(headers)
    )
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise CannotCheck(f"NVRTC did not take {source}: {status.name}")
    try:
        options = [os.fsencode(option) for option in (*_options(source, architecture), *extra)]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        raw = _fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
        log = raw.rstrip(b"\0").decode(errors="replace").strip()
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            hint = "" if _headers() else f"\nCUDA's headers were not found. {_INSTALL}"
            raise CannotCheck(
                f"{source.name} does not compile for {architecture} with NVRTC {version()}:\n"
                f"{log or status.name}{hint}"
            )
        return _fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN), log
    finally:
        nvrtc.nvrtcDestroyProgram(program)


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


def _options(source: Path, architecture: str) -> list[str]:
    folders = [source.parent, *_headers()]
    includes = (f"--include-path={folder}" for folder in folders)
    return [f"--gpu-architecture={architecture}", "--std=c++17", "-lineinfo", *includes]


@functools.cache
def _headers() -> list[Path]:
    """The folders of CUDA's headers: those of NVIDIA's wheels, and then a toolkit's."""
    wheels = (f"nvidia/cu{version().partition('.')[0]}", "nvidia/cuda_runtime")
    roots = [Path(entry, wheel) for entry in sys.path for wheel in wheels]
    roots += [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(name)]
    if nvcc := shutil.which("nvcc"):
        roots.append(Path(nvcc).resolve().parent.parent)
    folders = [root / "include" for root in (*roots, Path("/usr/local/cuda"))]
    found = dict.fromkeys(f.resolve() for f in folders if (f / "cuda_fp16.h").is_file())
    return [f for folder in found for f in (folder, folder / "cccl") if f.is_dir()]


def _given_headers(source: Path) -> dict[bytes, bytes]:
    """Those that NVRTC cannot read from disk: the standard ones, and any with a byte-order mark."""
    names = [form.format(name).encode() for name in _C_HEADERS for form in ("{}.h", "c{}")]
    headers = dict.fromkeys([*names, *_HOST_HEADERS], _STANDARD.read_bytes())
    for name, text in _included(source):
        if text.startswith(codecs.BOM_UTF8):
            headers[name] = text.removeprefix(codecs.BOM_UTF8)
    return headers


def _included(source: Path) -> list[tuple[bytes, bytes]]:
    """Each file of its own that the source might include: its name as written, and its text."""
    found: dict[Path, tuple[bytes, bytes]] = {}
    waiting = [source]
    while waiting:
        including = waiting.pop()
        names = _INCLUDE.findall(including.read_bytes().removeprefix(codecs.BOM_UTF8))
        for name, folder in itertools.product(names, (including.parent, source.parent)):
            path = (folder / os.fsdecode(name)).resolve()
            if path not in found and path.is_file():
                found[path] = name, path.read_bytes()
                waiting.append(path)
    return list(found.values())
