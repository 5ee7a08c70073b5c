"""For a reader who comes with a model: the defects that reach it, and the release to pin."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from portproof.reports.format.finding import Finding, tested_releases, to_pin
from portproof.reports.scores.matrix import Cell, Column, Matrix
from portproof.reports.scores.stacks import Defects, Release, Stack, counts_as_defect, version_order


@dataclass(frozen=True)
class Band:
    """Neighbouring releases of a stack, in which the same defects reach a model."""

    #: Oldest first.
    versions: list[str]
    defects: list[Finding]
    #: The nearest tested release that ends every defect that some release ends.
    pin: str | None
    #: The defects that are in the pinned release too.
    after: list[Finding]


@dataclass
class Answer:
    """What is known of one model on one stack."""

    stack: Stack
    #: The findings about this model in particular.
    own: list[Finding]
    #: Newest first.
    bands: list[Band]
    #: Its token counts, where a run compared them or tried to.
    cells: list[tuple[Release, Column, Cell]]
    #: Findings that those counts met, but that lie in another package or in a port.
    borrowed: list[Finding]

    @property
    def defects(self) -> Defects:
        return Defects.of(self.own)

    @property
    def elsewhere(self) -> list[Finding]:
        """Its defects that are in none of the bands' releases."""
        banded = {finding.id for band in self.bands for finding in band.defects}
        return [f for f in self.own if counts_as_defect(f) and f.id not in banded]


@dataclass
class Model:
    #: The transformers `model_type`, where there is one.
    key: str
    #: As people write it. Empty if no finding says.
    name: str
    answers: list[Answer] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.name or self.key

    def cells_of(self, release: Release) -> list[tuple[Column, Cell]]:
        every = (cell for answer in self.answers for cell in answer.cells)
        return [(column, cell) for owner, column, cell in every if owner is release]

    @property
    def notable(self) -> bool:
        """Whether a defect is about this model, or a clause broke or could not be checked."""
        states = {cell.state for answer in self.answers for _, _, cell in answer.cells}
        faults = states & {"fail", "known", "warn", "error"}
        return bool(faults) or any(answer.defects.words for answer in self.answers)


def _plain(name: str) -> str:
    """The same for "Gemma 3" and "gemma3"."""
    return re.sub(r"[\W_]+", "", name).lower() or name


def _names(finding: Finding) -> list[str]:
    """The models that a finding's heading lists, such as "LLaVA-NeXT and Gemma 3"."""
    heading = finding.model or "Any model"
    return [] if heading.startswith("Any ") else re.split(r",? and |, ", heading)


def _subjects(finding: Finding) -> list[str]:
    """The models that it is about; none if all. One with no grade has only its heading to say."""
    return finding.model_types or ([] if finding.grade else _names(finding))


def versions(stack: Stack) -> list[str]:
    """The releases that were checked here, or tested for one of the findings. Oldest first."""
    if stack.kind != "upstream":
        return []
    found = [release.version for release in stack.releases] + tested_releases(stack.findings)
    distinct = {str(version_order(version)): version for version in reversed(found) if version}
    return sorted(distinct.values(), key=version_order)


def _bands(stack: Stack, findings: Sequence[Finding]) -> list[Band]:
    had: dict[str, set[str]] = defaultdict(set)
    for release in stack.releases:
        had[release.version] |= {finding.id for finding in release.findings}

    def reaching(version: str) -> list[Finding]:
        return [f for f in findings if f.id in had[version] or f.affects(version)]

    def fate(version: str) -> tuple[list[Finding], str | None]:
        return reaching(version), to_pin(findings, version)

    bands = [
        Band(list(same), defects, pin, reaching(pin) if pin else [])
        for (defects, pin), same in groupby(versions(stack), key=fate)
    ]
    return bands[::-1]


def _catalogue(matrix: Matrix, stacks: Sequence[Stack]) -> dict[str, Model]:
    """Every model that a run or a finding names, by its plain name."""
    findings = [finding for stack in stacks for finding in stack.findings]
    keys = [key for column in matrix.scored for key in column.models]
    keys += [key for finding in findings for key in finding.model_types]
    models = {key: Model(key, "") for key in keys}
    by_plain = {_plain(key): model for key, model in models.items()}
    for finding in findings:
        names = _names(finding)
        for name in names:
            if known := by_plain.get(_plain(name)):
                known.name = known.name or name
            elif not finding.grade and not finding.model_types:
                models[name] = by_plain[_plain(name)] = Model(name, name)
    return models


def build(matrix: Matrix, stacks: Sequence[Stack]) -> list[Model]:
    """In the order of their names."""
    models = _catalogue(matrix, stacks)
    for stack in stacks:
        about = defaultdict(list)
        for finding in stack.findings:
            for subject in _subjects(finding) or [""]:
                about[_plain(subject)].append(finding)
        cells = defaultdict(list)
        for release in reversed(stack.releases):
            for column, cell in release.cells:
                cells[cell.model].append((release, column, cell))
        filed = {finding.id for finding in stack.findings}
        bands: dict[tuple[str, ...], list[Band]] = {}  # Most models have the same ones.
        for key, model in models.items():
            rows = (row for _, _, cell in cells[key] for row in cell.rows)
            named = {id for row in rows for id in row.findings if id in matrix.findings}
            met = [matrix.findings[id] for id in sorted(named)]
            own = {f.id: f for f in (*about[_plain(key)], *met) if f.id in filed}
            reaching = own | {finding.id: finding for finding in about[""]}
            defects = {id: f for id, f in reaching.items() if counts_as_defect(f)}
            if own or defects or cells[key]:
                if tuple(defects) not in bands:
                    bands[tuple(defects)] = _bands(stack, list(defects.values()))
                borrowed = [finding for finding in met if finding.id not in filed]
                shown = bands[tuple(defects)] if defects else []
                model.answers.append(Answer(stack, [*own.values()], shown, cells[key], borrowed))
    return sorted(models.values(), key=lambda model: _plain(model.title))
