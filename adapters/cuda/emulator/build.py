"""Building a kernel file into a library for the CPU, with g++."""

from __future__ import annotations

import functools
import os
import platform
import shutil
import sys
from pathlib import Path

from portproof.adapters.cuda import _elf, _probe
from portproof.adapters.cuda._builds import cached, run
from portproof.adapters.cuda._launch import MAX_SHARED_BYTES
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.cuda.emulator import source as sources
from portproof.adapters.signals import CannotCheck

DYNAMIC_SHARED = "portproof_dynamic_shared"

_RUNTIME = Path(__file__).with_name("runtime")
# Fortified longjmp refuses to change stacks, and so does a shadow stack.
_COMMON = ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-U_FORTIFY_SOURCE"]
_COMMON += ["-fcf-protection=none"] if platform.machine() == "x86_64" else []
_KERNEL = [
    *_COMMON,
    # Higher levels move and merge loads, and the hooks would see accesses that the source lacks.
    "-Og",
    "-gdwarf-4",  # With version 5, addr2line takes the first header for the main file.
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
_EXPORTED = 'extern "C" __attribute__((visibility("default"))) const'
_ENTRY = """
extern "C" __attribute__((visibility("default"))) void portproof_run_{tag}(void** at) {{
  {call};
}}
"""
_ON_DEVICE = "portproof::call(&{}, at)"
#: library.py passes a host function's arguments, and then where to say how it ended.
_ON_HOST = "portproof::call_on_host(&{}, (void**)at[0], (portproof::Ending*)at[1])"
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
    version = run([path, "-dumpfullversion"]).stdout.strip()
    major = version.partition(".")[0]
    if not major.isdigit() or int(major) < _OLDEST_GCC:
        raise CannotCheck(
            f"the CUDA emulator cannot use {path} ({version or 'not GCC'}). {_INSTALL}, and "
            "name it in PORTPROOF_CXX if it is not the default"
        )
    return path, version


def build(source: Source, wanted: Wanted | None) -> tuple[Path, list[sources.Function]]:
    """The library, and the functions of the file.

    It has an entry and a description for the function that is wanted, with an empty tag. Or else it
    has them for each `extern "C"` kernel, with its name for a tag.
    """
    flags = ["-isystem", str(sources.HEADERS), *(f"-I{folder}" for folder in source.folders())]
    flags += [f"-D{name}={value}" for name, value in source.defines]
    for header in ("cuda_runtime.h", _probe.HEADER, _probe.ENTRY_HEADER, source.path):
        flags += ["-include", str(header)]
    # The name that is wanted may use the file's macros.
    ending = '#line 1 "<entry>"\n' + (_entry(wanted, "") if wanted else "")
    read = sources.Unit(_gxx(source, *_KERNEL, *flags, "-E", "-x", "c++", "-", given=ending))
    if feature := read.lacking():
        raise _lacks(source, feature)
    text = read.for_gxx()
    for kernel in read.functions:
        if kernel.is_kernel and kernel.unmangled and not wanted:
            text += "".join(f"namespace {namespace} {{" for namespace in kernel.namespaces)
            text += _entry(Wanted(kernel.name), kernel.name).replace("PORTPROOF_DATA", _EXPORTED)
            text += "}" * len(kernel.namespaces)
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

    key: list[bytes | str] = [text, runtime.name, *_KERNEL, Path(__file__).read_bytes()]
    return cached(".so", key, make), read.functions


def source_line(library: Path, offset: int) -> str | None:
    """The line of the kernel that an address belongs to, where binutils can tell."""
    if not offset or not (tool := shutil.which("addr2line")):
        return None
    lines = run([tool, "-i", "-e", str(library), hex(offset)]).stdout.splitlines()
    ours = str(sources.HEADERS), str(_probe.ENTRY_HEADER), "?"
    own = [line for line in lines if not line.startswith(ours)]
    return ", from ".join(Path(line.partition(" (discr")[0]).name for line in own) or None


def _entry(wanted: Wanted, tag: str) -> str:
    call = (_ON_HOST if wanted.on_host else _ON_DEVICE).format(wanted.name)
    return _probe.text(wanted, tag) + _ENTRY.format(tag=tag, call=call)


def _runtime() -> Path:
    main = _RUNTIME / "runtime.cpp"
    flags = [*_COMMON, "-O2", "-fno-exceptions"]
    key: list[bytes | str] = [*compiler(), platform.machine(), *flags]
    key += [path.read_bytes() for path in sorted(_RUNTIME.iterdir())]
    return cached(".o", key, lambda to: _gxx(Source(main), *flags, "-c", main, "-o", to))


def _dynamic_shared(names: list[str]) -> str:
    """Assembly that puts every `extern __shared__` array at one place."""
    labels = "".join(
        f".globl {n}\n.type {n}, %tls_object\n{n}:\n" for n in (DYNAMIC_SHARED, *names)
    )
    return (
        f'.section .tbss,"awT",%nobits\n.zero 256\n.balign 256\n{labels}.zero {MAX_SHARED_BYTES}\n'
    )


def _gxx(source: Source, *arguments: str | Path, given: str = "") -> str:
    done = run([compiler()[0], *map(str, arguments)], given)
    if done.returncode == 0:
        return done.stdout
    errors = done.stderr.strip()
    if feature := sources.lacking_in_errors(errors):
        raise _lacks(source, feature, f"\n{errors}")
    raise CannotCheck(f"{source.path.name} does not compile for the emulator:\n{errors}")


def _lacks(source: Source, feature: str, errors: str = "") -> CannotCheck:
    return CannotCheck(
        f"{source.path.name} uses what the emulator lacks: {feature}. Check it on a GPU, or give "
        f"it another path under `#ifdef PORTPROOF_EMULATED`{errors}"
    )
