"""What the cases of one clause came to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from portproof.adapters.protocol.messages import Declined
from portproof.conformance.clause import Skipped
from portproof.conformance.compare import Violation
from portproof.conformance.engine.caller import Caller
from portproof.conformance.known import Known
from portproof.fixtures.case import Case
from portproof.reports.model import Kind, SweepRecord


@dataclass(frozen=True, eq=False)
class Breach:
    case: Case
    violation: Violation
    #: The arguments that went as arrays, when it was the `many` facet that broke.
    swept: Sequence[str] = ()

    @property
    def lost_worker(self) -> bool:
        return self.violation.kind in ("crashed", "hung")


@dataclass
class Tally:
    #: The known failures whose regions excuse this clause.
    known: list[Known] = field(default_factory=list)
    #: For a common clause, those of the op's own clauses. They excuse only a lost worker.
    inherited: list[Known] = field(default_factory=list)
    #: Those that have lost the worker in this clause, and how. Their regions are then left alone.
    avoided: dict[Known, Kind] = field(default_factory=dict)
    cases: int = 0
    declined: int = 0
    why_declined: str | None = None
    #: The smallest breach outside all regions, and the smallest inside one.
    new: Breach | None = None
    old: Breach | None = None
    #: The known failures that were seen to happen.
    seen: list[Known] = field(default_factory=list)
    #: The public reports whose cases broke.
    tags: dict[str, None] = field(default_factory=dict)
    sweep: SweepRecord | None = None

    def avoids(self, case: Case) -> bool:
        return any(known.covers(case) for known in self.avoided)

    def attempt(self, caller: Caller, case: Case) -> Breach | None:
        """Apply the clause to a case, and count it. Returns any breach, without recording it."""
        try:
            caller.check(case)
        except Skipped:
            return None
        except Declined as declined:
            self.decline(declined)
            return None
        except Violation as violation:
            self.cases += 1
            return Breach(case, violation)
        self.cases += 1
        return None

    def decline(self, declined: Declined, count: int = 1) -> None:
        self.declined += count
        self.why_declined = self.why_declined or str(declined)

    def record(self, breach: Breach, known: Known | None = None) -> bool:
        """Note a breach. True if no known failure accounts for it."""
        if breach.case.tag:
            self.tags[breach.case.tag] = None
        excuses = [*self.known, *(self.inherited if breach.lost_worker else ())]
        known = known or next((k for k in excuses if k.covers(breach.case)), None)
        if known is None:
            self.new = _smaller(self.new, breach)
            return True
        self.old = _smaller(self.old, breach)
        if known not in self.seen:
            self.seen.append(known)
        if breach.lost_worker:
            self.avoided[known] = breach.violation.kind
        return False


def _smaller(one: Breach | None, other: Breach) -> Breach:
    return other if one is None or _size(other.case) < _size(one.case) else one


def _size(value: Any) -> tuple[int, float]:
    """How many numbers there are, and then how large the scalars among them are."""
    if isinstance(value, np.ndarray):
        return value.size, 0
    if isinstance(value, (Mapping, list, tuple)):
        sizes = list(map(_size, value.values() if isinstance(value, Mapping) else value))
        return sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    return 1, abs(value) if isinstance(value, (int, float)) and value == value else 0
