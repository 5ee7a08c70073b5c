"""Two releases of a stack side by side."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import combinations, pairwise

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Row
from portproof.reports.scores.answers import Seen
from portproof.reports.scores.matrix import Cell, Column, ran
from portproof.reports.scores.stacks import Release, Stack, key_of, version_order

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
    #: Findings that may harm a user. One is fixed or brought only if the other release is known to
    #: be free of it; if it was never looked for there, it is unsure.
    fixed: list[Finding] = field(default_factory=list)
    brought: list[Finding] = field(default_factory=list)
    unsure: list[tuple[Finding, Release]] = field(default_factory=list)
    kept: list[Finding] = field(default_factory=list)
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


def _verdicts(release: Release) -> dict[object, Seen]:
    """Each clause that ran. If it broke in any run, it broke."""
    seen = (Seen(c, cell, row) for c, cell in release.cells for row in cell.rows if ran(row))
    return {key_of(one.row): one for one in sorted(seen, key=lambda one: one.row.verdict != "pass")}


def _side(release: Release, seen: Seen | None, row: Row) -> tuple[Column, Cell] | None:
    if seen:
        return seen.column, seen.cell
    return None if row.model else release.ops.cells.get(row.op)


def _defects(old: Release, new: Release) -> Change:
    was, now = ({f.id: f for f in r.findings if f.may_harm} for r in (old, new))
    change = Change(old, new)
    for id, finding in (was | now).items():
        if id in was and id in now:
            change.kept.append(finding)
            continue
        other = new if id in was else old
        ran_there = {key_of(row) for row in other.rows if row.verdict == "pass"}
        shown_by = {key_of(row) for r in (old, new) for row in r.rows if id in row.findings}
        fixed_by = finding.fixed_in and version_order(finding.fixed_in) <= version_order(
            other.version
        )
        if finding.tested(other.version) or fixed_by or (shown_by and shown_by <= ran_there):
            (change.fixed if other is new else change.brought).append(finding)
        else:
            change.unsure.append((finding, other))
    return change


def _compare(old: Release, new: Release) -> Change:
    change = _defects(old, new)
    before, after = _verdicts(old), _verdicts(new)
    lines: dict[tuple[str, str], Line] = {}
    for key, (_, _, row) in (before | after).items():
        if key not in before or key not in after:
            way = "only_old" if key in before else "only_new"
        elif (before[key].row.verdict == "pass") == (row.verdict == "pass"):
            change.same += 1
            continue
        else:
            way = "better" if row.verdict == "pass" else "worse"
        if (way, subject := row.model or row.op) not in lines:
            sides = _side(old, before.get(key), row), _side(new, after.get(key), row)
            lines[way, subject] = Line(subject, *sides, [])
            getattr(change, way).append(lines[way, subject])
        lines[way, subject].rows.append(row)
    return change


def of(stack: Stack) -> list[Change]:
    """A server is set only beside other servers, since it runs other clauses than its engine."""
    releases = [release for release in stack.releases if release.checked]
    pairs = combinations(releases, 2) if len(releases) <= _MOST_PAIRED else pairwise(releases)
    return [_compare(old, new) for old, new in pairs if old.is_server == new.is_server]
