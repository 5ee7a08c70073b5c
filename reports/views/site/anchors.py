"""Addresses within the page. They are made of names, so that a link outlives a rebuild."""

from __future__ import annotations

import re
from collections import Counter

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Run
from portproof.reports.scores.matrix import Cell, Column
from portproof.reports.scores.stacks import Release, Stack


def _name(column: Column) -> str:
    """The release and not the name as typed, since "vllm" will come to mean another release."""
    released = column.backend.kind == "upstream" and column.version
    name = f"{column.family}-{column.version}" if released else column.backend.name
    name = column.backend.name if column.is_server else name
    name += "-gpu" if column.backend.device == "cuda" else ""
    return name + ("-inputs" if column.run.inputs else "")


class Anchors:
    """Gives each thing one id. Where two would share it, the second to ask gets a number too."""

    def __init__(self) -> None:
        self._given: dict[object, str] = {}
        self._uses = Counter[str]()

    def named(self, kind: str, *names: str, owner: object = None) -> str:
        """Such as "cell-vllm-0.30.0--chunk_spans". `owner` tells apart things of one name."""
        key = (kind, names, owner)
        if key not in self._given:
            slugs = (re.sub(r"[^A-Za-z0-9._]+", "-", name).strip("-")[-100:] for name in names)
            id = f"{kind}-{'--'.join(slugs)}"
            self._uses[id] += 1
            self._given[key] = id if self._uses[id] == 1 else f"{id}~{self._uses[id]}"
        return self._given[key]

    def cell(self, column: Column, cell: Cell) -> str:
        owner = (column.position, cell.model)
        return self.named("cell", _name(column), cell.subject, owner=owner)

    def run(self, number: int, run: Run) -> str:
        return self.named("run", *(backend.name for backend in run.backends[:3]), owner=number)

    def finding(self, finding: Finding) -> str:
        return self.named("finding", finding.id)

    def stack(self, stack: Stack) -> str:
        return self.named("defects", stack.name, owner=stack)

    def release(self, release: Release) -> str:
        return self.named("release", release.label, owner=release)

    def answer(self, model: str, release: Release) -> str:
        return self.named("answer", model, release.label, owner=release)

    def change(self, old: Release, new: Release) -> str:
        return self.named("from", old.label, new.version or new.name, owner=(old, new))
