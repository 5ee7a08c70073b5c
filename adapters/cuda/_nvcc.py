"""Building a kernel file with its host code into a library, with nvcc. It takes no GPU."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from portproof.adapters.cuda import _nvrtc, _probe, _undefined
from portproof.adapters.cuda._builds import cached, run
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.signals import CannotCheck

_FLAGS = ["-std=c++17", "-O2", "-lineinfo", "-w", "--expt-relaxed-constexpr", "--extended-lambda"]
_FLAGS += ["-shared", "-Xcompiler", "-fPIC,-fvisibility=hidden,-fno-threadsafe-statics"]
_FLAGS += ["-Xlinker", "--no-undefined"]
#: What nvcc adds to its command line by itself.
_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN")
#: What `portproof_entry` gives for a call of an undefined function, before that function's name.
UNDEFINED = b"undefined "
_START = """
#include <setjmp.h>
static jmp_buf portproof_abandon;
static char portproof_reached[512];
extern "C" void portproof_undefined(const char* name, void*) {
  snprintf(portproof_reached, sizeof portproof_reached, "undefined %s", name);
  _longjmp(portproof_abandon, 1);
}
#define PORTPROOF_EXPORT extern "C" __attribute__((visibility("default"))) const char*
static const char* portproof_name(cudaError_t error) {
  return error ? cudaGetErrorName(error) : nullptr;
}
PORTPROOF_EXPORT portproof_start() { return portproof_name(cudaFree(nullptr)); }
"""
_KERNEL = """
PORTPROOF_EXPORT portproof_entry(cudaFunction_t* kernel) {{
  return portproof_name(cudaGetFuncBySymbol(kernel, reinterpret_cast<const void*>(&{})));
}}
"""
_HOST = """
PORTPROOF_EXPORT portproof_entry(void** at, portproof::Ending* ending) {{
  if (_setjmp(portproof_abandon)) return portproof_reached;
  portproof::call_on_host(&{}, at, ending);
  return portproof_name(cudaGetLastError());
}}
"""


def program() -> str:
    folders = os.pathsep.join(str(root / "bin") for root in _nvrtc.toolkits())
    if found := shutil.which("nvcc") or shutil.which("nvcc", path=folders):
        return found
    raise CannotCheck(
        "on a GPU, a file with host code or the standard library needs nvcc, which is not on PATH "
        "or in CUDA_HOME. Install the CUDA toolkit"
    )


def library(source: Source, architecture: str, wanted: Wanted | None) -> Path:
    """A library with `portproof_entry` for the function, compiled once."""
    nvcc = program()
    unit = "".join(f"#define {name} {value}\n" for name, value in source.defines)
    unit += "".join(f'#include "{p}"\n' for p in (source.path, _probe.HEADER, _probe.ENTRY_HEADER))
    if wanted:
        # The description is for the host alone.
        unit += f"#ifndef __CUDA_ARCH__\n{_probe.text(wanted)}#endif\n{_START}"
        unit += (_HOST if wanted.on_host else _KERNEL).format(wanted.name)
    command = [nvcc, *_FLAGS, f"-arch={architecture}", *(f"-I{f}" for f in source.folders())]
    # NVIDIA's wheels keep the runtime in lib, and nvcc looks in lib64.
    command.append(f"-L{Path(nvcc).resolve().parent.with_name('lib')}")

    def build(to: Path) -> None:
        (main := to.with_name("entry.cu")).write_text(unit, "utf-8", "surrogateescape")
        code = str(to.with_suffix(".o"))
        if not (done := run([*command, "-c", str(main), "-o", code])).returncode:
            done = _undefined.link([*command, code], to, b"\n".join(source.texts()))
        if done.returncode:
            raise CannotCheck(
                f"{source.path.name} does not compile for {architecture} with {nvcc}:\n"
                f"{(done.stdout + done.stderr).strip()}"
            )

    key: list[bytes | str] = [run([nvcc, "--version"]).stdout, *command, unit, *source.texts()]
    key += [_probe.HEADER.read_bytes(), _probe.ENTRY_HEADER.read_bytes()]
    return cached(".so", [*key, *(os.environ.get(name, "") for name in _VARIABLES)], build)
