"""Verdicts added up into cells: one op, or one model, of one backend in one run."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from packaging.utils import canonicalize_name

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import BackendRecord, Package, Row, Run
from portproof.reports.format.renamed import by_backend
from portproof.reports.scores.outcome import CHECKED, fails

State = Literal[
    "pass", "warn", "partial", "known", "fail", "error", "unfinished", "declined", "absent", "unrun"
]
#: A sign and a word for each state, so that none depends on its colour, and what it means.
STATES: dict[State, tuple[str, str, str]] = {
    "pass": ("✓", "conforms", "every clause that applies passed"),
    "warn": ("!", "warns", "conforms, though a should clause broke"),
    "partial": ("◐", "partial", "declined some cases, and passed the rest"),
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
    "unrun": ("∅", "not run", "the run left it out, or had no GPU for it"),
}
#: Portproof's own ports come last and apart, since that they pass is no news.
KINDS = {"upstream": "Upstream", "port": "Other ports", "ours": "Portproof's own ports"}
PLACES = {"cpu": "CPU", "gpu": "GPU", "emulated": "emulated", "server": "server"}


def declines(row: Row) -> bool:
    """Whether the backend chose to leave some of the clause's cases unanswered."""
    return row.declined > 0 or row.skip == "declined"


def ran(row: Row) -> bool:
    """Whether the clause was really checked."""
    return row.verdict in CHECKED and (row.cases > 0 or row.verdict != "pass")


def places_of(rows: Iterable[tuple[Column, Row]]) -> str:
    """Where cases were seen to run, such as "CPU + emulated". A server's hardware is not seen."""
    seen = {column.place(row) for column, row in rows}
    return " + ".join(word for place, word in PLACES.items() if place in seen)


def _left_out(row: Row) -> bool:
    """Whether some of the clause went unchecked, whoever's doing that was."""
    ours = row.capped or row.supplied or row.skip == "needs-gpu"
    return bool(ours) or declines(row) or row.verdict == "error"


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
    """One op of one backend, or all the ops of one model."""

    #: Empty for a model.
    op: str
    state: State
    rows: Sequence[Row] = ()
    #: Whether every clause that applies was checked on all its cases.
    covered: bool = False
    model: str | None = None

    @property
    def subject(self) -> str:
        return self.model or self.op

    @property
    def checked(self) -> bool:
        return any(map(ran, self.rows))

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
    #: By op. A model's cell is under "model:" and its name.
    cells: dict[str, Cell] = field(default_factory=dict)
    #: Its place in the matrix, from 1.
    position: int = 0

    def cell(self, op: str) -> Cell:
        asked = not self.run.ops or op in self.run.ops
        failed_to_start = self.backend.error is not None and asked
        return self.cells.get(op) or Cell(op, "error" if failed_to_start else "unrun")

    @cached_property
    def ops(self) -> dict[str, Cell]:
        return {cell.op: cell for cell in self.cells.values() if cell.model is None}

    @cached_property
    def models(self) -> dict[str, Cell]:
        return {cell.model: cell for cell in self.cells.values() if cell.model is not None}

    @cached_property
    def counts(self) -> Counter[State]:
        """Of its ops."""
        return Counter(cell.state for cell in self.ops.values())

    @property
    def is_server(self) -> bool:
        return self.backend.environment == "server"

    def place(self, row: Row) -> str | None:
        return "server" if self.is_server and ran(row) else row.ran_on

    def places(self, *cells: Cell) -> str:
        return places_of((self, row) for cell in cells for row in cell.rows)

    @cached_property
    def setup(self) -> tuple[object, ...]:
        """Equal in the runs that checked one backend in one way, such as one of each model."""
        backend, run = self.backend, self.run
        where = (backend.target, backend.device, backend.gpu, run.hardware, *run.engine_args)
        return backend.name, self.version, self.caveat, *where

    @property
    def family(self) -> str:
        """What the releases of one backend have in common."""
        return self.backend.family or self.backend.name

    @property
    def caveat(self) -> str:
        """How the code that ran differs from a release, such as "source tree, not built"."""
        labels = (package.label for package in self.backend.packages.values())
        return "; ".join(dict.fromkeys(filter(None, labels)))

    @cached_property
    def package(self) -> str:
        """The distribution whose code an upstream backend runs, such as nemo-toolkit for `nemo`."""
        owners = (row.package for cell in self.cells.values() for row in cell.rows)
        owner = next(filter(None, owners), None) if self.backend.kind == "upstream" else None
        return canonicalize_name(owner or self.family)

    @property
    def installed(self) -> Package | None:
        """That package, as the run found it. Our own ports are not the package of their name."""
        found = {str(canonicalize_name(name)): p for name, p in self.backend.packages.items()}
        return found.get(self.package) if self.backend.kind != "ours" else None

    @property
    def version(self) -> str:
        return self.installed.version if self.installed else ""


#: Where several runs checked one op, the first of these that any gave counts.
GRAVEST_FIRST: tuple[State, ...] = (
    *("fail", "known", "error", "warn", "partial", "pass"),
    *("unfinished", "declined", "unrun", "absent"),
)


def gravest_cell(columns: Sequence[Column], op: str) -> tuple[Column, Cell]:
    """Of the runs that checked one backend in one way."""
    asked = [column for column in columns if op in column.cells] or columns
    cells = ((column, column.cell(op)) for column in asked)
    return min(cells, key=lambda pair: GRAVEST_FIRST.index(pair[1].state))


@dataclass(frozen=True)
class Matrix:
    columns: list[Column]
    #: Every op that some backend offers, under the name of its group.
    groups: dict[str, list[str]]
    #: By id.
    findings: dict[str, Finding] = field(default_factory=dict)
    #: Every op that there is to check, whether or not a run asked for it.
    catalogue: frozenset[str] = frozenset()

    @cached_property
    def scored(self) -> list[Column]:
        """All but the runs of a user's own inputs, which say nothing of an op as a whole."""
        return [column for column in self.columns if column.run.inputs is None]

    @cached_property
    def ops(self) -> list[str]:
        return [op for ops in self.groups.values() for op in ops]

    @cached_property
    def gpus(self) -> list[str]:
        """Those on which a case was seen to run."""
        used = (c for c in self.columns if "GPU" in c.places(*c.cells.values()))
        return sorted({column.backend.gpu or "a GPU" for column in used})

    @property
    def used_no_gpu(self) -> bool:
        """False too if there is a server, which may have used one."""
        return not self.gpus and not any(column.is_server for column in self.columns)

    @cached_property
    def setups(self) -> list[list[Column]]:
        """The columns of the table of ops. Each has the runs that checked a backend in one way."""
        found = defaultdict(list)
        for column in self.scored:
            if column.ops or not column.models:
                found[column.setup].append(column)
        return list(found.values()) if self.ops else []


def natural(text: str) -> list[tuple[int, str]]:
    """A key that sorts 4.9 before 4.10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", text)]


def cell_of(rows: Sequence[Row], run: Run) -> Cell:
    """What some rows of one op, or of one model, come to."""
    lacking = {(row.op, row.entry) for row in rows if row.skip == "not-offered"}
    counts = Counter(
        key for row in rows if (key := (row.op, row.entry)) not in lacking or not row.model
    )
    whole = run.complete and all(n >= run.clause_counts.get(op, 0) for (op, _), n in counts.items())
    state = _state(rows, run.strict, whole)
    covered = state in ("pass", "warn", "known", "fail") and whole and not any(map(_left_out, rows))
    model = rows[0].model
    return Cell(rows[0].op if model is None else "", state, rows, covered, model)


def _columns(run: Run, number: int) -> Iterable[Column]:
    for record, own in by_backend(run):
        rows: dict[str, list[Row]] = defaultdict(list)
        for op in record.not_offered:
            rows[op] = [Row(record.name, op, "default", op, "unsupported", skip="not-offered")]
        for row in own:
            rows[row.op if row.model is None else f"model:{row.model}"].append(row)
        cells = {key: cell_of(same, run) for key, same in rows.items()}
        yield Column(record, run, number, record.name, cells)


def _tell_apart(columns: Sequence[Column]) -> None:
    named: dict[object, dict[object, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        # Runs of a user's inputs stand in a table of their own.
        named[column.label, column.run.inputs is None][column.setup].append(column)
    for setups in (list(setups.values()) for setups in named.values() if len(setups) > 1):
        devices = [same[0].backend.gpu or same[0].backend.device for same in setups]
        by_device = all(devices) and len(set(devices)) == len(setups)
        for same, device in zip(setups, devices, strict=True):
            for column in same:
                column.label += f" ({device})" if by_device else f" (run {same[0].number})"


def build(runs: Sequence[Run], on_file: Iterable[Finding] = (), ops: Iterable[str] = ()) -> Matrix:
    """`on_file` and `ops` are the findings and ops known today, of which a run may name only a few.

    Those findings add to the runs' own, and replace older wording.
    """
    columns = [column for n, run in enumerate(runs, 1) for column in _columns(run, n)]
    _tell_apart(columns)
    breadth = Counter[str]()  # Backends that offer the most ops come first.
    for c in columns:
        breadth[c.family] = max(breadth[c.family], len(c.ops) - c.counts["absent"])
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
    cells = [cell for c in columns if c.run.inputs is None for cell in c.ops.values()]
    present = dict.fromkeys(cell.op for cell in cells if cell.state != "absent")
    groups = defaultdict(list)
    for op in dict.fromkeys([*titles, *present]):
        if op in present:
            groups[titles.get(op, "")].append(op)
    stored = (f for run in sorted(runs, key=lambda run: run.started) for f in run.findings)
    findings = {finding.id: finding for finding in stored}
    upstream = (c for c in columns if c.backend.kind == "upstream")
    packages = {row.package for c in upstream for cell in c.cells.values() for row in cell.rows}
    for finding in on_file:
        known = findings.get(finding.id)
        reaches = any(map(finding.reaches_users_of, filter(None, packages)))
        if known.package == finding.package if known else reaches:
            findings[finding.id] = finding
    # A run of models counts the clauses of their ops too, which no table of ops has.
    counted = (c.run.clause_counts for c in columns if not c.models and c.run.inputs is None)
    asked = (cell.op for cell in cells)
    return Matrix(columns, dict(groups), findings, frozenset(ops).union(asked, *counted))
