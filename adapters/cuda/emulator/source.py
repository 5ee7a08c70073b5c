"""Reading a preprocessed kernel file: its functions, what g++ needs changed, and what it lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HEADERS = Path(__file__).resolve().with_name("include")

_MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)$', re.MULTILINE)
_LITERAL = re.compile(r"""["](?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|^#.*""", re.MULTILINE)
#: cuda_runtime.h turns __global__, __device__ and __launch_bounds__ into these.
_GLOBAL, _DEVICE = "__attribute__((noipa))", "portproof_device_code"
_BOUNDS = re.compile(r"__attribute__\(\(portproof_threads(\(.*?\)), portproof_end\)\)", re.DOTALL)
_ATTRIBUTE = re.compile(r"__attribute__ *\(\((?:[^()]|\([^()]*\))*\)\)")
_HEAD = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_SHARED_ALIGNAS = re.compile(r"(aligned\(256\)\)\) *)alignas *\((?:[^()\n]|\([^()\n]*\))*\)")
_LAUNCH = re.compile(r"(?<!operator)(<<<)[^;]*?(>>>)(?=\s*\()")
_LACKING = {
    "inline PTX": r"\b(?:asm|__asm__|__asm)\b",
    "tensor cores": r"\bnvcuda\b",
    "Thrust": r"\bthrust\s*::",
    "textures and surfaces": r"\b(?:cuda(?:Texture|Surface)Object_t|(?:tex|surf)[123]D\w*)\b",
    "thread block clusters": r"\b__cluster_dims__\b",
    "managed memory": r"\b__managed__\b",
}
_LACKING_ON_THE_DEVICE = {
    "launches from a kernel": r"<<<",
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
_LIBRARY = r"(?P<scope>(?:cub|cuda|cooperative_groups|cg)(?:::\w+)*)"
_NO_MEMBER = [
    re.compile(rf"error: '(?P<name>\w+)' (?:is not a member of|in namespace) '{_LIBRARY}'"),
    re.compile(rf"error: '{_LIBRARY}::(?P<name>\w+)' has not been declared"),
    re.compile(rf"error: .*\b(?:class|struct) {_LIBRARY}.* has no member named '(?P<name>\w+)'"),
    re.compile(rf"error: no matching function for call to '{_LIBRARY}<.*?>::(?P<name>\w+)\("),
]
_REFUSED = re.compile(r"static assertion failed: the emulator lacks (.*)")
_NO_HEADER = re.compile(r"fatal error: (\S+): No such file")
_CUDA_HEADER = re.compile(
    r"(?:cu(?:da|b/|blas|dnn|fft|rand|te/|tlass|[A-Z])|nv|sm_|device_|vector_|math_constants|mma"
    r"|cooperative_groups|thrust/)[\w/.]*"
)
_OPENING = {")": "(", "]": "[", ">": "<"}


class Function(NamedTuple):
    name: str
    parameters: list[str]
    is_kernel: bool
    #: Whether it is declared `extern "C"`, and if so inside which namespaces.
    unmangled: bool
    namespaces: list[str]


class Unit:
    """A file after the preprocessor."""

    def __init__(self, preprocessed: str) -> None:
        self._text = preprocessed
        #: As long as the text, but blank in literals and in the system's and emulator's headers.
        self._code = "".join(_own_code(preprocessed))
        self.functions: list[Function] = []
        self._device_code: list[tuple[int, int]] = []
        self._edits: list[tuple[int, int, str]] = []
        self._read()

    def for_gxx(self) -> str:
        """With launches and launch bounds in plain C++, and each line where it was."""
        edits, pieces, at = list(self._edits), [], 0
        for launch in _LAUNCH.finditer(self._code):
            start = _callee(self._code, launch.start())
            name = " ".join(self._code[start : launch.start()].split()).replace('"', "")
            unwatched = '__attribute__((no_sanitize("thread")))'
            opening = f'::portproof::Launcher{{"{name}", [&](auto&... portproof_x) {unwatched} {{ '
            edits += [(start, start, opening), (*launch.span(1), "(portproof_x...); }}.on(")]
            edits += [(*launch.span(2), ")")]
        for start, end, text in sorted(edits, key=lambda edit: edit[0]):
            pieces += [self._text[at:start], text]
            at = end
        text = "".join([*pieces, self._text[at:]]).replace(_DEVICE, "")
        # g++ takes `alignas` only before `__shared__`, which aligns more strictly in any case.
        return _SHARED_ALIGNAS.sub(r"\1", text)

    def lacking(self) -> str | None:
        """The first feature that g++ would miscompile or misreport, and where it is used."""
        searches = [(_LACKING, [(0, len(self._code))]), (_LACKING_ON_THE_DEVICE, self._device_code)]
        for features, spans in searches:
            for feature, pattern in features.items():
                for span in spans:
                    if found := re.compile(pattern).search(self._code, *span):
                        return f"{feature} ({found[0]} at {self._where(found.start())})"
        return None

    def _read(self) -> None:
        scopes: list[tuple[str, int]] = []
        for found in re.finditer(r"([^;{}]*)([;{}]|\Z)", self._code):
            statement, ending = found.groups()
            if ending == "{":
                statement = statement.strip()
                self._read_head(statement, [opening for opening, _ in scopes], found.end())
                scopes.append((statement, found.end()))
            elif ending == "}" and scopes:
                opening, start = scopes.pop()
                if _GLOBAL in opening or _DEVICE in opening:
                    self._device_code.append((start, found.end()))

    def _read_head(self, statement: str, scopes: list[str], body: int) -> None:
        if bounds := _BOUNDS.search(statement):
            self._edits.append((body, body, f"::portproof::bounds{' '.join(bounds[1].split())};"))
        if head := _HEAD.search(_ATTRIBUTE.sub(" ", _BOUNDS.sub(" ", statement))):
            parts = (part.partition("=")[0] for part in head[2].split(","))
            self.functions.append(
                Function(
                    head[1],
                    [(re.findall(r"\w+", part) or [""])[-1] for part in parts],
                    _GLOBAL in statement,
                    any(re.search(r'\bextern\s*" "', text) for text in (*scopes, statement)),
                    [name for s in scopes for name in re.findall(r"\bnamespace\s+([\w:]+)", s)],
                )
            )

    def _where(self, at: int) -> str:
        *_, marker = _MARKER.finditer(self._text, 0, at)
        line = int(marker[1]) + self._text.count("\n", marker.end(), at) - 1
        return f"{marker[2].rpartition('/')[2]}:{line}"


def lacking_in_errors(errors: str) -> str | None:
    """The CUDA headers, built-ins and parts of libraries among what g++ did not find."""
    names = [name for name in _UNDECLARED.findall(errors) if _CUDA_NAME.fullmatch(name)]
    names += [f"<{name}>" for name in _NO_HEADER.findall(errors) if _CUDA_HEADER.fullmatch(name)]
    names += [f"{m['scope']}::{m['name']}" for form in _NO_MEMBER for m in form.finditer(errors)]
    return ", ".join(dict.fromkeys([*names, *_REFUSED.findall(errors)])) or None


def _own_code(preprocessed: str) -> Iterator[str]:
    at, own = 0, False
    for marker in (*_MARKER.finditer(preprocessed), None):
        text = preprocessed[at : marker.start() if marker else None]
        yield _LITERAL.sub(_blanked, text) if own else " " * len(text)
        if marker:
            yield " " * len(marker[0])
            at, own = marker.end(), "3" not in marker[3]


def _blanked(literal: re.Match[str]) -> str:
    text = literal[0]
    return f'"{" " * (len(text) - 2)}"' if text.startswith('"') else " " * len(text)


def _callee(code: str, end: int) -> int:
    """Where the expression before a `<<<` begins: `walk`, `a::walk<int, N>` or `(*chosen)`."""
    start = end
    while True:
        at = _before_space(code, start)
        if code[at - 1] in _OPENING:
            closing, depth = code[at - 1], 0
            while at > 0:
                at -= 1
                depth += (code[at] == closing) - (code[at] == _OPENING[closing])
                if not depth:
                    break
            if closing == ")":
                return at
            start = at
            continue
        while code[at - 1].isalnum() or code[at - 1] == "_":
            at -= 1
        joint = _before_space(code, at)
        link = next((link for link in ("::", "->", ".") if code.endswith(link, 0, joint)), None)
        if link is None:
            return at
        start = joint - len(link)
        # A `::` with nothing before it is the global namespace.
        if link == "::" and not (code[start - 1].isalnum() or code[start - 1] in "_>"):
            return start


def _before_space(code: str, at: int) -> int:
    while at > 0 and code[at - 1].isspace():
        at -= 1
    return at
