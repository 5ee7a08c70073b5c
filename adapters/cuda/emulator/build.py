"""Building a kernel file into a library for the CPU, with g++."""

from __future__ import annotations

import functools
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from portproof.adapters.cuda import _elf
from portproof.adapters.cuda._builds import cached
from portproof.adapters.cuda._launch import MAX_SHARED_BYTES
from portproof.adapters.cuda.emulator import source as sources
from portproof.adapters.signals import CannotCheck

DYNAMIC_SHARED = "portproof_dynamic_shared"

_RUNTIME = Path(__file__).with_name("runtime")
# Fortified longjmp refuses to change stacks, and so does a shadow stack.
_COMMON = ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-U_FORTIFY_SOURCE", "-fno-exceptions"]
_COMMON += ["-fcf-protection=none"] if platform.machine() == "x86_64" else []
_KERNEL = [
    *_COMMON,
    # Higher levels move and merge loads, and the hooks would see accesses that the source lacks.
    "-Og",
    "-g1",
    "-w",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-extern-tls-init",
    "-fno-working-directory",
    "-ftrack-macro-expansion=0",
    "-fmax-errors=10",
    # Only the hooks are wanted. runtime.cpp defines them, and no sanitizer's library is linked.
    "-fsanitize=thread,alignment,bounds-strict,integer-divide-by-zero",
    "--param=tsan-instrument-func-entry-exit=0",
]
_EXPORT = """
extern "C" __attribute__((visibility("default"))) void portproof_run_{0}(void** at) {{
  portproof::call({0}, at);
}}
extern "C" __attribute__((visibility("default"))) const char* portproof_signature_{0}() {{
  return portproof::signature({0});
}}
extern "C" __attribute__((visibility("default"))) int portproof_threads_{0}() {{ return {1}; }}
"""
_INSTALL = "Install GCC 11 or newer: `apt install g++` or `dnf install gcc-c++`"
_OLDEST_GCC = 11


@functools.cache
def compiler() -> tuple[str, str]:
    """g++ and its version."""
    if sys.platform != "linux":
        raise CannotCheck("the CUDA emulator needs Linux. A container or WSL will do")
    name = os.environ.get("PORTPROOF_CXX") or "g++"
    if not (path := shutil.which(name)):
        raise CannotCheck(f"the CUDA emulator needs {name}, which is not on PATH. {_INSTALL}")
    version = _run([path, "-dumpfullversion"]).stdout.strip()
    major = version.partition(".")[0]
    if not major.isdigit() or int(major) < _OLDEST_GCC:
        raise CannotCheck(
            f"the CUDA emulator cannot use {path} ({version or 'not GCC'}). {_INSTALL}, and "
            "name it in PORTPROOF_CXX if it is not the default"
        )
    return path, version


def build(source: Path) -> tuple[Path, dict[str, sources.Kernel]]:
    """The library, and the kernels in it."""
    headers = ["-isystem", str(sources.HEADERS), "-include", "cuda_runtime.h", f"-I{source.parent}"]
    text = _gxx(source, *_KERNEL, *headers, "-E", "-x", "c++", source)
    if feature := sources.lacking_in_source(text):
        raise _lacks(source, feature)
    kernels = sources.kernels(text)
    text = sources.for_gxx(text) + '# 1 "<kernel entries>"\n'
    for name, kernel in kernels.items():
        text += "".join(f"namespace {namespace} {{" for namespace in kernel.namespaces)
        text += _EXPORT.format(name, kernel.most_threads) + "}" * len(kernel.namespaces)
    runtime = _runtime()

    def make(library: Path) -> None:
        unit, code, shared = (library.with_suffix(suffix) for suffix in (".ii", ".o", ".s"))
        unit.write_text(text, "utf-8", "surrogateescape")
        _gxx(source, *_KERNEL, "-c", unit, "-o", code)
        symbols = _elf.symbols(code.read_bytes())
        shared.write_text(
            _dynamic_shared([s.name for s in symbols if s.thread_local and not s.defined])
        )
        linking = "-Wl,--no-undefined,--wrap=__assert_fail,-z,noexecstack"
        _gxx(source, "-shared", linking, code, shared, runtime, "-o", library)

    return cached(".so", [text, runtime.name, *_KERNEL, Path(__file__).read_bytes()], make), kernels


def source_line(library: Path, offset: int) -> str | None:
    """The line of the kernel that an address belongs to, where binutils can tell."""
    if not offset or not (tool := shutil.which("addr2line")):
        return None
    lines = _run([tool, "-i", "-e", str(library), hex(offset)]).stdout.splitlines()
    own = [line for line in lines if not line.startswith((str(sources.HEADERS), "?"))]
    return ", from ".join(Path(line.partition(" (discr")[0]).name for line in own) or None


def _runtime() -> Path:
    main = _RUNTIME / "runtime.cpp"
    flags = [*_COMMON, "-O2"]
    key: list[bytes | str] = [*compiler(), platform.machine(), *flags]
    key += [path.read_bytes() for path in sorted(_RUNTIME.iterdir())]
    return cached(".o", key, lambda to: _gxx(main, *flags, "-c", main, "-o", to))


def _dynamic_shared(names: list[str]) -> str:
    """Assembly that puts every `extern __shared__` array at one place."""
    labels = "".join(
        f".globl {n}\n.type {n}, %tls_object\n{n}:\n" for n in (DYNAMIC_SHARED, *names)
    )
    return (
        f'.section .tbss,"awT",%nobits\n.zero 256\n.balign 256\n{labels}.zero {MAX_SHARED_BYTES}\n'
    )


def _gxx(source: Path, *arguments: str | Path) -> str:
    done = _run([compiler()[0], *map(str, arguments)])
    if done.returncode == 0:
        return done.stdout
    errors = done.stderr.strip()
    if feature := sources.lacking_in_errors(errors):
        raise _lacks(source, feature, f"\n{errors}")
    raise CannotCheck(f"{source.name} does not compile for the emulator:\n{errors}")


def _lacks(source: Path, feature: str, errors: str = "") -> CannotCheck:
    return CannotCheck(
        f"{source.name} uses what the emulator lacks: {feature}. Check it on a GPU, or give it "
        f"another path under `#ifdef PORTPROOF_EMULATED`{errors}"
    )


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, "LC_ALL": "C"},
    )
