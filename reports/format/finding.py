"""A known defect, as results files and the files of known failures hold it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from packaging.specifiers import InvalidSpecifier
from packaging.utils import canonicalize_name

from portproof.reports.text import listed
from portproof.versions import in_range
from portproof.versions import release as _release

Grade = Literal[
    "wrong-answer",
    "failed-request",
    "reachable",
    "untried",
    "defaults-only",
    "negligible",
    "invalid-input",
    "stated-limit",
    "unreachable",
]
#: Each grade in plain words, the gravest first. Only stored runs and users' own files say
#: "reachable" or "defaults-only".
GRADES: dict[Grade, str] = {
    "wrong-answer": "a wrong answer",
    "failed-request": "a failed request",
    "reachable": "reaches users",
    "untried": "could not be tried",
    "defaults-only": "could not be tried with a released model's settings",
    "negligible": "negligible",
    "invalid-input": "invalid input only",
    "stated-limit": "a stated limit",
    "unreachable": "unreachable",
}


@dataclass(frozen=True)
class Finding:
    """A defect that is known, in words for a reader."""

    id: str
    title: str
    package: str | None = None
    versions: str | None = None
    fixed_in: str | None = None
    #: The model family that it affects.
    model: str | None = None
    effect: str | None = None
    trigger: str | None = None
    expected: str | None = None
    actual: str | None = None
    #: Why the expected value is the right one.
    why: str | None = None
    #: Python that shows it without Portproof, and what that prints.
    snippet: str | None = None
    prints: str | None = None
    #: What it does to a user of the stack. None in a run from before findings were graded.
    grade: Grade | None = None
    workaround: str | None = None
    #: Upstream's own issue or fix.
    upstream: str | None = None
    #: The releases that were tested, and did or did not have it.
    seen_in: list[str] = field(default_factory=list)
    not_in: list[str] = field(default_factory=list)
    #: The transformers `model_type` of each model that it affects; empty for all.
    model_types: list[str] = field(default_factory=list)
    #: When a size or a length triggers it: which everyday inputs were compared with the trigger,
    #: how many they were, and those that reach it. Portproof works these out from the regions.
    common: str | None = None
    common_tried: int = 0
    common_reached: list[str] = field(default_factory=list)
    #: What the snippet prints with the argument `--workaround`, and the releases that showed the
    #: defect and then printed that.
    workaround_prints: str | None = None
    worked_around_in: list[str] = field(default_factory=list)
    #: The family whose tiny checkpoint stood in for the released model that the snippet names.
    tiny: str | None = None
    #: The other packages whose users it reaches too, because they call the code that has it. Its
    #: versions are still those of its own package.
    through: list[str] = field(default_factory=list)

    @property
    def harmful(self) -> bool:
        """Whether it was seen to give a user a wrong answer or a failed request."""
        return self.grade in ("wrong-answer", "failed-request", "reachable")

    @property
    def untried(self) -> bool:
        """Whether its effect on a user is unknown. That must never read as safe."""
        return self.grade in ("untried", "defaults-only", None)

    @property
    def may_harm(self) -> bool:
        """Whether it is harmful, or has not been shown not to be."""
        return self.harmful or self.untried

    @property
    def reach(self) -> str | None:
        """Such as "Reached by 2 of 30 usual clip lengths: 30 s and 90 s."."""
        if self.common is None:
            return None
        among = f"of {self.common_tried} {self.common}"
        if not self.common_reached:
            return f"Reached by none {among}."
        return f"Reached by {len(self.common_reached)} {among}: {listed(self.common_reached, 4)}."

    def reaches_users_of(self, package: str) -> bool:
        """Whether it is that package's own, or lies in code of another which that package calls."""
        names = [self.package or "", *self.through]
        return canonicalize_name(package) in map(canonicalize_name, names)

    def affects(self, version: str) -> bool:
        """Whether the version lies in its range. A range that cannot be read holds every one."""
        try:
            return in_range(version, self.versions or "")
        except InvalidSpecifier:
            return True

    def tested(self, version: str) -> bool:
        """Whether it was looked for in this very release."""
        return _release(version) in map(_release, [*self.seen_in, *self.not_in])

    def concerns(self, model_type: str) -> bool:
        """Whether it is about this model, or about every model."""
        return not self.model_types or plain_type(model_type) in map(plain_type, self.model_types)


def plain_type(model_type: str) -> str:
    """One spelling for "llava_next" and "LLaVA-NeXT"."""
    return model_type.strip().lower().replace("-", "_")


def tested_releases(findings: Iterable[Finding]) -> list[str]:
    """Every release in which one of them was looked for, the oldest first."""
    return sorted({v for one in findings for v in [*one.seen_in, *one.not_in]}, key=_release)


def may_be_older(finding: Finding, version: str) -> bool:
    """Whether it was there in the oldest release that was tried, and this one is older still."""
    oldest = next(iter(tested_releases([finding])), None)
    is_older = oldest in finding.seen_in and _release(version) < _release(oldest or "0")
    return is_older and not finding.affects(version)


def nearest_without(findings: Sequence[Finding], version: str) -> str | None:
    """The nearest release that was tested for all these findings of one package, and had none."""
    return next(iter(_without(findings, version)), None)


def to_pin(findings: Sequence[Finding], version: str) -> str | None:
    """What to install in place of `version`, given all the findings of its package that matter.

    It is the nearest tested release that ends every harmful defect which some release ends,
    and brings no other. None if there is nothing to end, or no such release.
    """
    harmful = [one for one in findings if one.harmful]
    live = [one for one in harmful if one.affects(version)]
    others = [one for one in harmful if one not in live]
    ending = [one for one in live if _without([one], version)]
    fixed = [one for one in ending if one.fixed_in]
    for wanted in (ending, fixed):
        for release in _without(wanted, version):
            if not any(one.affects(release) for one in others):
                return release
    return None


@dataclass(frozen=True)
class Trade:
    """A release that ends some harmful defects, and brings others."""

    version: str
    ends: list[str]
    brings: list[str]


def best_trade(findings: Sequence[Finding], version: str) -> Trade | None:
    """For when there is nothing to pin: the tested release that ends the most harmful defects
    of `version`. Of several, it is the one that brings the fewest, and then the oldest."""
    harmful = [one for one in findings if one.harmful]
    live = [one for one in harmful if one.affects(version)]
    ended: dict[str, list[str]] = {}
    for one in live:
        for release in _without([one], version):
            ended.setdefault(release, []).append(one.id)
    trades = [
        Trade(release, ends, [f.id for f in harmful if f not in live and f.affects(release)])
        for release, ends in sorted(ended.items(), key=lambda item: _release(item[0]))
    ]
    return min(trades, key=lambda trade: (-len(trade.ends), len(trade.brings)), default=None)


def untried_brought(findings: Iterable[Finding], version: str, release: str) -> list[Finding]:
    """What a move from `version` to `release` brings that could not be tried."""
    return [f for f in findings if f.untried and f.affects(release) and not f.affects(version)]


def _without(findings: Sequence[Finding], version: str) -> list[str]:
    """Later releases first. An earlier one is offered only if the defects are new: that is, if
    no release between it and this one was seen to have them."""
    here = _release(version)
    clear = [
        release
        for release in tested_releases(findings)
        if all(_release(release) in map(_release, one.not_in) for one in findings)
    ]
    seen = [_release(release) for one in findings for release in one.seen_in]
    later = [release for release in clear if _release(release) > here]
    earlier = [
        release
        for release in reversed(clear)
        if _release(release) < here and not any(_release(release) < bad < here for bad in seen)
    ]
    return [*later, *earlier]
