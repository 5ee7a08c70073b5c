"""What changed between two sets of verdicts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from portproof.reports.format.model import Row, Run
from portproof.reports.scores import describe, matrix, outcome
from portproof.reports.scores.matrix import Column
from portproof.reports.store import ResultsError
from portproof.reports.text import one_line

Kind = Literal["broke", "stopped", "error", "fixed", "excused", "started"]
TITLES: dict[Kind, str] = {
    "broke": "Broke",
    "stopped": "Stopped being checked",
    "error": "Could not be checked",
    "fixed": "Fixed",
    "excused": "Still broken, but no longer failing",
    "started": "Newly checked",
}
_GRAVITY = {"pass": 0, "warn": 1, "known": 2, "fail": 3}


@dataclass(frozen=True)
class Change:
    kind: Kind
    backend: str
    entry: str
    clause: str
    #: Such as "pass → fail".
    verdicts: str
    detail: str = ""


@dataclass(frozen=True)
class Diff:
    changes: list[Change] = field(default_factory=list)
    #: The clauses that were checked both times, to the same effect.
    unchanged: int = 0
    notes: list[str] = field(default_factory=list)
    #: Why the list of changes may not be whole.
    gaps: list[str] = field(default_factory=list)

    def of(self, kind: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]

    @property
    def exit_code(self) -> int:
        if self.of("broke") or self.of("stopped"):
            return 1
        return 3 if self.gaps or self.of("error") else 0

    @property
    def totals(self) -> str:
        counts = Counter(change.kind for change in self.changes)
        return (
            f"{counts['broke']:,} broke, {counts['fixed']:,} fixed, "
            f"{counts['stopped']:,} stopped being checked, {self.unchanged:,} unchanged"
        )


def _checked(row: Row | None) -> Row | None:
    ran = row and row.verdict in outcome.CHECKED and (row.cases > 0 or row.verdict != "pass")
    return row if ran else None


def _narrowed(old: Row, new: Row, same_cases: bool, excused: bool) -> str:
    """How the clause is checked less than it was, if it is.

    `excused` says that the entry has broken another clause, to which this one leaves some cases.
    """
    if (old.ran_on, new.ran_on) in (("gpu", "cpu"), ("gpu", "emulated"), ("cpu", "emulated")):
        return f"where it ran: {old.ran_on}, and now {new.ran_on}"
    # A clause stops at its first failure, so only one that passed has counted all its declines.
    counted = same_cases and old.verdict == "pass"
    if new.declined > old.declined and (counted or not old.declined):
        return f"{new.declined:,} of its cases are declined, up from {old.declined:,}"
    if old.package is None and new.package is not None:
        return f"the port's own code answered it, and now {new.package}'s does"
    # Other cases may be a few more or less by chance, but not a much smaller part of a sweep.
    if new.verdict != "fail" and new.cases < old.cases:
        thinned = _share(new) < 0.9 * _share(old) or (new.capped > 0 and not old.capped)
        if thinned or (counted and new.verdict == "pass" and not excused):
            return f"{new.cases:,} of its cases ran, down from {old.cases:,}"
    return ""


def _share(row: Row) -> float:
    """How much of its sweep a row covers."""
    return row.cases / row.sweep.size if row.sweep and row.sweep.sampled and row.sweep.size else 1


def _judge(
    old: Row | None, new: Row | None, same_cases: bool, excused: bool
) -> tuple[Kind, str] | None:
    was, now = _checked(old), _checked(new)
    why = describe.reason(new) if new else ""
    if now is None:
        if was:
            return "stopped", why
        return ("error", why) if new and new.verdict == "error" else None
    if was is None:
        return ("broke" if now.verdict == "fail" else "started"), why
    worse = _GRAVITY[now.verdict] - _GRAVITY[was.verdict]
    if worse > 0:
        return "broke", why
    if narrowed := _narrowed(was, now, same_cases, excused):
        return "stopped", narrowed
    if worse < 0:
        return ("fixed", "") if now.verdict == "pass" else ("excused", why)
    return None


def _pairs(old: list[Column], new: list[Column]) -> Iterator[tuple[Column | None, Column | None]]:
    """Match backends by name and device, then by name, then as releases of one backend."""
    alone = len(old) == len(new) == 1
    keys: list[Callable[[Column], object]] = [
        lambda column: (column.backend.name, column.backend.device),
        lambda column: column.backend.name,
        lambda column: alone or column.family,
    ]
    for key in keys:
        sides: dict[object, tuple[list[Column], list[Column]]] = defaultdict(lambda: ([], []))
        for side, columns in enumerate((old, new)):
            for column in columns:
                sides[key(column)][side].append(column)
        old, new = [], []
        for before, after in sides.values():
            if len(before) == len(after) == 1:
                yield before[0], after[0]
            else:
                old += before
                new += after
    yield from ((column, None) for column in old)
    yield from ((None, column) for column in new)


def _columns(runs: Sequence[Run], side: str) -> list[Column]:
    """A side's backends. Runs of one backend on different ops count as one."""
    found: dict[tuple[str, str | None], Column] = {}
    for column in matrix.build(runs).columns:
        name = column.backend.name
        kept = found.setdefault((name, column.backend.device), column)
        if kept is not column:
            if kept.cells.keys() & column.cells.keys():
                twice = f"the {side} side has more than one run of {name}; name one run's folder"
                raise ResultsError(one_line(twice))
            kept.cells.update(column.cells)
            kept.label = name
    return list(found.values())


def _rows(column: Column | None) -> dict[tuple[str, str], Row]:
    cells = column.cells.values() if column else ()
    return {(row.clause, row.key[1]): row for cell in cells for row in cell.rows}


def compare(old: Sequence[Run], new: Sequence[Run]) -> Diff:
    """Raises `ResultsError` when a side has two verdicts on one clause of one backend."""
    changes, notes, unchanged = [], [], 0
    for before, after in _pairs(_columns(old, "old"), _columns(new, "new")):
        label = next(column.label for column in (after, before) if column)
        same_cases = True
        if before and after:
            if before.backend.name != after.backend.name:
                notes.append(f"{after.label} is compared with {before.label}")
            cases = [(c.run.profile, c.run.seed, c.run.cases_digest) for c in (before, after)]
            same_cases = cases[0] == cases[1]
            if not same_cases:
                was, now = (f"profile {p}, seed {s}, cases {d[:8]}" for p, s, d in cases)
                notes.append(f"the runs used different cases: {was}, and then {now}")
        old_rows, new_rows = _rows(before), _rows(after)
        broken = {(r.op, r.key[1]) for r in new_rows.values() if r.verdict in ("fail", "known")}
        for clause, entry in sorted(old_rows.keys() | new_rows.keys()):
            rows = old_rows.get((clause, entry)), new_rows.get((clause, entry))
            if judged := _judge(*rows, same_cases, (clause.partition(".")[0], entry) in broken):
                verdicts = " → ".join(row.verdict if row else "absent" for row in rows)
                changes.append(Change(judged[0], label, entry, clause, verdicts, judged[1]))
            elif _checked(rows[1]):
                unchanged += 1
    was = "fail" if any(run.failures for run in old) else "no finding"
    for failure in (failure for run in new for failure in run.failures):
        changes.append(Change("broke", "--wrapper", "", "", f"{was} → fail", one_line(failure)))
    gaps = ["old: the run is incomplete" for run in old if not run.complete]
    gaps += [f"old: {p}" for run in old if not run.complete for p in run.problems]
    gaps += [f"new: {gap}" for run in new for gap in outcome.gaps(run)]
    return Diff(changes, unchanged, list(dict.fromkeys(notes)), gaps)
