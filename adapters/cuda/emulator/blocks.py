"""The blocks and statements of a preprocessed file, and edits that keep each line where it was."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

#: The preprocessor's note of a line's number and file. The flag 3 marks a system header.
MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)$', re.MULTILINE)
#: A span of the text, and what takes its place.
Edit = tuple[int, int, str]

_LITERAL = re.compile(
    r"""\bR"(\w*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\\w+|\\.)'|^#.*""", re.MULTILINE
)
_LINES = re.compile(r"^# \d.*|\n", re.MULTILINE)
#: What stands before the brace of a function, a lambda or a branch, unlike a class or a list.
_BEFORE_A_BODY = re.compile(
    r"(?:\)(?:\s|&|\b(?:const|noexcept|override|final|mutable)\b)*(?:->[^;{}()]*)?"
    r"|\b(?:else|do|try)|\})\s*\Z"
)
_TOKEN = re.compile(r"\w+|::|\S")
_CONDITIONS = ("if", "for", "while", "switch", "catch")
_LABELS = ("case", "default")


def own_code(preprocessed: str) -> str:
    """As long as the text, but blank in literals and in the system's and emulator's headers."""
    pieces, at, own = [], 0, False
    for marker in (*MARKER.finditer(preprocessed), None):
        text = preprocessed[at : marker.start() if marker else None]
        pieces.append(_LITERAL.sub(_blanked, text) if own else " " * len(text))
        if marker:
            pieces.append(" " * len(marker[0]))
            at, own = marker.end(), "3" not in marker[3]
    return "".join(pieces)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """An edit that begins within another is dropped. Line breaks and markers all stay."""
    pieces, at = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= at:
            pieces += [text[at:start], new, *_LINES.findall(text, start, end)]
            at = end
    return "".join([*pieces, text[at:]])


def refusal(feature: str) -> str:
    """A statement that ends the call with an error."""
    name = re.sub(r'["\\\s]+', " ", feature)
    return f'::portproof_lacks("{name}");'


class Blocks:
    """Of text from `own_code`."""

    def __init__(self, code: str) -> None:
        self.code = code
        #: For each opening bracket, where it is closed.
        self.closing: dict[int, int] = {}
        #: The opening braces that have statements inside.
        self._bodies: set[int] = set()
        opened: list[int] = []
        for bracket in re.finditer(r"[][(){}]", code):
            at = bracket.start()
            if bracket[0] in "([{":
                before = code[max(0, at - 400) : at].rstrip() if bracket[0] == "{" else ""
                is_nested = before.endswith((";", "{", ":")) and {*opened[-1:]} & self._bodies
                if is_nested or _BEFORE_A_BODY.search(before):
                    self._bodies.add(at)
                opened.append(at)
            elif opened:
                self.closing[opened.pop()] = at

    def around(self, at: int) -> int | None:
        """The innermost block of statements that holds this place."""
        return max((b for b in self._bodies if b < at < self.closing.get(b, 0)), default=None)

    def cut(self, at: int, feature: str) -> list[Edit]:
        """Put a refusal in place of the statement here, and of those that only it leads to.

        Outside a function there is no statement, and so no edit.
        """
        if (block := self.around(at)) is None:
            return []
        start, end = self._dead_from(block, at)
        # The refusal keeps the feature's line, and the rest of the span is dropped.
        return [(start, at, ""), (at, end, refusal(feature))]

    def _dead_from(self, block: int, at: int) -> tuple[int, int]:
        # `whole` begins a statement of the block, and `part` a branch of that, or the same.
        whole = part = block + 1
        tokens = list(self._tokens(block))
        first = ""  # The first token from `part` on.
        for index, (token, _, end) in enumerate(tokens):
            if end > at:
                break
            first = first or token
            following = tokens[index + 1][0] if index + 1 < len(tokens) else ""
            if token == ";" or token == first == "{" or (token == ":" and first in _LABELS):
                part, first = end, ""
                is_continued = token != ":" and following in ("else", "while", "catch")
                whole = whole if is_continued else end
            elif token in ("else", "do", "try") or (token == "(" and first in _CONDITIONS):
                part, first = end, ""
        else:
            return whole, self.closing[block]
        rest = tokens[index:]
        if part != whole and (first or rest[0][0]) not in (*_CONDITIONS, *_LABELS, "{"):
            return part, next((end for token, _, end in rest if token == ";"), self.closing[block])
        labels = (start for token, start, _ in rest if token in _LABELS)
        return whole, next(labels, self.closing[block])

    def _tokens(self, block: int) -> Iterator[tuple[str, int, int]]:
        """Those directly in a block, with their spans. A pair of brackets is one token."""
        at = block + 1
        while token := _TOKEN.search(self.code, at, self.closing[block]):
            at = self.closing.get(token.start(), token.end() - 1) + 1
            yield token[0], token.start(), at


def _blanked(literal: re.Match[str]) -> str:
    text = literal[0]
    return (
        f'"{" " * (len(text) - 2)}"' if text.endswith('"') and text[0] != "#" else " " * len(text)
    )
