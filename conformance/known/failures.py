"""A known failure, and the file in which a user lists their own."""

from __future__ import annotations

import fnmatch
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from portproof.adapters.process.protocol.messages import Description, Offer
from portproof.conformance.authoring.clause import Clause, matches
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.files import casefile
from portproof.conformance.files.bounds import bounded
from portproof.conformance.files.userfiles import (
    read_toml,
    require_format,
    require_keys,
)
from portproof.conformance.known.regions import Test, by_name, compile_region, mentions
from portproof.conformance.known.symptoms import KINDS, FailingSet, Symptom, fingerprint
from portproof.fixtures.case import Case
from portproof.reports.format.finding import Finding
from portproof.reports.format.renamed import backend_now
from portproof.reports.store import ResultsError, from_json
from portproof.versions import in_range

FORMAT = 1


class _Table(TypedDict, total=False):
    """What a user may write under `[[known]]`."""

    clause: str
    also: list[str]
    backend: str
    entry: str
    package: str
    versions: str
    case: dict[str, Any] | str
    case_file: str
    region: str
    finding: str
    reason: str
    kind: str | list[str]
    symptom: str
    failing: str
    models: list[str]


@dataclass(frozen=True, eq=False)
class Known:
    """One `[[known]]` table, or one entry of a finding's matcher.

    Its case and region are read when they are first needed. In a matcher the region and the symptom
    are functions, which take by name what a table's expressions may use.
    """

    clause: str
    also: Sequence[str] = ()
    backend: str | None = None
    entry: str | None = None
    package: str | None = None
    versions: str | None = None
    case: Mapping[str, Any] | str | None = None
    case_file: str | None = None
    region: str | Test | None = None
    finding: str | None = None
    reason: str | None = None
    kind: str | Sequence[str] | None = None
    symptom: str | Test | None = None
    failing: str | None = None
    models: Sequence[str] = ()
    #: In a matcher: this way of failing is not in every release or model that has the finding, so
    #: its absence is no news.
    sometimes: bool = False
    #: In a matcher: the inputs that harm a user, if those are only a part of the region.
    harms: Test | None = None
    #: Where it was written.
    path: Path = Path()
    bundled: bool = False

    @property
    def op(self) -> str:
        return self.clause.partition(".")[0]

    def concerns(
        self, name: str, description: Description, offer: Offer, model_type: str = ""
    ) -> bool:
        """Whether it is about this entry of the backend with this name, at this version."""
        if offer.key.op != self.op or self.entry not in (None, offer.key.entry):
            return False
        if self.models and not any(fnmatch.fnmatchcase(model_type, m) for m in self.models):
            return False
        names = (None, name, name.partition("@")[0], short_name(name), description.family)
        meant = {self.backend, self.backend and backend_now(self.backend, self.op)}
        if meant.isdisjoint(names) or (self.bundled and offer.package is None):
            return False
        package = description.packages.get(self.package or offer.package or "")
        return not self.versions or bool(package and in_range(package["version"], self.versions))

    def excuses(self, clause: Clause) -> bool:
        return clause.id == self.clause or any(matches(clause, pattern) for pattern in self.also)

    @functools.cached_property
    def example(self) -> Case | None:
        """The case that reproduces it."""
        clause = registry.clause(self.clause)
        if self.case_file is not None:
            return casefile.load(self.path.parent / self.case_file).case
        if self.case is None:
            return None
        if not isinstance(self.case, str):
            case = casefile.as_case(clause, casefile.decode(self.case))
            if not clause.refusal:
                casefile.require_valid(clause, case)
                return case
        for fixed in clause.cases.each("quick"):
            if self.case in (fixed.name, casefile.encode(fixed) if clause.refusal else None):
                return fixed
        names = filter(None, (fixed.name for fixed in clause.cases.each("quick")))
        raise unknown(f"case of {clause.id},", str(self.case), names)

    @property
    def kinds(self) -> Sequence[str] | None:
        """The kinds of failure that it excuses. None when it does not say."""
        if self.kind is None and self.region == "True" and (self.reason or "").endswith(" differs"):
            return ["wrong"]  # As the first release's --write-known recorded a wrong answer.
        return [self.kind] if isinstance(self.kind, str) else self.kind

    @functools.cached_property
    def failing_set(self) -> FailingSet | None:
        return None if self.failing is None else FailingSet.read(self.path.parent / self.failing)

    @functools.cached_property
    def covers(self) -> Callable[[Case], bool]:
        """Whether a case is among those that it is about, however that case fails.

        With no region it covers its failing set, or else its own case, or else the whole clause.
        """
        if callable(self.region):
            return by_name(self.region)
        if self.region is not None:
            return compile_region(self.region, self._arguments())
        if self.failing_set is None and self.example is None:
            return lambda case: True
        inputs = self.failing_set.inputs if self.failing_set else [fingerprint(self.example)]
        return lambda case: fingerprint(case) in inputs

    def explains(self, symptom: Symptom) -> bool:
        """Whether this is the failure that it describes: on such a case, and in such a way."""
        if self.kinds is not None and symptom.kind not in self.kinds:
            return False
        if self.failing_set and self.region is None:
            if not self.failing_set.has(symptom):
                return False
        elif not self.covers(symptom.case):
            return False
        if self.symptom is None:
            return True
        seen = {"actual": symptom.actual, "message": symptom.message}
        if symptom.tokens:
            seen["tokens"] = symptom.tokens
        if mentions(self.symptom, "expected"):
            seen["expected"] = symptom.expected()
        return self._shows({**symptom.case, **seen})

    def validate(self) -> None:
        registry.clause(self.clause)
        clauses = registry.op(self.op).clauses
        for pattern in self.also:
            if not any(matches(clause, pattern) for clause in clauses):
                raise unknown("clause", pattern, (clause.id for clause in clauses))
        covers, example, _ = self.covers, self.example, self._shows
        for test, names in ((self.region, self._arguments()), (self.symptom, self._seen())):
            for name in inspect.getfullargspec(test).args if callable(test) else ():
                if name not in names:
                    raise unknown("parameter", name, names)
        with bounded("its region"):
            if example is not None and not covers(example):
                raise UsageError("its case does not lie in its region")

    @functools.cached_property
    def _shows(self) -> Callable[[Mapping[str, Any]], bool]:
        if callable(self.symptom):
            return by_name(self.symptom)
        return compile_region(self.symptom or "True", self._seen(), "symptom")

    def _seen(self) -> set[str]:
        names = {*self._arguments(), "actual", "expected", "message"}
        return names | ({"tokens"} if registry.op(self.op).tokens else set())

    def _arguments(self) -> set[str]:
        op = registry.op(self.op)
        first = [next(iter(c.cases.fixed("quick")), Case()) for c in op.clauses if c.facet]
        return {*op.parameters, *(name for case in first for name in case)}


@dataclass(frozen=True)
class Ledger:
    known: list[Known]
    findings: dict[str, Finding]


def read(path: Path) -> Ledger:
    """A user's file, checked in full."""
    document, where = read_toml(path), str(path)
    found = Ledger([], {})
    try:
        require_format(document, FORMAT)
        require_keys(document, ("format", "finding", "known"))
        for kind in ("finding", "known"):
            if not isinstance(tables := document.get(kind, []), list):
                raise UsageError(f"each entry must start with [[{kind}]], in double brackets")
            for number, table in enumerate(tables, 1):
                where = f"{path}, [[{kind}]] number {number}"
                if kind == "finding":
                    finding = from_json(Finding, table)
                    found.findings[finding.id] = finding
                else:
                    found.known.append(_known(path, table, found.findings))
    except (ResultsError, UsageError, TypeError, ValueError) as error:
        raise UsageError(f"{where}: {error}") from None
    return found


def short_name(backend: str) -> str:
    """Without its interpreter or folder, which depend on where the run is started."""
    return Path(backend.partition("@")[0]).name


def _known(path: Path, table: Any, findings: Mapping[str, Finding]) -> Known:
    require_keys(table, _Table.__annotations__, required=["clause"])
    known = Known(path=path, **from_json(_Table, table))
    if known.op in registry.MODEL_OPS and known.finding in findings and not known.models:
        known = replace(known, models=findings[known.finding or ""].model_types)
    for kind in known.kinds or ():
        if kind not in KINDS:
            raise unknown("kind", kind, KINDS)
    if known.finding is None and not (known.reason or "").strip():
        raise UsageError("it needs a reason")
    if known.finding is not None and known.finding not in findings:
        raise unknown("finding", known.finding, findings)
    try:
        SpecifierSet(known.versions or "")
    except InvalidSpecifier:
        raise UsageError(f'versions is {known.versions!r}, not a range like ">=1.2,<2"') from None
    known.validate()
    return known
