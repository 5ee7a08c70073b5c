"""Mechanical changes to CUDA C++.

They go by tokens, and rely on the kernels' layout: a binary operator has a space on each side,
and the brackets of a template and the star of a pointer do not.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from mutation import python_edits
from mutation.edit import Edit

_OPERATORS = {**python_edits.OPERATORS, "%": ["/"], "&&": ["||"], "||": ["&&"]}
_WORDS = {"min": "max", "max": "min", "true": "false", "false": "true"}
_NOT_CODE = re.compile(
    r"//.*|/\*(?s:.*?)\*/|\"[^\"\n]*\"|^\s*#\s*(?:include|pragma).*|^\s*static_assert.*", re.M
)
_OPERATOR = re.compile(r"(?<= )[-+*/%&|^<>=!]+(?=\s)")
_NEGATION = re.compile(r"[!~](?=[\w(])")
_WORD = re.compile(rf"\b(?:{'|'.join(_WORDS)})\b")
_INTEGER = re.compile(r"(?<![\w.])\d+(?=(?:u|ll|ull)?\b(?!\.))", re.I)
#: A barrier, another call whose value is unused, or a way out.
_STATEMENT = re.compile(r"(?:^ +|\) )(\w+\(.*\)|return|break|continue);", re.M)
_DEFINITION = re.compile(r"^(?:template.*\n)?\w.*(?:\n(?!\w).*)*", re.M)
_DEFINED = re.compile(r"^(?!template)(?:struct alignas\(.*\)|\w).*?(\w+) ?[(={]", re.M)


def edits(source: str) -> list[Edit]:
    """Every change, in the order of the source."""
    return sorted(_edits(_code(source)), key=lambda edit: edit.start)


def _edits(code: str) -> Iterator[Edit]:
    for found in _OPERATOR.finditer(code):
        yield from (Edit(*found.span(), text) for text in _OPERATORS.get(found[0], ()))
    for found in _NEGATION.finditer(code):
        yield Edit(*found.span(), "")
    for found in _WORD.finditer(code):
        yield Edit(*found.span(), _WORDS[found[0]])
    for found in _INTEGER.finditer(code):
        yield from (Edit(*found.span(), f"{int(found[0]) + step}") for step in (1, -1))
    for found in _STATEMENT.finditer(code):
        yield Edit(*found.span(1), "(void)0")


def reached(kernel: str, header: str) -> list[range]:
    """The top-level definitions of a header that `kernel` names, directly or through others."""
    definitions = {
        range(*found.span()): set(_DEFINED.findall(found[0]))
        for found in _DEFINITION.finditer(_code(header))
    }
    found: list[range] = []
    text = _code(kernel)
    while new := [
        span
        for span, names in definitions.items()
        if span not in found and names & set(re.findall(r"\w+", text))
    ]:
        found += new
        text += "".join(_code(header)[span.start : span.stop] for span in new)
    return found


def _code(source: str) -> str:
    """The source with spaces in place of all that is not code."""
    return _NOT_CODE.sub(lambda found: re.sub(r".", " ", found[0]), source)
