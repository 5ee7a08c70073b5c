"""Holds a list of packages against the findings."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from portproof.conformance.files.packages import Package
from portproof.reports.format.finding import (
    Finding,
    Trade,
    best_trade,
    plain_type,
    tested_releases,
    to_pin,
)
from portproof.reports.text import listed, plural


@dataclass(frozen=True)
class Advised:
    """One version of a package that has findings."""

    name: str
    #: None if it could not be told, and nothing was judged.
    version: str | None
    #: Whether the findings that matter were looked for in this very release.
    tested: bool
    tested_releases: list[str]
    #: Those that reach it, the reachable ones first.
    findings: list[Finding] = field(default_factory=list)
    pin: str | None = None
    #: Only when there is no pin.
    trade: Trade | None = None

    @property
    def reachable(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.reachable]

    @property
    def remaining(self) -> list[Finding]:
        """The reachable defects that are left once the pin, if any, is taken."""
        return [one for one in self.reachable if self.pin is None or one.affects(self.pin)]


@dataclass(frozen=True)
class Advice:
    source: str
    #: Empty for every model.
    model_types: list[str]
    packages: list[Advised]
    notices: list[str]

    @property
    def exit_code(self) -> int:
        return int(any(package.reachable for package in self.packages))


def advise(
    source: str, packages: Sequence[Package], findings: Sequence[Finding], types: Sequence[str]
) -> Advice:
    by_package: dict[str, list[Finding]] = {}
    for finding in findings:
        by_package.setdefault(canonicalize_name(finding.package or ""), []).append(finding)
    advice = Advice(source, list(types), [], [])
    for package in packages:
        if package.name in by_package:
            advice.packages.append(_judge(package, by_package[package.name], advice))
    if not advice.packages:
        advice.notices.append(
            f"There are findings only for {listed(sorted(by_package), 20)}, "
            f"and none of these is among the {plural(len(packages), 'package')} to be judged."
        )
    named = sorted({plain_type(name) for finding in findings for name in finding.model_types})
    for name in (name for name in types if plain_type(name) not in named):
        near = difflib.get_close_matches(plain_type(name), named, n=1)
        advice.notices.append(
            f"No finding names the model type {name!r}, which does not mean that it was checked."
            + (f" Did you mean {near[0]!r}?" if near else "")
        )
    return advice


def _judge(package: Package, findings: Sequence[Finding], advice: Advice) -> Advised:
    types = advice.model_types
    ours = [one for one in findings if not types or any(map(one.concerns, types))]
    releases = tested_releases(ours or findings)
    version = _version(package, releases, advice.notices)
    if version is None:
        return Advised(package.name, None, False, releases)
    tested = any(one.tested(version) for one in ours or findings)
    if not tested:
        advice.notices.append(
            f"{package.name} {version} was not tested. It is judged by the ranges of the findings, "
            "and may have defects that are not listed."
        )
    if later := [one.id for one in ours if one.reachable and _may_be_older(one, version)]:
        advice.notices.append(
            f"{package.name} {version} may also have what was only looked for in later releases, "
            f"if it has that code at all: {listed(later, 20)}."
        )
    live = sorted((one for one in ours if one.affects(version)), key=lambda f: not f.reachable)
    pin = to_pin(ours, version)
    trade = None if pin else best_trade(ours, version)
    return Advised(package.name, version, tested, releases, live, pin, trade)


def _may_be_older(finding: Finding, version: str) -> bool:
    """Whether it was there in the oldest release that was tried, and this one is older still."""
    oldest = next(iter(tested_releases([finding])), None)
    is_older = oldest in finding.seen_in and Version(version) < Version(oldest or "0")
    return is_older and not finding.affects(version)


def _version(package: Package, releases: Sequence[str], notices: list[str]) -> str | None:
    """The version to judge. An installer takes the newest that a range allows."""
    if package.version is not None:
        try:
            Version(package.version)
        except InvalidVersion:
            notices.append(f"{package.name} was not judged: {package.version!r} is no version.")
            return None
        return package.version
    if package.allowed is None:
        notices.append(
            f"{package.name} was not judged: it comes from a URL or a folder, with no version. "
            "Name the interpreter that has it installed."
        )
        return None
    allowed = SpecifierSet(package.allowed)
    ends = [part.version.removesuffix(".*") for part in allowed]
    version = max(allowed.filter([*releases, *ends]), key=Version, default=None)
    judged = f"so it is judged as {version}" if version else "and was not judged"
    notices.append(f"{package.name}{package.allowed} is not pinned, {judged}.")
    return version
