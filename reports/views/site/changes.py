"""Two releases of a stack side by side."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Row
from portproof.reports.scores.matrix import Cell, Column, ran
from portproof.reports.scores.stacks import Release, Stack, counts_as_defect, key_of

#: With more releases than this, each is set only beside the next.
_MOST_PAIRED = 6


@dataclass
class Line:
    """An op or a model, and those of its clauses that changed in one way."""

    subject: str
    old: tuple[Column, Cell] | None
    new: tuple[Column, Cell] | None
    rows: list[Row]


@dataclass
class Change:
    old: Release
    new: Release
    #: Defects that users may reach: in the old release alone, in the new alone, and in both.
    gone: list[Finding]
    come: list[Finding]
    kept: list[Finding]
    better: list[Line] = field(default_factory=list)
    worse: list[Line] = field(default_factory=list)
    only_old: list[Line] = field(default_factory=list)
    only_new: list[Line] = field(default_factory=list)
    #: How many clauses ran in both, and passed in both or broke in both.
    same: int = 0

    @property
    def same_cases(self) -> bool:
        runs = (column.run for release in (self.old, self.new) for column in release.columns)
        return len({(run.profile, run.seed, run.cases_digest) for run in runs}) == 1


def _verdicts(release: Release) -> dict[object, Row]:
    """Each clause that ran. If it broke in any run, it broke."""
    rows = sorted(filter(ran, release.rows), key=lambda row: row.verdict != "pass")
    return {key_of(row): row for row in rows}


def _cell(release: Release, row: Row) -> tuple[Column, Cell] | None:
    return (release.ops if row.model is None else release.models).cells.get(row.model or row.op)


def _compare(old: Release, new: Release) -> Change:
    was, now = ({f.id: f for f in r.findings if counts_as_defect(f)} for r in (old, new))
    change = Change(
        old,
        new,
        gone=[finding for id, finding in was.items() if id not in now],
        come=[finding for id, finding in now.items() if id not in was],
        kept=[finding for id, finding in now.items() if id in was],
    )
    before, after = _verdicts(old), _verdicts(new)
    changed: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for key, row in (before | after).items():
        if key not in before or key not in after:
            way = "only_old" if key in before else "only_new"
        elif (before[key].verdict == "pass") == (row.verdict == "pass"):
            change.same += 1
            continue
        else:
            way = "better" if row.verdict == "pass" else "worse"
        changed[way, row.model or row.op].append(row)
    for (way, subject), rows in changed.items():
        getattr(change, way).append(Line(subject, _cell(old, rows[0]), _cell(new, rows[0]), rows))
    return change


def of(stack: Stack) -> list[Change]:
    releases = [release for release in stack.releases if any(map(ran, release.rows))]
    pairs = combinations(releases, 2) if len(releases) <= _MOST_PAIRED else pairwise(releases)
    return [_compare(old, new) for old, new in pairs]
