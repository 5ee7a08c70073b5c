"""How a cell's rows are worded on the page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from portproof.reports.format.model import Row
from portproof.reports.scores import describe
from portproof.reports.scores.matrix import State


def standing(row: Row) -> tuple[State, str]:
    """The look and the word of a clause's tag."""
    if row.verdict != "unsupported":
        in_part = row.verdict == "pass" and row.declined
        return ("partial", "partial") if in_part else (row.verdict, row.verdict)
    if row.supplied:
        return "unrun", "left to the adapter"
    if row.skip == "declined":
        return "declined", "declined"
    if row.skip == "needs-gpu" or row.capped:
        return "unrun", "not run"
    return "absent", describe.SKIPS.get(row.skip or "", "unsupported")


def alike(rows: Sequence[Row]) -> dict[tuple[State, str, str], list[Row]]:
    """The rows in which nothing went wrong, by their tag and what they have to add to it."""
    found = defaultdict(list)
    for verdict in ("pass", "unsupported"):
        for row in (row for row in rows if row.verdict == verdict):
            remarks = " ".join(filter(None, [row.message, *row.notes]))
            found[(*standing(row), remarks)].append(row)
    return dict(found)
