"""Verdicts and findings sorted by who answers for them.

A *stack* is the package that a backend runs, or one port, and a *release* is one version of it.
Scores are a release's.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Row
from portproof.reports.scores.matrix import (
    KINDS,
    Cell,
    Column,
    Matrix,
    State,
    declines,
    natural,
    ran,
)
from portproof.reports.text import listed, plural

#: Where several runs checked one op of one release, the first of these that any gave counts.
GRAVEST_FIRST: tuple[State, ...] = (
    *("fail", "known", "error", "warn", "partial", "pass"),
    *("unfinished", "declined", "unrun", "absent"),
)


#: How a count of ops or models in each state is worded, beside a score.
_SHORTFALLS: dict[State, str] = {
    "fail": "failing",
    "known": "known to fail",
    "warn": "with a warning",
    "error": "not checked: error",
    "unfinished": "unfinished",
    "partial": "declined in part",
    "declined": "declined",
}


def version_order(version: str) -> tuple[int, object]:
    """A key that sorts releases oldest first. What is no version number comes before them."""
    try:
        return 1, Version(version)
    except InvalidVersion:
        return 0, natural(version)


def counts_as_defect(finding: Finding) -> bool:
    """Whether users can reach it, or may: a finding with no grade has not been ruled out."""
    return finding.grade is None or finding.harmful


@dataclass(frozen=True)
class Defects:
    """Some findings, sorted as a headline counts them."""

    #: Reachable, and no release is known to fix them.
    open: list[Finding]
    #: Reachable, and fixed in a later release.
    fixed: list[Finding]
    ungraded: list[Finding]
    #: Those of any other grade.
    other: list[Finding]

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Defects:
        made = cls([], [], [], [])
        for finding in {finding.id: finding for finding in findings}.values():
            if finding.harmful:
                (made.fixed if finding.fixed_in else made.open).append(finding)
            else:
                (made.other if finding.grade else made.ungraded).append(finding)
        return made

    @property
    def words(self) -> str:
        """Such as "2 open, 1 fixed later". Empty if there is none that users may reach."""
        kinds = {"open": self.open, "fixed later": self.fixed, "not graded": self.ungraded}
        return ", ".join(f"{len(some):,} {word}" for word, some in kinds.items() if some)


@dataclass(frozen=True)
class Score:
    """What became of a release's ops, or of its models."""

    #: Each one's gravest cell.
    cells: dict[str, tuple[Column, Cell]]
    #: How many of the known ones break only by findings that are not graded reachable.
    out_of_reach: int = 0

    @cached_property
    def counts(self) -> Counter[State]:
        return Counter(cell.state for _, cell in self.cells.values())

    @property
    def checked(self) -> int:
        return sum(cell.checked for _, cell in self.cells.values())

    @property
    def out_of(self) -> int:
        """With those that were declined whole, or declining would raise the share that passed."""
        return self.checked + self.counts["declined"]

    @property
    def clean(self) -> int:
        """Those in which every clause was tried, no case was declined, and none broke."""
        return self.counts["pass"]

    @property
    def shortfalls(self) -> list[tuple[State, int, str]]:
        """How many fall short in each way, and the words for it."""
        counts = self.counts.copy()
        counts["known"] -= self.out_of_reach
        found = [(state, counts[state], words) for state, words in _SHORTFALLS.items()]
        found.insert(2, ("absent", self.out_of_reach, "broken, but not shown to reach a user"))
        return [line for line in found if line[1]]


@dataclass(eq=False)
class Release:
    """One version of a package, from every run that met it; or one run of a port."""

    name: str
    version: str
    kind: str
    #: How the code that ran differs from the release, such as "source tree, not built".
    caveat: str = ""
    columns: list[Column] = field(default_factory=list)
    #: Its own findings: those that its rows name, and those on file for its version.
    findings: list[Finding] = field(default_factory=list)
    #: Findings that its rows name, but that lie in another package.
    borrowed: list[Finding] = field(default_factory=list)
    #: Every op that there is to check.
    catalogue: frozenset[str] = frozenset()

    @property
    def label(self) -> str:
        return self.name if self.version in self.name else f"{self.name} {self.version}"

    @cached_property
    def cells(self) -> list[tuple[Column, Cell]]:
        return [(column, cell) for column in self.columns for cell in column.cells.values()]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for _, cell in self.cells for row in cell.rows]

    @cached_property
    def defects(self) -> Defects:
        return Defects.of(self.findings)

    def _score(self, of_models: bool) -> Score:
        cells = (pair for pair in self.cells if (pair[1].model is not None) == of_models)
        gravest: dict[str, tuple[Column, Cell]] = {}
        for column, cell in sorted(cells, key=lambda pair: GRAVEST_FIRST.index(pair[1].state)):
            gravest.setdefault(cell.subject, (column, cell))
        minor = {f.id for f in (*self.findings, *self.borrowed) if not counts_as_defect(f)}
        broken = (row for row in self.rows if row.verdict in ("known", "warn"))
        in_reach = {r.model or r.op for r in broken if not r.findings or set(r.findings) - minor}
        known = {subject for subject, (_, cell) in gravest.items() if cell.state == "known"}
        return Score(gravest, len(known - in_reach))

    @cached_property
    def ops(self) -> Score:
        return self._score(of_models=False)

    @cached_property
    def models(self) -> Score:
        return self._score(of_models=True)

    @property
    def started(self) -> bool:
        return any(column.backend.error is None for column in self.columns)

    @cached_property
    def unexplained(self) -> list[tuple[Column, Cell]]:
        """The cells with a failure that no finding accounts for."""
        return [pair for pair in self.cells if any(map(is_unexplained, pair[1].rows))]

    @cached_property
    def places(self) -> str:
        """Such as "the CPU and NVIDIA H100". Empty if nothing ran."""
        seen = {(row.ran_on, c.backend.gpu) for c, cell in self.cells for row in cell.rows}
        places = {place for place, _ in seen}
        words = ["a CPU"] * ("cpu" in places)
        words += sorted({gpu or "a GPU" for place, gpu in seen if place == "gpu"})
        return listed(words + ["an emulated GPU"] * ("emulated" in places))

    @cached_property
    def not_run(self) -> list[str]:
        """The ops that its runs left out, whether it offers them or not."""
        return sorted(self.catalogue - {op for column in self.columns for op in column.ops})

    @cached_property
    def need_a_gpu(self) -> int:
        """How many clauses no run checked, for want of a GPU."""
        wanting = {key_of(row) for row in self.rows if row.skip == "needs-gpu"}
        return len(wanting - {key_of(row) for row in self.rows if ran(row)})

    @cached_property
    def unchecked(self) -> list[str]:
        """All that its scores leave out, a phrase each."""
        rows = {key_of(row): row for row in sorted(self.rows, key=_weight)}.values()
        offered = sum(cell.state != "absent" for _, cell in self.ops.cells.values())
        uncompared = len(self.models.cells) - self.models.checked
        defaults = {row.model for row in rows if row.settings == "defaults" and ran(row)}
        declining = {row.model or row.op for row in rows if declines(row)}
        # Runs began to record a backend's target when they began to count the caps apart.
        apart = all(column.backend.target for column in self.columns)
        declined = "declined" if apart else "declined or over Portproof's own size caps"
        counted = [
            (len(self.not_run), "op", "not run"),
            (len(self.catalogue) - len(self.not_run) - offered, "op", "not offered"),
            (self.ops.counts["unfinished"], "op", "run only in part"),
            (uncompared, "model", "not compared"),
            (len(defaults), "model", "compared on class defaults, not on published settings"),
            (sum(row.verdict == "error" for row in rows), "clause", "ended in an error"),
            (self.need_a_gpu, "clause", "not run for want of a GPU"),
            (sum(row.ran_on == "emulated" for row in rows), "clause", "run only in emulation"),
            (sum(bool(row.supplied) for row in rows), "clause", "left to Portproof's adapter"),
            (sum(row.capped for row in rows), "case", "over Portproof's own size caps"),
            (
                sum(row.declined for row in rows),
                "case",
                f"{declined}, in {listed(sorted(declining), 3)}",
            ),
        ]
        return [f"{plural(count, noun)} {words}" for count, noun, words in counted if count > 0]


@dataclass(eq=False)
class Stack:
    name: str
    kind: str
    #: Oldest first.
    releases: list[Release]
    #: Every finding on file for the package, whichever releases it is in.
    findings: list[Finding]

    @cached_property
    def defects(self) -> Defects:
        """Of the releases that were checked."""
        return Defects.of(f for release in reversed(self.releases) for f in release.findings)


def key_of(row: Row) -> tuple[str | None, str, str]:
    """What makes two runs' rows verdicts on the same thing."""
    return row.model, row.clause, row.entry


def _weight(row: Row) -> tuple[bool, bool]:
    return ran(row), row.ran_on != "emulated"


def is_unexplained(row: Row) -> bool:
    return row.verdict == "fail" or (row.verdict == "known" and not row.findings)


def named_by(row: Row, matrix: Matrix) -> Iterator[Finding]:
    """The findings that explain the row. One that the run does not describe gets a bare record."""
    for id in row.findings if row.verdict != "pass" else ():
        yield matrix.findings.get(id) or Finding(id, row.message or id)


def _releases(columns: Sequence[Column]) -> list[Release]:
    found: dict[object, Release] = {}
    for column in columns:
        key: object = (column.backend.kind, column.label)
        if column.backend.kind != "upstream":
            made = Release(column.label, column.version, column.backend.kind, column.caveat)
        elif package := column.installed:
            made = Release(column.package, package.version, "upstream", package.label or "")
            key = (made.name, made.version, made.caveat, package.commit)
        else:  # It did not start, so its name is all that tells its version.
            made = Release(column.package, column.backend.name.partition("==")[2], "upstream")
        found.setdefault(key, made).columns.append(column)
    return list(found.values())


def build(matrix: Matrix) -> list[Stack]:
    """Upstream's stacks come first, and among them those of which most was checked."""
    on_file = defaultdict(list)
    for finding in matrix.findings.values():
        on_file[canonicalize_name(finding.package or "")].append(finding)
    stacks: dict[tuple[str, str], Stack] = {}
    for release in _releases(matrix.scored):
        release.catalogue = matrix.catalogue
        upstream = release.kind == "upstream"
        name = release.name if upstream else release.columns[0].backend.name
        filed = on_file[canonicalize_name(name)] if upstream else []
        named = {f.id: f for row in release.rows for f in named_by(row, matrix)}
        for finding in named.values():
            own = not finding.package or canonicalize_name(finding.package) == name
            (release.findings if own or not upstream else release.borrowed).append(finding)
        if release.version:
            in_range = (f for f in filed if f.affects(release.version))
            release.findings += [f for f in in_range if f.id not in named]
        stack = stacks.setdefault((release.kind, name), Stack(name, release.kind, [], filed))
        stack.releases.append(release)
    for stack in stacks.values():
        stack.releases.sort(key=lambda release: version_order(release.version))
    return sorted(
        stacks.values(),
        key=lambda stack: (
            list(KINDS).index(stack.kind),
            -max(release.ops.checked + release.models.checked for release in stack.releases),
            stack.name,
        ),
    )
