"""Reading a preprocessed kernel file: its kernels, and the features that the emulator lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HEADERS = Path(__file__).resolve().with_name("include")

_MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)$', re.MULTILINE)
_LITERAL = re.compile(r"""["](?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'""")
#: cuda_runtime.h turns __global__ and __launch_bounds__ into these.
_GLOBAL = "__attribute__((noipa))"
_BOUNDS = re.compile(r"__attribute__\(\(portproof_threads(\(.*?\)), portproof_end\)\)", re.DOTALL)
_HEAD = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_SHARED_ALIGNAS = re.compile(r"(aligned\(256\)\)\) *)alignas *\((?:[^()\n]|\([^()\n]*\))*\)")
_LACKING = {
    "inline PTX": r"\b(?:asm|__asm__|__asm)\b",
    "launches with <<< >>>": r"<<<",
    "cooperative groups": r"\bcooperative_groups\b",
    "tensor cores": r"\bnvcuda\b",
    "CUB, Thrust and libcu++": r"\b(?:cub|thrust|cuda)\s*::",
    "textures and surfaces": r"\b(?:cuda(?:Texture|Surface)Object_t|(?:tex|surf)[123]D\w*)\b",
    "thread block clusters": r"\b__cluster_dims__\b",
    "managed memory": r"\b__managed__\b",
    "allocation in a kernel": r"\b(?:malloc|new)\b",
}
_UNDECLARED = re.compile(
    r"error: (?:there are no arguments to )?'(\w+)' "
    r"(?:was not declared|does not name a type|has not been declared|that depend on)"
)
_CUDA_NAME = re.compile(
    r"__\w+|atomic[A-Z]\w+|cuda[A-Z]\w+|CUDART_\w+|clock64|h2?(?:exp|log|sin|cos|r?sqrt|rcp)\d*"
    r"|(?:rsqrt|rcbrt|[a-z]+pi|normcdf\w*|erfc?inv|erfcx|r?norm\dd|rhypot)f?|u?llm(?:in|ax)|um(?:in|ax)"
)
_NO_HEADER = re.compile(r"fatal error: (\S+): No such file")
_CUDA_HEADER = re.compile(
    r"(?:cu|nv|sm_|device_|vector_|math_constants|mma|cooperative_groups|thrust/)[\w/.]*"
)


class Kernel(NamedTuple):
    parameters: list[str]
    #: The C++ expression in its __launch_bounds__.
    most_threads: str
    namespaces: list[str]


def kernels(preprocessed: str) -> dict[str, Kernel]:
    """Each kernel that is no template."""
    text = _LITERAL.sub("", "\n".join(line for _, line in _own_lines(preprocessed)))
    found: dict[str, Kernel] = {}
    scopes: list[list[str]] = []
    for statement, ending in re.findall(r"([^;{}]*)([;{}])", text):
        before, _, after = _BOUNDS.sub(" ", statement).partition(_GLOBAL)
        head = _HEAD.search(after)
        if head and ending == "{" and not re.search(r"\btemplate\b", before):
            names = [(re.findall(r"\w+", part) or [""])[-1] for part in head[2].split(",")]
            bounds = _BOUNDS.search(statement)
            namespaces = [name for scope in scopes for name in scope]
            found[head[1]] = Kernel(names, bounds[1] if bounds else "1024", namespaces)
        if ending == "{":
            scopes.append(re.findall(r"\bnamespace\s+([\w:]+)", statement))
        elif ending == "}":
            del scopes[-1:]
    return found


def for_gxx(preprocessed: str) -> str:
    """Without the `alignas` after `__shared__`, which g++ takes only before it. Shared variables
    are aligned more strictly here in any case."""
    return _SHARED_ALIGNAS.sub(r"\1", preprocessed)


def lacking_in_source(preprocessed: str) -> str | None:
    """The first feature that g++ would miscompile or misreport, and where it is used."""
    for where, line in _own_lines(preprocessed):
        for feature, pattern in _LACKING.items():
            if found := re.search(pattern, _LITERAL.sub("", line)):
                return f"{feature} ({found[0]} at {where})"
    return None


def lacking_in_errors(errors: str) -> str | None:
    """The CUDA headers and built-ins among what g++ did not find."""
    names = [name for name in _UNDECLARED.findall(errors) if _CUDA_NAME.fullmatch(name)]
    names += [f"<{name}>" for name in _NO_HEADER.findall(errors) if _CUDA_HEADER.fullmatch(name)]
    return ", ".join(dict.fromkeys(names)) or None


def _own_lines(preprocessed: str) -> Iterator[tuple[str, str]]:
    """The place and text of each line that is not from the system's or the emulator's headers."""
    parts = _MARKER.split(preprocessed)[1:]
    for first, file, flags, text in zip(*(parts[i::4] for i in range(4)), strict=True):
        if "3" not in flags:
            for number, line in enumerate(text.split("\n")[1:], int(first)):
                if line.strip() and not line.startswith("#"):
                    yield f"{file.rpartition('/')[2]}:{number}", line
