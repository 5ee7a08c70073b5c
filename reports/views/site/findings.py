"""Each finding, with where these runs met it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Row
from portproof.reports.scores.matrix import Cell, Column, Matrix
from portproof.reports.scores.stacks import Release, Stack, named_by
from portproof.reports.views.site.counterexamples import Figure, figures


@dataclass
class Story:
    finding: Finding
    #: The cells with a row that names it, and those rows.
    seen: list[tuple[Column, Cell, list[Row]]] = field(default_factory=list)
    #: The releases checked here that have it.
    live: list[Release] = field(default_factory=list)
    #: The releases of other packages whose users it reaches.
    through: list[Release] = field(default_factory=list)

    @property
    def is_live(self) -> bool:
        return bool(self.live or self.seen or self.through)

    @property
    def figures(self) -> list[Figure]:
        """The pictures of the first row that has any, and that names no other finding."""
        drawn = (
            figures(row, column.run.pictures)
            for column, _, rows in self.seen
            for row in rows
            if len(row.findings) == 1
        )
        return next(filter(None, drawn), [])


def stories(matrix: Matrix, stacks: Sequence[Stack]) -> dict[str, Story]:
    """By the finding's id."""
    found = {id: Story(finding) for id, finding in matrix.findings.items()}
    for column in matrix.columns:
        for cell in column.cells.values():
            for id, finding in {f.id: f for r in cell.rows for f in named_by(r, matrix)}.items():
                rows = [row for row in cell.rows if id in row.findings]
                found.setdefault(id, Story(finding)).seen.append((column, cell, rows))
    for release in (release for stack in stacks for release in stack.releases):
        for finding in release.findings:
            found[finding.id].live.append(release)
        for finding in release.borrowed:
            found[finding.id].through.append(release)
    return found


def by_owner(told: dict[str, Story], stacks: Sequence[Stack]) -> dict[Stack | None, list[Finding]]:
    """Each finding once: under its package, or else under a stack that has it, or else None."""
    left = {id: story.finding for id, story in told.items()}
    found: dict[Stack | None, list[Finding]] = {}
    for stack in stacks:
        found[stack] = [left.pop(finding.id) for finding in stack.findings]
    for stack in stacks:
        had = (finding for release in stack.releases for finding in release.findings)
        found[stack] += [left.pop(finding.id) for finding in had if finding.id in left]
    found[None] = list(left.values())
    return {
        owner: sorted(some, key=lambda f: (not told[f.id].is_live, f.model or "", f.id))
        for owner, some in found.items()
        if some
    }
