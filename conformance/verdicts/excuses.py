"""Which known failures may excuse a clause of one entry."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from portproof.conformance.authoring.clause import Clause, Op
from portproof.conformance.known import Known
from portproof.conformance.verdicts.caller import Caller
from portproof.conformance.verdicts.tally import Tally


def own_clauses(op: Op) -> list[Clause]:
    """The op's own *must* clauses on valid input: those that a wrong result breaks."""
    return [c for c in op.clauses if not c.common and not c.refusal and c.level == "must"]


class Excuses:
    """The known failures about one entry.

    One that does not say its kind of failure excuses only the kind that its own case shows, so
    that case is run before the known failure is used for any clause. With no case or symptom
    either, it excuses only a wrong answer.
    """

    def __init__(self, known: Sequence[Known], caller_of: Callable[[str], Caller | None]) -> None:
        self._known, self._caller_of = known, caller_of
        #: Each as it is used, once its kind is settled. None if it excuses nothing.
        self._settled: dict[Known, Known | None] = {}
        #: For the user: what an entry excuses, where the entry does not say.
        self.notices: list[str] = []

    def inherited(self, op: Op) -> list[Known]:
        """For a common clause. It draws other cases than those that a set has recorded, and leaves
        a wrong result to the clause that is known to break."""
        about = [k for k in self._known if any(map(k.excuses, own_clauses(op)))]
        settled = filter(None, map(self._settle, about))
        return [replace(k, failing=None, region="True") if k.failing else k for k in settled]

    def fill(self, tally: Tally, caller: Caller, *, reproduce: bool) -> list[Known]:
        """Give the tally the known failures of the caller's clause.

        With `reproduce`, the case of each that is about this very clause is tried and counted.
        Returns those whose case now passes.
        """
        clause, stale, breaches = caller.clause, [], []
        for known in (known for known in self._known if known.excuses(clause)):
            if not (reproduce and known.clause == clause.id and known.example is not None):
                tally.known += filter(None, [self._settle(known)])
                continue
            before, breach = tally.cases, tally.attempt(caller, known.example)
            settled = self._settle(known, [breach.violation.kind] if breach else [])
            # A case that is written for several models need not fail on each.
            if breach is None and tally.cases > before and not (known.models and known.bundled):
                stale.append(known)
            elif settled:
                tally.known.append(settled)
            breaches += [breach] if breach else []
        # One entry's case may fail in the way that a later entry describes.
        for breach in breaches:
            tally.record(breach)
        return stale

    def _settle(self, known: Known, shown: list[str] | None = None) -> Known | None:
        if known.kinds is not None:
            return known
        if known.example is None:
            if known.symptom is not None:
                return known
            return self._settled.setdefault(known, replace(known, kind="wrong"))
        if known not in self._settled:
            shown = self._shown_by(known) if shown is None else shown
            self._settled[known] = replace(known, kind=shown) if shown else None
            if shown and shown != ["wrong"]:
                words = f'names no kind, and its case now shows "{shown[0]}", so it excuses that'
                self.notices.append(f"the known failure of {known.clause} in {known.path} {words}")
        return self._settled[known]

    def _shown_by(self, known: Known) -> list[str]:
        caller = self._caller_of(known.clause)
        if (
            not caller
            or known.example is None
            or not (breach := Tally().attempt(caller, known.example))
        ):
            return []
        caller.losses.add(caller.key, breach.violation.kind, -breach.lost_worker)
        return [breach.violation.kind]
