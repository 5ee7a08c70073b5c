"""Verdicts added up into ops by backends. Every report that scores a backend starts here."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from portproof.reports.model import BackendRecord, Row, Run
from portproof.reports.outcome import CHECKED, fails

State = Literal[
    "pass", "warn", "partial", "known", "fail", "error", "unfinished", "declined", "absent", "unrun"
]
#: A sign and a word for each state, so that none depends on its colour, and what it means.
STATES: dict[State, tuple[str, str, str]] = {
    "pass": ("✓", "conforms", "every clause that applies held"),
    "warn": ("!", "warns", "conforms, though a should clause broke"),
    "partial": ("◐", "partial", "declined some cases, and held on the rest"),
    "known": ("◆", "known", "breaks as a known failure says"),
    "fail": ("✕", "fails", "a clause broke"),
    "error": ("?", "error", "could not be checked"),
    "unfinished": (
        "…",
        "unfinished",
        "nothing broke, but the run was cut short or left clauses out",
    ),
    "declined": ("○", "declined", "declined every case"),
    "absent": ("–", "not offered", "the backend has no such op"),
    "unrun": ("·", "not run", "left out of that run"),
}
#: Portproof's own ports come last and apart, since that they pass is no news.
KINDS = {"upstream": "Upstream", "port": "Other ports", "ours": "Portproof's own ports"}
PLACES = {"cpu": "CPU", "gpu": "GPU", "emulated": "emulated"}


def declines(row: Row) -> bool:
    """Whether the backend chose to leave some of the clause's cases unanswered."""
    return row.declined > 0 or row.skip == "declined"


def _places(rows: Iterable[Row]) -> str:
    """Where cases were seen to run, such as "CPU + emulated"."""
    seen = {row.ran_on for row in rows}
    return " + ".join(word for place, word in PLACES.items() if place in seen)


def _state(rows: Sequence[Row], strict: bool, whole: bool) -> State:
    verdicts = {row.verdict for row in rows}
    if "fail" in verdicts:
        return "fail"
    if "known" in verdicts:
        return "known"
    if any(fails(row, strict) for row in rows):
        return "fail"
    if "error" in verdicts or any(row.verdict == "pass" and row.cases < 1 for row in rows):
        return "error"
    declined = any(map(declines, rows))
    if not verdicts & CHECKED:
        offered = any(row.skip in ("needs-gpu", "not-applicable") for row in rows)
        lacking = any(row.skip == "not-offered" for row in rows)
        return "declined" if declined else "unrun" if offered and not lacking else "absent"
    if not whole:
        return "unfinished"
    return "partial" if declined else "warn" if "warn" in verdicts else "pass"


@dataclass(frozen=True)
class Cell:
    """One op of one backend."""

    op: str
    state: State
    rows: Sequence[Row] = ()
    #: Whether every clause was checked, with nothing declined.
    covered: bool = False

    @property
    def places(self) -> str:
        return _places(self.rows)

    @property
    def entries(self) -> dict[str, list[Row]]:
        found = defaultdict(list)
        for row in self.rows:
            found[row.entry].append(row)
        return dict(found)


@dataclass
class Column:
    """One backend in one run."""

    backend: BackendRecord
    run: Run
    #: The run's place among those reported, from 1.
    number: int
    #: The backend's name, with whatever tells it from another column of that name.
    label: str
    cells: dict[str, Cell] = field(default_factory=dict)
    #: Its place in the matrix, from 1.
    position: int = 0

    def cell(self, op: str) -> Cell:
        asked = not self.run.ops or op in self.run.ops
        failed_to_start = self.backend.error is not None and asked
        return self.cells.get(op) or Cell(op, "error" if failed_to_start else "unrun")

    @cached_property
    def counts(self) -> Counter[State]:
        return Counter(cell.state for cell in self.cells.values())

    # Scores are counts of ops, never shares of what was answered, so declining raises neither.
    @property
    def conforming(self) -> int:
        return self.counts["pass"] + self.counts["warn"]

    @property
    def conforming_in_part(self) -> int:
        return self.counts["partial"]

    @property
    def covered(self) -> int:
        return sum(cell.covered for cell in self.cells.values())

    @property
    def covered_in_part(self) -> int:
        """The ops of which something was checked, but not all."""
        ran = (c for c in self.cells.values() if any(row.verdict in CHECKED for row in c.rows))
        return sum(not cell.covered for cell in ran)

    @property
    def shortfalls(self) -> list[tuple[State, int]]:
        """How many of the ops that it offers do not conform, in each way."""
        ways: list[State] = ["fail", "known", "error", "unfinished", "partial", "declined"]
        return [(state, self.counts[state]) for state in ways if self.counts[state]]

    @property
    def places(self) -> str:
        return _places(row for cell in self.cells.values() for row in cell.rows)

    @property
    def family(self) -> str:
        """What the releases of one backend have in common."""
        return self.backend.family or self.backend.name

    @property
    def caveat(self) -> str:
        """How the code that ran differs from a release, such as "source tree, not built"."""
        labels = (package.label for package in self.backend.packages.values())
        return "; ".join(dict.fromkeys(filter(None, labels)))

    @property
    def version(self) -> str:
        """Of the package that the backend is named after. Our own ports are not that package."""
        packages = self.backend.packages
        family = self.family.replace("_", "-")
        named = [p for name, p in packages.items() if name.replace("_", "-") == family]
        return named[0].version if named and self.backend.kind != "ours" else ""


@dataclass(frozen=True)
class Matrix:
    columns: list[Column]
    #: Every op that any run has a row for, under the name of its group.
    groups: dict[str, list[str]]

    @cached_property
    def ops(self) -> list[str]:
        return [op for ops in self.groups.values() for op in ops]

    @property
    def kinds(self) -> dict[str, list[Column]]:
        found = {t: [c for c in self.columns if c.backend.kind == k] for k, t in KINDS.items()}
        return {title: columns for title, columns in found.items() if columns}


def natural(text: str) -> list[tuple[int, str]]:
    """A key that sorts 4.9 before 4.10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", text)]


def _cell(op: str, rows: Sequence[Row], run: Run) -> Cell:
    fewest = min(Counter(row.entry for row in rows).values())
    whole = run.complete and fewest >= run.clause_counts.get(op, 0)
    state = _state(rows, run.strict, whole)
    holes = not whole or any(declines(row) or row.verdict == "error" for row in rows)
    return Cell(op, state, rows, state in ("pass", "warn", "known", "fail") and not holes)


def _columns(run: Run, number: int) -> Iterable[Column]:
    rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in run.results:
        rows[row.backend][row.op].append(row)
    records = {record.name: record for record in run.backends}
    for name in dict.fromkeys([*records, *rows]):
        cells = {op: _cell(op, same, run) for op, same in rows[name].items()}
        yield Column(records.get(name) or BackendRecord(name, "port"), run, number, name, cells)


def _tell_apart(columns: Sequence[Column]) -> None:
    named = defaultdict(list)
    for column in columns:
        named[column.label].append(column)
    for same in (same for same in named.values() if len(same) > 1):
        devices = [column.backend.gpu or column.backend.device for column in same]
        by_device = all(devices) and len(set(devices)) == len(same)
        for column, device in zip(same, devices, strict=True):
            column.label += f" ({device})" if by_device else f" (run {column.number})"


def build(runs: Sequence[Run]) -> Matrix:
    columns = [column for n, run in enumerate(runs, 1) for column in _columns(run, n)]
    _tell_apart(columns)
    breadth = Counter[str]()  # Backends that offer the most ops come first.
    for c in columns:
        breadth[c.family] = max(breadth[c.family], len(c.cells) - c.counts["absent"])
    columns.sort(
        key=lambda c: (
            list(KINDS).index(c.backend.kind),
            -breadth[c.family],
            c.family,
            natural(c.version),
        )
    )
    for position, column in enumerate(columns, 1):
        column.position = position
    titles = {op: title for run in runs for title, ops in run.groups.items() for op in ops}
    present = dict.fromkeys(op for column in columns for op in column.cells)
    groups = defaultdict(list)
    for op in dict.fromkeys([*titles, *present]):
        if op in present:
            groups[titles.get(op, "")].append(op)
    return Matrix(columns, dict(groups))
