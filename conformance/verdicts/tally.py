"""What the cases of one clause came to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from portproof.adapters.process.protocol.messages import Capped, Declined
from portproof.adapters.signals import Race, noting_races
from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.known import Known
from portproof.conformance.known.symptoms import Symptom, fingerprint
from portproof.conformance.verdicts.caller import Caller
from portproof.conformance.verdicts.races import Raced, Races
from portproof.fixtures.case import Case
from portproof.reports.format.model import Kind, SweepRecord

#: A clause that goes on past its failures still ends after this many of the costly kinds.
_MOST_HALTS = {"hung": 1, "crashed": 8, "wrong": 8}


@dataclass(frozen=True, eq=False)
class Breach:
    case: Case
    violation: Violation
    #: The arguments that went as arrays, when it was the `many` facet that broke.
    swept: Sequence[str] = ()
    #: With the backend's answer, where that is at hand.
    seen: Symptom | None = None

    @property
    def lost_worker(self) -> bool:
        return self.violation.kind in ("crashed", "hung")

    @property
    def symptom(self) -> Symptom:
        return self.seen or Symptom(self.case, self.violation.kind, self.violation.message)


@dataclass
class Tally:
    #: The known failures that may excuse this clause.
    known: list[Known] = field(default_factory=list)
    #: For a common clause, those of the op's own clauses. They excuse only a lost worker.
    inherited: list[Known] = field(default_factory=list)
    #: Those that have lost the worker in this clause, and how. Their regions are then left alone.
    avoided: dict[Known, Kind] = field(default_factory=dict)
    cases: int = 0
    #: How many of those broke as a known failure says.
    excused: int = 0
    declined: int = 0
    why_declined: str | None = None
    #: The smallest breach that no known failure explains, and the smallest that one does.
    new: Breach | None = None
    old: Breach | None = None
    #: The known failures that were seen to happen.
    seen: list[Known] = field(default_factory=list)
    #: The public reports whose cases broke.
    tags: dict[str, None] = field(default_factory=dict)
    sweep: SweepRecord | None = None
    #: Why the latest case got no verdict, if it got none.
    last_unanswered: Skipped | Declined | None = None
    capped: int = 0
    why_capped: str | None = None
    #: Whether to go on past a failure without shrinking it, so as to find every failing input.
    exhaustive: bool = False
    #: When exhaustive, for each kind of new failure: the smallest, and the digests of all.
    smallest: dict[Kind, Breach] = field(default_factory=dict)
    found: dict[Kind, list[tuple[str, str]]] = field(default_factory=dict)
    #: The new failures that were costly, by kind.
    halts: Counter[str] = field(default_factory=Counter)
    #: Set once no more cases are to be tried: the digest of the input at which that was decided.
    ended_at: str | None = None
    #: Whether the clause is a *must*.
    must: bool = True
    races: Races = field(default_factory=Races)

    @property
    def only_raced(self) -> bool:
        """Whether there is a new breach, and none but races."""
        return self.new is not None and isinstance(self.new.violation, Raced)

    @property
    def is_broken(self) -> bool:
        return self.new is not None and not self.only_raced

    def shows(self, race: Race) -> bool:
        """Whether the clause's row reports this race, or another that came with it."""
        is_known = self.old is not None and isinstance(self.old.violation, Raced)
        breach = self.new or (self.old if is_known else None)
        return breach is not None and self.races.shows(breach.violation, race)

    def avoids(self, case: Case) -> bool:
        if self.ended_at:
            return True
        known = next((known for known in self.avoided if known.covers(case)), None)
        # A recorded set says nothing of the inputs after the one at which its run gave up.
        if known and known.failing_set and known.failing_set.last == fingerprint(case):
            self.ended_at = known.failing_set.last
        return known is not None

    def attempt(self, caller: Caller, case: Case) -> Breach | None:
        """Apply the clause to a case, and count it. Returns any breach, without recording it."""
        wrong, is_judged, self.last_unanswered = None, False, None
        with noting_races() as races:
            try:
                caller.check(case)
                is_judged = True
            except Skipped as skipped:
                self.last_unanswered = Skipped(str(skipped))  # Its frames may hold large arrays.
            except Declined as declined:
                self.last_unanswered = Declined(str(declined))
                self.decline(declined)
            except Violation as violation:
                wrong = violation
        raced = self.races.violation(races)
        self.cases += bool(is_judged or wrong or raced)
        if not (found := wrong or raced):
            return None
        breach = Breach(case, found, caller.swept, caller.symptom(case, found))
        if wrong:
            self.races.mention(raced, wrong)
        return breach

    def decline(self, declined: Declined, count: int = 1) -> None:
        if isinstance(declined, Capped):
            self.capped += count
            self.why_capped = self.why_capped or str(declined)
        else:
            self.declined += count
            self.why_declined = self.why_declined or str(declined)

    def explanation(self, breach: Breach) -> Known | None:
        """The first known failure that describes this breach."""
        excuses = [*self.known, *(self.inherited if breach.lost_worker else ())]
        return next((known for known in excuses if known.explains(breach.symptom)), None)

    def record(self, breach: Breach, known: Known | None = None) -> bool:
        """Note a breach. True if it is new, and the search should now shrink it or stop."""
        if breach.case.tag:
            self.tags[breach.case.tag] = None
        if (known := known or self.explanation(breach)) is None:
            self._record_new(breach)
            return not self.exhaustive and not isinstance(breach.violation, Raced)
        self.old, self.excused = _smaller(self.old, breach, self.must), self.excused + 1
        unseen = (other for other in self.known if other not in self.seen and other is not known)
        also = [other for other in unseen if other.explains(breach.symptom)]
        self.seen += [one for one in (known, *also) if one not in self.seen]
        if breach.violation.halts:
            self.avoided[known] = breach.violation.kind
        return False

    def _record_new(self, breach: Breach) -> None:
        self.new, kind = _smaller(self.new, breach, self.must), breach.violation.kind
        if self.exhaustive:
            symptom = breach.symptom
            self.smallest[kind] = _smaller(self.smallest.get(kind), breach, self.must)
            self.found.setdefault(kind, []).append((symptom.input_digest, symptom.digest))
        if breach.violation.halts:
            self.halts[kind] += 1
            if not self.exhaustive or self.halts[kind] >= _MOST_HALTS[kind]:
                self.ended_at = breach.symptom.input_digest


def _smaller(one: Breach | None, other: Breach, must: bool) -> Breach:
    """A failure counts as smaller than any mere warning, which must not hide it. Of two failures,
    a race gives way, and is left for a later clause."""

    def mildness(violation: Violation) -> int:
        if isinstance(violation, Raced):
            return 4 if violation.harmless else 2
        return 0 if violation.is_must else 1 if must else 3

    return min(one or other, other, key=lambda b: (mildness(b.violation), _size(b.case)))


def _size(value: Any) -> tuple[int, float]:
    """How many numbers there are, and then how large the scalars among them are."""
    if isinstance(value, np.ndarray):
        return value.size, 0
    if isinstance(value, (Mapping, list, tuple)):
        sizes = list(map(_size, value.values() if isinstance(value, Mapping) else value))
        return sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    return 1, abs(value) if isinstance(value, (int, float)) and value == value else 0
