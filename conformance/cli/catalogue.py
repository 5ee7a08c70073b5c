"""The ops, clauses and bundled backends, described from their own declarations."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from portproof.adapters.backend import Entry, bundled, bundled_names
from portproof.conformance.authoring.clause import Clause, Op

_PREAMBLE = """\
# Ops and their clauses

<!-- Generated: portproof list --markdown > docs/ops.md -->

An **op** is one step of an inference stack, written as a function. Each op below has its signature,
its specification and its **clauses**, which are the statements that Portproof tests. Breaking a
*must* clause gives the verdict `fail`, and breaking a *should* clause gives `warn`.
`portproof list --op NAME` prints one op in the terminal.

To implement an op, write a function with its name that takes its arguments by keyword. An input is
*refused* by raising any exception. Some clauses call a second, optional function, which is called a
[facet](ports.md#facets), and apply only to a backend that has it. An *item* is one image, video or
audio clip, and a *sweep* is a run of thousands of inputs, such as every length up to 2 s.
"""
_ENTRIES = """\
# What each entry calls

<!-- Generated: portproof list --entries > docs/entries.md -->

A stack may implement one [op](ops.md) in several places. vLLM, for example, counts an image's
tokens in an `estimator` and again in a `processor`. Each such implementation is an **entry**, and
gets its own verdicts. These tables name the upstream code that each entry calls. That cell is empty
where the code depends on `--model`.

In the releases under "Lacking in", the entry's verdict is `unsupported`. In any other release,
missing code is an `error`.
[Backends](backends.md) says what the adapters do around these calls.
"""


def signature(op: Op) -> str:
    return f"{op.name}({', '.join(op.parameters)})"


def backends_of(op: Op) -> list[str]:
    return [n for n in bundled_names() if any(entry.op == op.name for entry in bundled(n).entries)]


def as_data(ops: Sequence[Op]) -> dict[str, Any]:
    return {
        "backends": [{"name": name, "summary": bundled(name).summary} for name in bundled_names()],
        "ops": [
            {
                "name": op.name,
                "group": op.group,
                "parameters": op.parameters,
                "specification": op.specification,
                "backends": backends_of(op),
                "clauses": [
                    {"id": c.id, "level": c.level, "sentence": c.sentence, "facet": c.facet or None}
                    for c in op.clauses
                ],
            }
            for op in ops
        ],
    }


def overview(ops: Sequence[Op]) -> Iterator[RenderableType]:
    backends = Table("backend", "what it is", box=box.SIMPLE_HEAD)
    for name in bundled_names():
        backends.add_row(name, Text(bundled(name).summary))
    table = Table("op", "clauses", "bundled backends", box=box.SIMPLE_HEAD)
    for op in ops:
        table.add_row(op.name, str(len(op.clauses)), ", ".join(backends_of(op)))
    yield from (backends, table, Text("For an op's specification: portproof list --op NAME"))


def in_detail(ops: Sequence[Op]) -> Iterator[RenderableType]:
    for op in ops:
        table = Table("clause", "level", "sentence", box=box.SIMPLE_HEAD)
        for clause in op.clauses:
            table.add_row(clause.name, clause.level, Text(clause.sentence))
        yield from (Text(f"{signature(op)}\n", "bold"), Text(op.specification), table)


def as_markdown(ops: Sequence[Op]) -> str:
    groups = [(group, list(some)) for group, some in itertools.groupby(ops, lambda op: op.group)]
    lines = [_PREAMBLE, "| Group | Ops |", "|---|---|"]
    for group, members in groups:
        lines.append(f"| {group} | {', '.join(f'[{op.name}](#{op.name})' for op in members)} |")
    common = {c.name: c for op in ops for c in op.clauses if c.common}
    lines += ["", "## Clauses common to all ops", ""]
    lines += ["The clauses about batches and arrays apply only to the ops that take them.", ""]
    lines += _clause_table(list(common.values()))
    for group, members in groups:
        lines += ["", f"## {group}"]
        for op in members:
            lines += ["", f"### {op.name}", "", f"`{signature(op)}`", "", op.specification, ""]
            lines += _clause_table([clause for clause in op.clauses if not clause.common])
    return "\n".join(lines) + "\n"


def entries_as_markdown() -> str:
    """The page on what each entry of the bundled stacks calls."""
    lines = [_ENTRIES]
    for name in (name for name in bundled_names() if not bundled(name).ours):
        lines += [
            f"## {name}",
            "",
            "| Op | Entry | Upstream code | Package | Lacking in |",
            "|---" * 5 + "|",
        ]
        rows: dict[tuple[str, str], list[Entry]] = {}
        for entry in sorted(bundled(name).entries, key=lambda e: (e.op, e.name, e.facet)):
            rows.setdefault((entry.op, entry.name), []).append(entry)
        for (op, entry_name), (first, *facets) in rows.items():
            symbols = (entry.symbols[0] for entry in (first, *facets) if entry.symbols)
            code = ", ".join(
                dict.fromkeys(f"`{s.partition(':')[2] or s.rstrip(':')}`" for s in symbols)
            )
            lacking = f"`{first.absent}`" if first.absent else ""
            lines.append(f"| `{op}` | `{entry_name}` | {code} | {first.package} | {lacking} |")
        lines.append("")
    return "\n".join(lines)


def _clause_table(clauses: Sequence[Clause]) -> list[str]:
    lines = ["| Clause | Level | Sentence |", "|---|---|---|"]
    for clause in clauses:
        sentence = clause.sentence.replace("|", "\\|")
        facet = f" (Facet `{clause.facet}`.)" if clause.facet else ""
        lines.append(f"| `{clause.name}` | {clause.level} | {sentence}{facet} |")
    return lines
