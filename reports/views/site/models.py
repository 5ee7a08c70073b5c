"""For a reader who comes with a model: each stack's answer, its defects, and the release to pin."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from portproof.reports.format.finding import (
    Finding,
    Trade,
    best_trade,
    may_be_older,
    tested_releases,
    to_pin,
    untried_brought,
)
from portproof.reports.scores.answers import DIFFERING, NOT_ASKED, Answer
from portproof.reports.scores.matrix import Matrix
from portproof.reports.scores.stacks import Defects, Release, Stack, version_order


@dataclass(frozen=True)
class Band:
    """Neighbouring releases of a stack, in which the same defects reach a model."""

    #: Oldest first.
    versions: list[str]
    defects: Defects
    #: What `advise` gives: a release to pin, or else the best trade-off, or neither.
    pin: str | None
    trade: Trade | None
    #: The harmful defects that are in the pinned release too.
    after: list[Finding]
    #: What the release that is advised brings, and that could not be tried.
    risks: list[Finding]
    #: What was only looked for in later releases, and was found in the first of them.
    unsought: list[Finding]


@dataclass
class OnStack:
    """What is known of one model on one stack."""

    stack: Stack
    #: The findings that name this model or that its rows met: the stack's own, and other packages'.
    own: list[Finding]
    borrowed: list[Finding]
    #: Other packages' findings that reach the stack's users whatever their model.
    general: list[Finding]
    #: Newest first.
    bands: list[Band]

    @property
    def inherited(self) -> list[Finding]:
        """Other packages' findings that may harm the users of a release that was checked."""
        had = {finding.id for release in self.stack.releases for finding in release.borrowed}
        return [f for f in (*self.borrowed, *self.general) if f.may_harm and f.id in had]

    @property
    def elsewhere(self) -> list[Finding]:
        """Those that are in none of the bands' releases, or in no package that they ran with."""
        shown = [f for band in self.bands for f in (*band.defects.harmful, *band.defects.untried)]
        shown += self.inherited
        return [f for f in (*self.own, *self.borrowed) if f.may_harm and f not in shown]


@dataclass
class Model:
    #: The transformers `model_type`, where there is one.
    key: str
    #: As people write it. Empty if no finding says.
    name: str
    stacks: list[OnStack] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.name or self.key

    def answer(self, release: Release) -> Answer:
        return release.answers.get(self.key, NOT_ASKED)

    def on(self, release: Release) -> OnStack | None:
        return next((one for one in self.stacks if release in one.stack.releases), None)

    def defects(self, release: Release) -> Defects:
        """The findings about this model in particular that the release has."""
        about = [*one.own, *one.borrowed] if (one := self.on(release)) else []
        return Defects.of(finding for finding in about if finding.id in release.findings_by_id)


def grouped(models: Sequence[Model], releases: Sequence[Release]) -> dict[str, list[Model]]:
    """The models of each table, by the words that follow their number. The most news is first."""
    titles = (
        "with a difference or an error on some stack",
        "with the same answer on every stack that compared it",
        "whose answer was compared on no stack",
        "that no run asked for, and that a finding names",
    )
    found: dict[str, list[Model]] = {title: [] for title in titles}
    for model in models:
        results = {r.answers[model.key].result for r in releases if model.key in r.answers}
        fits = (
            results & {*DIFFERING, "error", "minor"},
            results & {"pass", "partial"},
            results,
            True,
        )
        found[next(title for title, fit in zip(titles, fits, strict=True) if fit)].append(model)
    return {title: some for title, some in found.items() if some}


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


def _versions(stack: Stack) -> list[str]:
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

    def fate(version: str) -> tuple[list[Finding], list[Finding], str | None, Trade | None]:
        pin = to_pin(findings, version)
        unsought = [f for f in findings if may_be_older(f, version) and f.id not in had[version]]
        return reaching(version), unsought, pin, None if pin else best_trade(findings, version)

    bands = []
    for (has, unsought, pin, trade), same in groupby(_versions(stack), key=fate):
        versions, advised = list(same), trade.version if trade else pin
        after = Defects.of(reaching(pin)).harmful if pin else []
        risks = untried_brought(findings, versions[0], advised) if advised else []
        bands.append(Band(versions, Defects.of(has), pin, trade, after, risks, unsought))
    return bands[::-1]


def _catalogue(matrix: Matrix, stacks: Sequence[Stack]) -> dict[str, Model]:
    """Every model that a run or a finding names, by its plain name."""
    findings = [finding for stack in stacks for finding in (*stack.findings, *stack.inherited)]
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


def _met(stack: Stack, key: str, matrix: Matrix) -> list[Finding]:
    """The findings that a model's rows name. A folder or a hub id is no `model_type`, so it also
    has those that a run of it alone recorded as reaching it."""
    cells = [pair for r in stack.releases if key in r.answers for pair in r.answers[key].cells]
    named = {id for _, cell in cells for row in cell.rows for id in row.findings}
    recorded = {
        id for column, _ in cells if len(column.models) == 1 for id in column.backend.defects
    }
    found = filter(None, map(matrix.findings.get, sorted(named | recorded)))
    return [finding for finding in found if finding.id in named or finding.model_types]


def build(matrix: Matrix, stacks: Sequence[Stack]) -> list[Model]:
    """In the order of their names."""
    models = _catalogue(matrix, stacks)
    for stack in stacks:
        about = defaultdict(list)
        for finding in (*stack.findings, *stack.inherited):
            for subject in _subjects(finding) or [""]:
                about[_plain(subject)].append(finding)
        filed = {finding.id for finding in stack.findings}
        bands: dict[tuple[str, ...], list[Band]] = {}  # Most models have the same ones.
        for key, model in models.items():
            named = {f.id: f for f in (*about[_plain(key)], *_met(stack, key, matrix))}
            general = [f for f in about[""] if f.may_harm and f.id not in named]
            defects = [f for f in (*named.values(), *general) if f.id in filed and f.may_harm]
            if named or general or any(key in release.answers for release in stack.releases):
                if (ids := tuple(finding.id for finding in defects)) not in bands:
                    bands[ids] = _bands(stack, defects) if defects else []
                own = [f for f in named.values() if f.id in filed]
                borrowed = [f for f in named.values() if f.id not in filed]
                general = [finding for finding in general if finding.id not in filed]
                model.stacks.append(OnStack(stack, own, borrowed, general, bands[ids]))
    return sorted(models.values(), key=lambda model: _plain(model.title))
