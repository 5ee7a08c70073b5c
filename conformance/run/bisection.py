"""Finding the first of a line of releases whose verdicts differ from those before it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from portproof.adapters.signals import CannotCheck
from portproof.reports.format.model import Row, Run
from portproof.reports.scores import outcome
from portproof.reports.text import plural

#: A row's clause, entry and model.
Key = tuple[str, str, str | None]


class Seen(NamedTuple):
    """A clause's row in one release."""

    #: The release's place in the line.
    place: int
    row: Row


@dataclass(frozen=True)
class Step:
    """What checking one release showed."""

    place: int
    #: The rows of the clauses that were checked.
    rows: dict[Key, Row]
    #: Why the release says nothing, if it does not.
    skipped: str | None = None
    #: For each clause whose verdict differs: its last row before, and its row here.
    changes: list[tuple[Seen, Row]] = field(default_factory=list)
    #: How many clauses that earlier releases were checked on do not apply to this one.
    dropped: int = 0


@dataclass
class Search:
    """Compares each release with what is known of those before it.

    A clause holds or it does not, so `fail`, `warn` and `known` are all one verdict. Clauses are
    compared only where they were checked both times: one that a release adds is no difference.
    """

    #: Checks the release at a place in the line. It may raise `CannotCheck`.
    check: Callable[[int], Run]
    #: Is told of each release as it is judged.
    tell: Callable[[Step], None]
    #: Each clause's row in the last release that agreed with those before it.
    before: dict[Key, Seen] = field(default_factory=dict)
    steps: dict[int, Step] = field(default_factory=dict)

    def walk(self, places: Sequence[int]) -> Step | None:
        """Check the releases in order, as far as the first that differs."""
        return next((step for step in map(self._judge, places) if step.changes), None)

    def halve(self, places: Sequence[int]) -> Step | None:
        """As `walk`, in a number of checks that grows with the logarithm of the releases'.

        It misses a change that a later release undoes.
        """
        left, found = list(places), None
        while left and not self.before:
            self._judge(left.pop(0))
        while left:
            step = self._judge(left.pop(len(left) // 2 if found else -1))
            if step.changes:
                found, left = step, [place for place in left if place < step.place]
            elif not step.skipped:
                left = [place for place in left if place > step.place]
        return found and self._compare(found.place, found.rows, {})

    def _judge(self, place: int) -> Step:
        try:
            step = self._read(place, self.check(place))
        except CannotCheck as error:
            step = Step(place, {}, skipped=str(error))
        if not step.changes and not step.skipped:
            self.before.update({key: Seen(place, row) for key, row in step.rows.items()})
        self.steps[place] = step
        self.tell(step)
        return step

    def _read(self, place: int, run: Run) -> Step:
        checked = (row for row in run.results if row.verdict in outcome.CHECKED and row.cases)
        errors = {_key(row): row for row in run.results if row.verdict == "error"}
        if rows := {_key(row): row for row in checked}:
            return self._compare(place, rows, errors)
        reasons = [*(row.message for row in errors.values()), *outcome.gaps(run)]
        return Step(place, {}, skipped=next(filter(None, reasons), "nothing was checked"))

    def _compare(self, place: int, rows: dict[Key, Row], errors: dict[Key, Row]) -> Step:
        pairs = [(seen, rows[key]) for key, seen in self.before.items() if key in rows]
        if changes := [(seen, row) for seen, row in pairs if holds(seen.row) != holds(row)]:
            return Step(place, rows, changes=changes)
        if lost := [row for key, row in errors.items() if key in self.before]:
            why = f"{plural(len(lost), 'clause')} could not be checked: {lost[0].message}"
            return Step(place, rows, skipped=why)
        if self.before and not pairs:
            return Step(place, rows, skipped="it was checked on none of the same clauses")
        return Step(place, rows, dropped=len(self.before) - len(pairs))


def holds(row: Row) -> bool:
    return row.verdict == "pass"


def _key(row: Row) -> Key:
    return row.clause, row.entry, row.model
