"""Mechanical changes to the Python that an op reaches."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from mutation.edit import Edit

#: What each operator becomes. An ordering gets its other boundary, and its opposite.
OPERATORS = {
    "+": ["-"],
    "-": ["+"],
    "*": ["+"],
    "/": ["*"],
    "//": ["*"],
    "%": ["//"],
    "**": ["*"],
    "&": ["|"],
    "|": ["&"],
    "^": ["|"],
    "<<": [">>"],
    ">>": ["<<"],
    "+=": ["-="],
    "-=": ["+="],
    "*=": ["+="],
    "&=": ["|="],
    "|=": ["&="],
    "<": ["<=", ">="],
    "<=": ["<", ">"],
    ">": [">=", "<="],
    ">=": [">", "<"],
    "==": ["!="],
    "!=": ["=="],
    "and": ["or"],
    "or": ["and"],
    "is": ["is not"],
    "is not": ["is"],
    "in": ["not in"],
    "not in": ["in"],
}
_OPPOSITES = [
    ("min", "max"),
    ("minimum", "maximum"),
    ("argmin", "argmax"),
    ("any", "all"),
    ("floor", "ceil"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
]
_NAMES = {
    **dict(_OPPOSITES),
    **{second: first for first, second in _OPPOSITES},
    "int64": "int32",
    "int32": "int16",
    "float64": "float32",
    "float32": "float16",
    "copy": "asarray",
    "reversed": "list",
}
_OPERATOR = re.compile(r"is not|not in|\w+|[^\s\w()]+")
_UNTOUCHED = ("annotation", "returns")


def reached(source: str, functions: Iterable[str]) -> list[ast.stmt]:
    """The top-level definitions that these functions name, directly or through others."""
    body = ast.parse(source).body
    definitions: dict[str, ast.stmt] = {}
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            definitions[node.name] = node
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
            definitions |= {name.id: node for name in names if isinstance(name.ctx, ast.Store)}
    found, waiting = set(), list(functions)
    while waiting:
        if (definition := definitions.get(waiting.pop())) and definition not in found:
            found.add(definition)
            waiting += [name.id for name in ast.walk(definition) if isinstance(name, ast.Name)]
    return [node for node in body if node in found]


def edits(source: str, definitions: Iterable[ast.stmt]) -> list[Edit]:
    """Every change to these definitions, in the order of the source."""
    editor = _Editor(source)
    found = [edit for definition in definitions for edit in editor.walk(definition)]
    return sorted(found, key=lambda edit: edit.start)


class _Editor:
    def __init__(self, source: str) -> None:
        self.source, self.lines = source, source.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def walk(self, node: ast.AST) -> Iterator[Edit]:
        yield from self._own_edits(node)
        if isinstance(node, (ast.Raise, ast.JoinedStr)):  # The words of a message are free.
            return
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in _UNTOUCHED:
                    yield from self.walk(child)

    def _own_edits(self, node: ast.AST) -> Iterator[Edit]:
        match node:
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                yield from self._between([left, right])
            case ast.BoolOp(values=values):
                yield from self._between(values)
            case ast.Compare(left=left, comparators=others):
                yield from self._between([left, *others])
            case ast.UnaryOp(op=op):
                start, _ = self._span(node)
                yield Edit(start, start + (len("not") if isinstance(op, ast.Not) else 1), "")
            case ast.Constant(value=bool(value)):
                yield Edit(*self._span(node), str(not value))
            case ast.Constant(value=int(value) | float(value)):
                yield from (Edit(*self._span(node), f"{value + step:.12g}") for step in (1, -1))
            case ast.Name(id=name, ctx=ast.Load()) | ast.Attribute(attr=name) if name in _NAMES:
                _, end = self._span(node)
                yield Edit(end - len(name), end, _NAMES[name])
        match node:
            case (
                ast.Raise()
                | ast.Break()
                | ast.Continue()
                | ast.AugAssign()
                | ast.Expr(value=ast.Call())
                | ast.Assign(targets=[ast.Subscript()])
            ):
                yield Edit(*self._span(node), "pass")

    def _between(self, operands: list[ast.expr]) -> Iterator[Edit]:
        for left, right in pairwise(operands):
            if found := _OPERATOR.search(self.source, self._span(left)[1], self._span(right)[0]):
                yield from (Edit(*found.span(), text) for text in OPERATORS.get(found[0], ()))

    def _span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        def offset(line: int, utf8_column: int) -> int:
            return self.starts[line - 1] + len(self.lines[line - 1].encode()[:utf8_column].decode())

        end = offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return offset(node.lineno, node.col_offset), end
