"""Verdicts and findings sorted by who answers for them.

A *stack* is the package that a backend runs, or one port, and a *release* is one version of it.
Scores are a release's.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Row
from portproof.reports.scores import answers
from portproof.reports.scores.answers import Answer
from portproof.reports.scores.matrix import (
    KINDS,
    Cell,
    Column,
    Matrix,
    declines,
    gravest_cell,
    natural,
    ran,
)
from portproof.reports.text import listed, plural

#: How a count of ops in each state is worded, beside a score.
_SHORTFALLS = {
    **{mark: answers.TALLIED[mark] for mark in ("fail", "known", "untried", "minor", "warn")},
    "error": answers.TALLIED["error"],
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


@dataclass(frozen=True)
class Defects:
    """Some findings, sorted as a headline counts them."""

    #: Harmful, and no release is known to fix them.
    open: list[Finding]
    #: Harmful, and fixed in a later release.
    fixed: list[Finding]
    untried: list[Finding]
    #: Those of any other grade.
    minor: list[Finding]

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Defects:
        made = cls([], [], [], [])
        for finding in {finding.id: finding for finding in findings}.values():
            if finding.harmful:
                (made.fixed if finding.fixed_in else made.open).append(finding)
            else:
                (made.untried if finding.untried else made.minor).append(finding)
        return made

    @property
    def harmful(self) -> list[Finding]:
        return self.open + self.fixed

    @property
    def words(self) -> str:
        """Such as "2 open, 1 fixed later". Empty if there is none that may harm a user."""
        kinds = {"open": self.open, "fixed later": self.fixed, "could not be tried": self.untried}
        return ", ".join(f"{len(some):,} {word}" for word, some in kinds.items() if some)


@dataclass(frozen=True)
class Score:
    """What became of a release's ops."""

    #: Each one's gravest cell.
    cells: dict[str, tuple[Column, Cell]]
    #: How many are in each state. A known failure counts by its effect.
    counts: Counter[str]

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
    def shortfalls(self) -> list[tuple[str, int, str]]:
        """How many fall short in each way, and the words for it."""
        return [(s, self.counts[s], words) for s, words in _SHORTFALLS.items() if self.counts[s]]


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
    #: Findings in another package: those that its rows name, and those that reach its users.
    borrowed: list[Finding] = field(default_factory=list)
    #: Every op that there is to check.
    catalogue: frozenset[str] = frozenset()

    @property
    def is_server(self) -> bool:
        return self.columns[0].is_server

    @property
    def label(self) -> str:
        label = self.name if self.version in self.name else f"{self.name} {self.version}"
        return f"{label} at {self.address}" if self.address else label

    @property
    def address(self) -> str:
        """A server's, unless it did not answer, and so has no other name."""
        return self.columns[0].backend.name if self.is_server and self.started else ""

    @cached_property
    def cells(self) -> list[tuple[Column, Cell]]:
        return [(column, cell) for column in self.columns for cell in column.cells.values()]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for _, cell in self.cells for row in cell.rows]

    @cached_property
    def defects(self) -> Defects:
        return Defects.of(self.findings)

    @cached_property
    def findings_by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in (*self.findings, *self.borrowed)}

    @cached_property
    def ops(self) -> Score:
        ops = dict.fromkeys(op for column in self.columns for op in column.ops)
        cells = {op: gravest_cell(self.columns, op) for op in ops}
        states = (answers.standing(cell, self.findings_by_id) for _, cell in cells.values())
        return Score(cells, Counter(states))

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """For each model that a run asked for."""
        cells = defaultdict(list)
        for column, cell in self.cells:
            if cell.model is not None:
                cells[cell.model].append((column, cell))
        return {model: answers.answer(some, self.findings_by_id) for model, some in cells.items()}

    @cached_property
    def answered(self) -> set[str]:
        """The models whose answers were compared, and not only their inputs."""
        steps = ((model, one.steps["model"]) for model, one in self.answers.items())
        return {model for model, step in steps if any(map(ran, step.rows))}

    @property
    def checked(self) -> bool:
        return any(map(ran, self.rows))

    @property
    def started(self) -> bool:
        return any(column.backend.error is None for column in self.columns)

    @cached_property
    def unexplained(self) -> list[tuple[Column, Cell]]:
        """The cells with a failure that no finding accounts for."""
        return [pair for pair in self.cells if any(map(is_unexplained, pair[1].rows))]

    @cached_property
    def places(self) -> str:
        """Such as "a CPU and NVIDIA H100". Empty if no case was seen to run anywhere."""
        seen = {(c.place(row), c.backend.gpu) for c, cell in self.cells for row in cell.rows}
        places = {place for place, _ in seen}
        words = ["a CPU"] * ("cpu" in places)
        words += sorted({gpu or "a GPU" for place, gpu in seen if place == "gpu"})
        words += ["stand-ins for GPU kernels"] * ("emulated" in places)
        return listed(words + ["a server whose hardware is not known"] * ("server" in places))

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
        results = Counter(one.result for one in self.answers.values())
        defaults = {row.model for row in rows if row.settings == "defaults" and ran(row)}
        declining = {row.model or row.op for row in rows if declines(row)}
        # Runs began to record a backend's target when they began to count the caps apart.
        apart = all(column.backend.target for column in self.columns)
        declined = "declined" if apart else "declined or over Portproof's own size caps"
        counted = [
            (len(self.not_run), "op", "not run"),
            (len(self.catalogue) - len(self.not_run) - offered, "op", "not offered"),
            (self.ops.counts["unfinished"], "op", "run only in part"),
            (results["unrun"], "model", "not tried"),
            (results["inputs"], "model", answers.TALLIED["inputs"]),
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
    #: Oldest first, and then its servers.
    releases: list[Release]
    #: Every finding on file for the package, whichever releases it is in.
    findings: list[Finding]
    #: Those of other packages that reach its users, because it calls their code.
    inherited: list[Finding]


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
            address = column.backend.name if column.is_server else None
            key = (made.name, made.version, made.caveat, package.commit, address)
        else:  # It did not start, so its name is all that tells its version.
            name = column.backend.name if column.is_server else column.package
            made = Release(name, column.backend.name.partition("==")[2], "upstream")
        found.setdefault(key, made).columns.append(column)
    return list(found.values())


def _has(release: Release, finding: Finding) -> bool:
    """For another package's finding. It goes by the version that the release ran with; where that
    was not seen, as behind a server, by whether any release fixes it."""
    owner = canonicalize_name(finding.package or "")
    packages = (item for column in release.columns for item in column.backend.packages.items())
    versions = [package.version for name, package in packages if canonicalize_name(name) == owner]
    return any(map(finding.affects, versions)) if versions else not finding.fixed_in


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
        others = (f for f in matrix.findings.values() if upstream and f not in filed)
        inherited = [f for f in others if f.reaches_users_of(name)]
        release.borrowed += [f for f in inherited if f.id not in named and _has(release, f)]
        made = Stack(name, release.kind, [], filed, inherited)
        stack = stacks.setdefault((release.kind, name), made)
        stack.releases.append(release)
    for stack in stacks.values():
        stack.releases.sort(key=lambda r: (r.is_server, version_order(r.version)))
    return sorted(
        stacks.values(),
        key=lambda stack: (
            list(KINDS).index(stack.kind),
            -max(len(release.answered) for release in stack.releases),
            -max(release.ops.checked + len(release.answers) for release in stack.releases),
            stack.name,
        ),
    )


def leading(stacks: Sequence[Stack]) -> list[Release]:
    """The releases that a summary names: each stack's newest, and any other that has news. That
    Portproof's own ports pass is none, unless there is nothing else."""
    only_ours = all(stack.kind == "ours" for stack in stacks)
    found = []
    for stack in stacks:
        engines = [release for release in reversed(stack.releases) if not release.is_server]
        for release in [*engines, *(release for release in stack.releases if release.is_server)]:
            has_news = release.answers or release.unexplained or not release.started
            usual = release in engines[:1] or stack.kind != "upstream"
            if has_news or (usual and (only_ours or stack.kind != "ours")):
                found.append(release)
    return found


def models_asked(releases: Iterable[Release]) -> set[str]:
    """Every release is counted against all of these, so that trying fewer never looks better."""
    return {model for release in releases for model in release.answers}


def like_for_like(releases: Sequence[Release], quoted: Callable[[str], str] = str) -> str:
    """A sentence on the models and clauses that every engine ran. Empty if there are none."""
    engines = [release for release in releases if release.answered]
    released = [r for r in engines if r.kind == "upstream" and not r.is_server]
    engines = released if len(released) > 1 else engines
    if len(engines) < 2 or not (models := set.intersection(*(r.answered for r in engines))):
        return ""
    clauses = set.intersection(
        *({(row.model, row.clause) for row in r.rows if ran(row)} for r in engines)
    )

    def differing(release: Release) -> str:
        broken = defaultdict(set)
        for row in release.rows:
            is_shared = row.model in models and (row.model, row.clause) in clauses
            if is_shared and answers.mark_of(row, release.findings_by_id) in answers.DIFFERING:
                broken[row.model].add(row.clause)
        apart = sum(found <= {*answers.OPTIONAL} for found in broken.values())
        more = f" ({apart} more only with speculation or beams)" * bool(apart)
        return f"{len(broken) - apart} on {quoted(release.label)}{more}"

    return (
        f"Of the {plural(len(models), 'model')} whose answers were compared on each engine, in the "
        f"clauses that each ran, these differ: {listed(list(map(differing, engines)), 12)}."
    )
