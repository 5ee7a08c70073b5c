"""Linking a file that declares functions of other files. Only a call of one is then an error."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

from portproof.adapters.cuda._builds import run
from portproof.adapters.signals import CannotCheck

_UNDEFINED = re.compile(r"undefined reference to [`'](\w+)'")
_HEAD = 'extern "C" [[noreturn]] void portproof_undefined(const char* name, void* caller);\n'
_STUB = """
void stub_{number}() __asm__("{label}");
void stub_{number}() {{ portproof_undefined("{name}", __builtin_return_address(0)); }}
"""
#: A class's table of virtual functions, or its type's description, whose first word points to such
#: a table. Whatever is called through either is the stub.
_TABLE = """
extern void* const table_{number}[] __asm__("{symbol}");
void* const table_{number}[] = {{(void*)(table_{number} + 2), {entries}}};
"""
_VIRTUAL_FUNCTIONS = 256


def link(command: list[str], library: Path, text: bytes) -> subprocess.CompletedProcess[str]:
    """Run a command that links, with a stub for each function that it finds undefined.

    A stub calls `portproof_undefined`. `text` is the source, which tells a C function from a
    variable. An undefined variable stays the linker's error.
    """
    command = [*command, "-o", str(library)]
    done = run([*command, "-Xlinker", "--no-demangle"])
    if not (symbols := sorted(set(_UNDEFINED.findall(done.stderr)))):
        return done
    unit = _HEAD
    names = run(["c++filt", *symbols]).stdout.replace('"', "'").splitlines()
    for number, (symbol, name) in enumerate(zip(symbols, names, strict=True)):
        if symbol.startswith(("_ZTV", "_ZTI")):
            entries = f"(void*)stub_{number}, " * _VIRTUAL_FUNCTIONS
            unit += _STUB.format(number=number, label=f"portproof{symbol}", name=name)
            unit += _TABLE.format(number=number, symbol=symbol, entries=entries)
        elif "(" in name or (name == symbol and not _is_variable(symbol, text)):
            unit += _STUB.format(number=number, label=symbol, name=name)
    (stubs := library.with_name("undefined.cpp")).write_text(unit, "utf-8")
    return run([*command, str(stubs)])


def _is_variable(name: str, text: bytes) -> bool:
    return bool(re.search(rb"\bextern\b[^;{}]*\b%b\s*[;,)\[]" % name.encode(), text))


def reached(file: str, function: str) -> CannotCheck:
    return CannotCheck(
        f"{file} calls {function}, which it declares and does not define. Check a file that "
        "includes both this one and the definition"
    )
