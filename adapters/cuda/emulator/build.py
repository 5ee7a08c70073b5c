"""Building a kernel file into a library for the CPU, with g++."""

from __future__ import annotations

import functools
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from portproof.adapters.cuda import _elf, _probe, _undefined
from portproof.adapters.cuda._builds import cached, run
from portproof.adapters.cuda._launch import MAX_SHARED_BYTES
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.cuda.emulator import lacking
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
    "-fno-threadsafe-statics",  # A finding may end a call in the middle of an initialiser.
    "-ffunction-sections",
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
    preprocessed, absent = _preprocess(source, flags, ending)
    read = sources.Unit(preprocessed)
    text = read.for_gxx()
    for kernel in read.functions:
        if kernel.is_kernel and kernel.unmangled and not wanted:
            text += "".join(f"namespace {namespace} {{" for namespace in kernel.namespaces)
            text += _entry(Wanted(kernel.name), kernel.name).replace("PORTPROOF_DATA", _EXPORTED)
            text += "}" * len(kernel.namespaces)
    runtime = _runtime()

    def make(library: Path) -> None:
        _link(source, _compile(source, text, absent, library.with_suffix(".o")), runtime, library)

    key: list[bytes | str] = [text, runtime.name]
    key += [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return cached(".so", [*key, Path(_undefined.__file__).read_bytes()], make), read.functions


def lacks(file: str, feature: str, more: str = "") -> CannotCheck:
    return CannotCheck(
        f"{file} uses what the emulator lacks: {feature}. Check it on a GPU, or give it another "
        f"path under `#ifdef PORTPROOF_EMULATED`{more}"
    )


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
    flags = [*_COMMON, "-O2", "-fno-exceptions", "-fno-strict-aliasing"]
    key: list[bytes | str] = [*compiler(), platform.machine(), *flags]
    key += [path.read_bytes() for path in sorted(_RUNTIME.iterdir())]
    return cached(".o", key, lambda to: _require(main, _gxx(*flags, "-c", main, "-o", to)))


def _dynamic_shared(names: list[str]) -> str:
    """Assembly that puts every `extern __shared__` array at one place."""
    labels = "".join(
        f".globl {n}\n.type {n}, %tls_object\n{n}:\n" for n in (DYNAMIC_SHARED, *names)
    )
    return (
        f'.section .tbss,"awT",%nobits\n.zero 256\n.balign 256\n{labels}.zero {MAX_SHARED_BYTES}\n'
    )


def _preprocess(source: Source, flags: list[str], ending: str) -> tuple[str, list[str]]:
    """The text, and the headers of CUDA's for which an empty one had to stand in."""
    absent: list[str] = []
    with tempfile.TemporaryDirectory() as empty:
        while True:
            done = _gxx(*_KERNEL, *flags, "-idirafter", empty, "-E", "-x", "c++", "-", given=ending)
            if not (header := lacking.header(done.stderr)) or header in absent:
                _require(source.path, done, absent)
                return done.stdout.replace(empty, "<absent>"), absent
            absent.append(header)
            Path(empty, header).parent.mkdir(parents=True, exist_ok=True)
            Path(empty, header).touch()


def _compile(source: Source, text: str, absent: list[str], code: Path) -> Path:
    def attempt(text: str, *flags: str | Path) -> subprocess.CompletedProcess[str]:
        (unit := code.with_suffix(".ii")).write_text(text, "utf-8", "surrogateescape")
        return _gxx(*_KERNEL, *flags, unit)

    flags = "-fmax-errors=10", "-c", "-o", code
    if (done := attempt(text, *flags)).returncode and lacking.in_errors(done.stderr):
        text = lacking.set_aside(text, lambda text: attempt(text, *lacking.FLAGS).stderr)
        done = attempt(text, *flags)
    _require(source.path, done, absent)
    return code


def _link(source: Source, code: Path, runtime: Path, library: Path) -> None:
    symbols, shared = _elf.symbols(code.read_bytes()), library.with_suffix(".s")
    names = [symbol.name for symbol in symbols if symbol.thread_local and not symbol.defined]
    shared.write_text(_dynamic_shared(names))
    # The runtime runs the file's initialisers itself, since they too may reach what is lacking.
    renaming = "--rename-section=.init_array=portproof_initialisers"
    _require(source.path, run(["objcopy", renaming, str(code)]))
    wrapped = "--wrap=__assert_fail,--wrap=__cxa_atexit"
    flags = "-shared", "-fPIC", f"-Wl,--no-undefined,--gc-sections,{wrapped},-z,noexecstack"
    command = [compiler()[0], *flags, *map(str, (code, shared, runtime))]
    _require(source.path, _undefined.link(command, library, code.with_suffix(".ii").read_bytes()))


def _gxx(*arguments: str | Path, given: str = "") -> subprocess.CompletedProcess[str]:
    return run([compiler()[0], *map(str, arguments)], given)


def _require(
    file: Path, done: subprocess.CompletedProcess[str], absent: Sequence[str] = ()
) -> None:
    if done.returncode == 0:
        return
    errors = f"\n{done.stderr.strip()}"
    if absent:
        errors += f"\nThe emulator took these headers to be empty: {', '.join(absent)}"
    if feature := lacking.in_errors(done.stderr):
        raise lacks(file.name, feature, errors)
    raise CannotCheck(f"{file.name} does not compile for the emulator:{errors}")
