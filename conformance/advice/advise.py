"""Compares a list of packages with the findings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from portproof.conformance.errors import unknown
from portproof.conformance.files.packages import Package
from portproof.reports.format.finding import (
    Finding,
    Trade,
    best_trade,
    may_be_older,
    plain_type,
    tested_releases,
    to_pin,
    untried_brought,
)
from portproof.reports.text import listed, plural

#: The stacks that install transformers for its processors, and run models with their own code.
ENGINES = ("sglang", "tensorrt-llm", "vllm")


@dataclass(frozen=True)
class Advised:
    """One version of a package that has findings."""

    name: str
    #: None if it could not be told, and nothing was judged.
    version: str | None
    #: Whether the findings that matter were looked for in this very release.
    tested: bool
    tested_releases: list[str]
    #: Those that reach it and are not ignored, the harmful ones first.
    findings: list[Finding] = field(default_factory=list)
    pin: str | None = None
    #: Only when there is no pin.
    trade: Trade | None = None
    #: The ids of the findings that reach it, but that `--ignore` waives.
    ignored: list[str] = field(default_factory=list)
    #: The ids of the harmful defects that the file of `--against` has too.
    inherited: list[str] = field(default_factory=list)
    #: The ids of the findings that lie in code which the file's engines do not call.
    not_called: list[str] = field(default_factory=list)
    #: The ids of what could not be tried, and comes with the pin or the trade-off.
    brings_untried: list[str] = field(default_factory=list)

    @property
    def harmful(self) -> list[Finding]:
        return [one for one in self.findings if one.harmful and one.id not in self.not_called]

    @property
    def untried(self) -> list[Finding]:
        return [one for one in self.findings if one.untried and one.id not in self.not_called]

    @property
    def counted(self) -> list[Finding]:
        """The defects that make the exit code 1."""
        return [finding for finding in self.harmful if finding.id not in self.inherited]

    @property
    def remaining(self) -> list[Finding]:
        """The harmful defects that are left once the pin, if any, is taken."""
        return [one for one in self.harmful if self.pin is None or one.affects(self.pin)]


@dataclass(frozen=True)
class Baseline:
    """The file of `--against`."""

    source: str
    packages: Sequence[Package]


@dataclass(frozen=True)
class Advice:
    source: str
    #: Empty for every model.
    model_types: list[str]
    packages: list[Advised] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    #: What keeps the findings from vouching for the file.
    gaps: list[str] = field(default_factory=list)
    against: str | None = None
    #: The harmful defects of that file which this one does not have.
    fixed: list[Finding] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 1 if any(package.counted for package in self.packages) else 3 if self.gaps else 0


def advise(
    source: str,
    packages: Sequence[Package],
    findings: Sequence[Finding],
    types: Sequence[str],
    ignored: Collection[str] = (),
    baseline: Baseline | None = None,
    direct: bool = False,
) -> Advice:
    """`direct` says that the project calls transformers itself, though it has an engine too."""
    ids = [finding.id for finding in findings]
    for id in (id for id in ignored if id not in ids):
        raise unknown("finding", id, ids)
    by_package: dict[str, list[Finding]] = {}
    for finding in findings:
        by_package.setdefault(canonicalize_name(finding.package or ""), []).append(finding)
    advice = Advice(source, list(types), against=baseline.source if baseline else None)
    before = baseline.packages if baseline else ()
    names = {package.name for package in packages}
    engines, old_engines = _engines(packages), _engines(before)
    judged: dict[str, Sequence[Finding]] = {}
    for name, own in by_package.items():
        callers = (engines, old_engines) if name == "transformers" and not direct else ([], [])
        judge = _Judge(own, ignored, *callers, advice)
        judged[name] = judge.findings
        judge.all([p for p in packages if p.name == name], [p for p in before if p.name == name])
    for package in packages:
        like = [name for name in by_package if name in package.name != name and package.unnamed]
        if like and package.name not in by_package and not _is_among(package, before):
            advice.gaps.append(
                f"The URL or folder that ends in {package.name} does not say which package it "
                f"holds. Write its name before it, as in `{like[0]} @ URL`."
            )
    if not advice.packages:
        advice.gaps.append(
            f"There are findings only for {listed(sorted(by_package), 20)}, "
            f"and none of these is among the {plural(len(packages), 'package')} to be judged."
        )
    elif "transformers" not in names:
        could = judged.get("transformers", ())
        for name in engines:
            is_new = name not in old_engines or any(p.name == "transformers" for p in before)
            matters = any(f.may_harm and f.reaches_users_of(name) for f in could)
            (advice.gaps if is_new and matters else advice.notices).append(
                f"{name} installs transformers, which this file does not list. A lockfile does."
            )
    if any(package.not_called for package in advice.packages):
        advice.notices.append(
            f"Of transformers' findings, only those that reach you through {listed(engines)} were "
            "counted. If you also run its models or pipelines, yourself or through an engine's "
            "Transformers backend, add --direct."
        )
    named = {plain_type(name) for finding in findings for name in finding.model_types}
    for name in (name for name in types if plain_type(name) not in named):
        advice.notices.append(
            f"No finding names {name}, so only those about every model were counted. "
            f"To test it, run `portproof check` with --model {name}."
        )
    return advice


def _engines(packages: Sequence[Package]) -> list[str]:
    return [name for name in ENGINES if any(p.name == name and not p.optional for p in packages)]


def _reaches(finding: Finding, callers: Sequence[str]) -> bool:
    return not callers or any(map(finding.reaches_users_of, callers))


def _is_among(package: Package, others: Sequence[Package]) -> bool:
    return any(package == other and package.place == other.place for other in others)


class _Judge:
    """Adds to the advice what the findings of one package say."""

    def __init__(
        self,
        findings: Sequence[Finding],
        ignored: Collection[str],
        callers: Sequence[str],
        old_callers: Sequence[str],
        to: Advice,
    ) -> None:
        """With `callers`, the project uses the package only through those. `old_callers` are those
        of the baseline."""
        types, self.advice, self.old_callers = to.model_types, to, old_callers
        ours = [one for one in findings if not types or any(map(one.concerns, types))]
        self.evidence = ours or findings
        self.releases = tested_releases(self.evidence)
        self.waived = [one for one in ours if one.id in ignored]
        kept = [one for one in ours if one.id not in ignored]
        self.findings = [one for one in kept if _reaches(one, callers)]
        self.not_called = [one for one in kept if one not in self.findings]

    def all(self, packages: Sequence[Package], before: Sequence[Package]) -> None:
        old = list(filter(None, map(self._version, before)))
        reached = [one for one in self.findings if _reaches(one, self.old_callers)]
        met = [one for one in reached if any(map(one.affects, old))]
        had = [one for one in met if one.harmful]
        judged = [self._one(package) for package in packages]
        for package, advised in zip(packages, judged, strict=True):
            inherited = [one.id for one in advised.harmful if one in had]
            self.advice.packages.append(replace(advised, inherited=inherited))
            # A doubt about a package that the change leaves alone is not one that it brings.
            doubts = self.advice.notices if _is_among(package, before) else self.advice.gaps
            doubts += (said := list(self._doubts(package, advised.version, old)))
            if not said and not advised.tested:
                self.advice.notices.append(
                    f"{package.name} {advised.version} was not tested. It lies between releases "
                    "that were, and is judged by the ranges of the findings."
                )
            for one in advised.untried:
                (self.advice.notices if one in met else self.advice.gaps).append(
                    f"{package.name} {advised.version} has {one.id}, whose effect on a user could "
                    "not be tried."
                )
        if all(advised.version for advised in judged):
            left = [one for advised in judged for one in advised.findings]
            self.advice.fixed.extend(one for one in had if one not in left)

    def _one(self, package: Package) -> Advised:
        if (version := self._version(package)) is None:
            return Advised(package.name, None, False, self.releases)
        tested = not package.inexact and any(one.tested(version) for one in self.evidence)
        live = [one for one in self.findings if one.affects(version)]
        live.sort(key=lambda finding: not finding.harmful)
        pin = to_pin(self.findings, version)
        trade = None if pin else best_trade(self.findings, version)
        ignored = [one.id for one in self.waived if one.affects(version)]
        aside = [one for one in self.not_called if one.affects(version)]
        offered = trade.version if trade else pin
        brought = untried_brought(self.findings, version, offered) if offered else []
        return Advised(
            *(package.name, version, tested, self.releases, [*live, *aside], pin, trade, ignored),
            not_called=[one.id for one in aside if one.may_harm],
            brings_untried=[one.id for one in brought],
        )

    def _version(self, package: Package) -> str | None:
        """The version to judge. An installer takes the newest that a range allows."""
        if package.allowed is not None:
            allowed = SpecifierSet(package.allowed)
            ends = [part.version.removesuffix(".*") for part in allowed]
            return max(allowed.filter([*self.releases, *ends]), key=Version, default=None)
        try:
            Version(package.version or "")
        except InvalidVersion:
            return None
        return package.version

    def _doubts(self, package: Package, version: str | None, old: Sequence[str]) -> Iterator[str]:
        """Why the package may have defects that the findings do not show."""
        name = package.name
        if package.allowed is not None:
            judged = f"so it is judged as {version}" if version else "and was not judged"
            yield f"{name}{package.allowed} is not pinned, {judged}."
        elif package.version and not version:
            yield f"{name} was not judged: {package.version!r} is no version."
        elif not version:
            yield (
                f"{name} was not judged: it comes from a URL or a folder, with no version. "
                "Name the interpreter that has it installed."
            )
        if version is None:
            return
        release, span = Version(Version(version).public), list(map(Version, self.releases))
        if package.inexact or (release.is_prerelease and release not in span):
            yield f"{name} is judged as {version}, but its code need not be that of any release."
        elif not span or not span[0] <= release <= span[-1]:
            side = "older" if span and release < span[0] else "newer"
            yield (
                f"{name} {version} was not tested, and is {side} than every release that was. "
                f"To test it, run `portproof check {name}=={version}`."
            )
        unsure = (one for one in self.findings if one.may_harm and may_be_older(one, version))
        brought = [
            one.id
            for one in unsure
            if not any(one.affects(other) or may_be_older(one, other) for other in old)
        ]
        if brought:
            yield (
                f"{name} {version} may also have what was only looked for in later releases, "
                f"if it has that code at all: {listed(brought, 20)}."
            )
