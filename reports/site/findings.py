"""What leads the page: known defects by model, and the failures that none explains."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from portproof.reports.matrix import Column, Matrix
from portproof.reports.model import Finding, Row
from portproof.reports.site.counterexamples import Figure, figures


@dataclass
class Story:
    """A finding, and where these runs met it."""

    finding: Finding
    #: The rows that name it, by column and op.
    seen: dict[tuple[int, str], list[tuple[Column, Row]]] = field(default_factory=dict)

    @property
    def minor(self) -> bool:
        """Whether all that it was seen to break is a *should* clause."""
        levels = {row.level for same in self.seen.values() for _, row in same}
        return levels == {"should"}

    @property
    def weight(self) -> int:
        """A wrong answer outweighs a missing refusal, and what is still open what is fixed."""
        return 1 if self.minor or not self.seen else 2 if self.finding.fixed_in else 8

    @property
    def figures(self) -> list[Figure]:
        """The pictures of the first row that has any, and that names no other finding."""
        rows = (row for same in self.seen.values() for _, row in same if len(row.findings) == 1)
        return next(filter(None, map(figures, rows)), [])


def by_model(matrix: Matrix) -> dict[str, list[Story]]:
    """The models with the weightiest defects come first, and so do those defects."""
    runs = {column.number: column.run for column in matrix.columns}
    oldest_first = sorted(runs.values(), key=lambda run: run.started)
    stories = {f.id: Story(f) for run in oldest_first for f in run.findings}
    for column in matrix.columns:
        for row in (row for cell in column.cells.values() for row in cell.rows):
            for name in row.findings if row.verdict != "pass" else ():
                story = stories.setdefault(name, Story(Finding(name, row.message or name)))
                story.seen.setdefault((column.position, row.op), []).append((column, row))
    models = defaultdict(list)
    for story in sorted(stories.values(), key=lambda s: (-s.weight, s.finding.id)):
        models[story.finding.model or "Any model"].append(story)
    weights = {m: sum(story.weight for story in same) for m, same in models.items()}
    return {model: models[model] for model in sorted(models, key=lambda m: (-weights[m], m))}


def unexplained(matrix: Matrix) -> list[tuple[Column, list[Row]]]:
    """For each op of each backend, the failing rows that no finding accounts for."""
    found = []
    for column in matrix.columns:
        for cell in column.cells.values():
            rows = [row for row in cell.rows if row.verdict == "fail"]
            rows += [row for row in cell.rows if row.verdict == "known" and not row.findings]
            if rows:
                found.append((column, rows))
    return found
