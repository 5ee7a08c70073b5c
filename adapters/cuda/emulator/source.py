"""Reading a preprocessed kernel file: its functions, and what g++ needs changed."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from portproof.adapters.cuda.emulator import ptx
from portproof.adapters.cuda.emulator.blocks import Blocks, Edit, edited, own_code, refusal

HEADERS = Path(__file__).resolve().with_name("include")

#: cuda_runtime.h turns __global__, __device__, __cluster_dims__ and __launch_bounds__ into these.
_GLOBAL, _DEVICE = "__attribute__((noipa))", "portproof_device_code"
_CLUSTER = "__attribute__((portproof_cluster))"
_BOUNDS = re.compile(r"__attribute__\(\(portproof_threads(\(.*?\)), portproof_end\)\)", re.DOTALL)
_ATTRIBUTE = re.compile(r"__attribute__ *\(\((?:[^()]|\([^()]*\))*\)\)")
_HEAD = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_SHARED_ALIGNAS = re.compile(r"(aligned\(256\)\)\) *)alignas *\((?:[^()\n]|\([^()\n]*\))*\)")
_LAUNCH = re.compile(r"(?<!operator)(<<<)[^;]*?(>>>)(?=\s*\()")
#: g++ would compile these, with another meaning.
_LACKING_ON_THE_DEVICE = {
    "launches from a kernel": re.compile(r"(?<!operator)<<<"),
    "allocation in a kernel": re.compile(r"\bmalloc\b|\bnew\b(?!\s*\()"),
}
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
        self._code = own_code(preprocessed)
        self.functions: list[Function] = []
        self._device_code: list[tuple[int, int]] = []
        self._edits: list[Edit] = []
        self._read()

    def for_gxx(self) -> str:
        """With launches, launch bounds and PTX in plain C++, and each line where it was."""
        blocks = Blocks(self._code)
        edits = [*self._edits, *ptx.edits(self._text, blocks)]
        for feature, pattern in _LACKING_ON_THE_DEVICE.items():
            for span in self._device_code:
                for found in pattern.finditer(self._code, *span):
                    edits += blocks.cut(found.start(), feature)
        for launch in _LAUNCH.finditer(self._code):
            start = _callee(self._code, launch.start())
            name = " ".join(self._code[start : launch.start()].split()).replace('"', "")
            unwatched = '__attribute__((no_sanitize("thread")))'
            opening = f'::portproof::Launcher{{"{name}", [&](auto&... portproof_x) {unwatched} {{ '
            edits += [(start, start, opening), (*launch.span(1), "(portproof_x...); }}.on(")]
            edits += [(*launch.span(2), ")")]
        text = edited(self._text, edits).replace(_DEVICE, "")
        # g++ takes `alignas` only before `__shared__`, which aligns more strictly in any case.
        return _SHARED_ALIGNAS.sub(r"\1", text)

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
        if _CLUSTER in statement:
            self._edits.append((body - 1, body, "{" + refusal("thread block clusters")))
        elif bounds := _BOUNDS.search(statement):
            limits = " ".join(bounds[1].split())
            self._edits.append((body - 1, body, f"{{::portproof::bounds{limits};"))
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
