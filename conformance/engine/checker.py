"""The one place where a clause's verdict is decided."""

from __future__ import annotations

import json
import time
import traceback
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.backend import MAIN, MANY
from portproof.adapters.host.session import Session
from portproof.adapters.protocol.messages import Key, Loaded, NotOffered
from portproof.adapters.protocol.values import arrays_in, map_arrays
from portproof.adapters.signals import CannotCheck, Place
from portproof.conformance import registry
from portproof.conformance.clause import Clause
from portproof.conformance.compare import show
from portproof.conformance.engine.caller import Caller, Losses
from portproof.conformance.engine.options import Options
from portproof.conformance.engine.search import search
from portproof.conformance.engine.sweeping import Sweeper
from portproof.conformance.engine.tally import Breach, Tally
from portproof.conformance.files import casefile
from portproof.conformance.known import Known, Ledger
from portproof.fixtures.case import Case
from portproof.reports.model import Failure, Row, Skip

#: Whole results are kept for drawing if their JSON is no longer than this.
_LONGEST_VALUE = 4000
_WEAKEST_FIRST: tuple[Place, ...] = ("emulated", "gpu", "cpu")


def blank_row(backend: str, entry: str, clause: Clause, message: str | None = None) -> Row:
    """The row of a clause that has not been checked."""
    row = Row(backend, clause.op, entry, clause.id, "error", clause.level, clause.sentence)
    return replace(row, message=message)


class Checker:
    """Checks the clauses of one backend. Failing cases are saved under `folder`, if given."""

    def __init__(
        self, session: Session, options: Options, ledger: Ledger, folder: Path | None = None
    ) -> None:
        self.session, self.options, self.ledger, self.folder = session, options, ledger, folder
        #: For the backend's record: bundled known failures that no longer happen.
        self.notices: list[str] = []
        #: The (clause, entry) pairs whose rows the run will report. None for all.
        self.chosen: frozenset[tuple[str, str]] | None = None
        self._losses = Losses()
        self._rows: dict[tuple[str, str], Row] = {}
        self._unloadable: dict[Key, Exception] = {}

    def row(self, clause: Clause, entry: str) -> Row:
        if (clause.id, entry) not in self._rows:
            began = time.monotonic()
            row = blank_row(self.session.target.name, entry, clause)
            # Neither the warning filters nor the NumPy settings of a host project have a say.
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                row = self._check(clause, row)
            self._rows[clause.id, entry] = replace(row, seconds=round(time.monotonic() - began, 3))
        return self._rows[clause.id, entry]

    def _check(self, clause: Clause, row: Row) -> Row:
        key = Key(row.op, row.entry, clause.facet)
        tally = Tally()
        callers: list[Caller] = []
        stale: list[Known] = []
        obstacle = None
        try:
            self._losses.require_few(key)
            description = self.session.start()
            offer = description.offer(key)
            if offer is None and key.facet != MAIN and description.offer(key._replace(facet=MAIN)):
                self._load(key._replace(facet=MAIN))
                return _unsupported(row, "not-applicable", f"it has no {key.facet!r} facet")
            row = replace(row, package=offer.package if offer else None)
            loaded = self._load(key)
            row = replace(row, symbol=loaded.symbol)
            if clause.needs_gpu and not (description.device == "cuda" and loaded.tensors):
                return _unsupported(row, "needs-gpu", "it needs tensors on a GPU")
            known = [
                k
                for k in self.ledger.known
                if offer and k.concerns(row.backend, description, offer)
            ]
            tally.known = [k for k in known if k.excuses(clause)]
            own = _own_clauses(row.op) if clause.common else []
            tally.inherited = [k for k in known if any(map(k.excuses, own))]
            callers.append(self._caller(clause, key, tally.inherited))
            stale = self._try_examples(callers[0], tally)
            if clause.sweeps:
                self._sweep(callers, tally)
            else:
                search(callers[0], tally, self.options, offer.limit if offer else None)
        except NotOffered as error:
            return _unsupported(row, "not-offered", str(error))
        except CannotCheck as error:
            obstacle = str(error)
        except Exception:
            obstacle = f"a fault in Portproof itself\n{traceback.format_exc(limit=-8)}"
        for kind in tally.avoided.values():
            self._losses.add(key, kind, -1)  # A known crash is no reason to give up.
        if not obstacle and tally.cases:
            stale += [k for k in tally.known if k.clause == clause.id and k not in tally.seen]
        places = {place for caller in callers for place in caller.places}
        row = replace(
            row,
            cases=tally.cases,
            declined=tally.declined,
            ran_on=next((place for place in _WEAKEST_FIRST if place in places), None),
            sweep=tally.sweep,
            notes=[note for caller in callers for note in caller.notes.values()]
            + [f"breaks on the case written after {tag}" for tag in tally.tags],
        )
        return self._verdict(clause, row, tally, stale, obstacle)

    def _verdict(
        self, clause: Clause, row: Row, tally: Tally, stale: list[Known], obstacle: str | None
    ) -> Row:
        for known in stale:
            if known.bundled:
                self.notices.append(f"{known.clause} no longer fails as in {known.finding}")
        if tally.new:
            row = self._broken(clause, row, tally.new)
            if clause.level == "must" or not obstacle:
                return replace(row, verdict="fail" if clause.level == "must" else "warn")
        if own := next((known for known in stale if not known.bundled), None):
            message = f"a known failure in {own.path} no longer happens: remove or correct it"
            return replace(row, verdict="fail", failure=Failure("stale", message))
        if obstacle:
            return replace(row, verdict="error", message=obstacle)
        if tally.old:
            findings = list(dict.fromkeys(k.finding for k in tally.seen if k.finding))
            reasons = [k.reason or self.ledger.findings[k.finding or ""].title for k in tally.seen]
            row = self._broken(clause, row, tally.old)
            message = "; ".join(dict.fromkeys(reasons))
            return replace(row, verdict="known", message=message, findings=findings)
        if tally.cases:
            return replace(row, verdict="pass", message=tally.why_declined)
        if tally.declined:
            return _unsupported(row, "declined", f"every case was declined: {tally.why_declined}")
        return _unsupported(row, "not-applicable", "no case could show it")

    def _load(self, key: Key) -> Loaded:
        """A function that would not load is not tried again for each of its clauses."""
        if key not in self._unloadable:
            try:
                self.session.options.progress(f"{self.session.target.name}: {key.op}")
                return self.session.load(key)
            except (CannotCheck, NotOffered) as error:
                self._unloadable[key] = error
        raise self._unloadable[key]

    def _caller(self, clause: Clause, key: Key, inherited: list[Known]) -> Caller:
        op = registry.op(key.op)

        def known_to_fail(case: Case) -> bool:
            return any(known.covers(case) for known in inherited)

        def excuses(case: Case) -> bool:
            if known_to_fail(case):
                return True
            # With --clause or -k, the clause that answers for it may not be part of the run.
            own = _own_clauses(key.op)
            chosen = (c for c in own if self.chosen is None or (c.id, key.entry) in self.chosen)
            return any(self.row(c, key.entry).verdict == "fail" for c in chosen)

        return Caller(self.session, op, clause, key, self._losses, excuses, known_to_fail)

    def _try_examples(self, caller: Caller, tally: Tally) -> list[Known]:
        """Reproduce each known failure of this clause. Those that hold no longer excuse."""
        stale = []
        for known in list(tally.known):
            if known.clause == caller.clause.id and known.example is not None:
                before = tally.cases
                if breach := tally.attempt(caller, known.example):
                    tally.record(breach, known)
                elif tally.cases > before:
                    stale.append(known)
                    tally.known.remove(known)
        return stale

    def _sweep(self, callers: list[Caller], tally: Tally) -> None:
        (plain,) = callers
        description = self.session.start()
        offer, many = (
            description.offer(plain.key),
            description.offer(plain.key._replace(facet=MANY)),
        )
        limit = offer.limit if offer else None
        sweeper = Sweeper(plain, tally, self.options, self.session.options.progress)
        try:
            if offer and many and not any(block.build for block in sweeper.blocks):
                limit = limit or offer.limit_beside_many
            sweeper.run(plain, limit)
            if many:
                self._load(many.key)
                callers.append(self._caller(plain.clause, many.key, []))
                sweeper.run(callers[1], many.limit)
        finally:
            tally.sweep = sweeper.record()

    def _broken(self, clause: Clause, row: Row, breach: Breach) -> Row:
        saved = casefile.Saved(clause, row.entry, row.backend, breach.case, breach.swept)
        failure = describe_breach(breach)
        try:
            name = casefile.save(self.folder, saved) if self.folder else None
        except OSError as error:
            return replace(row, failure=failure, notes=[*row.notes, f"not saved: {error}"])
        return replace(row, failure=replace(failure, case_file=name))


def _own_clauses(op: str) -> list[Clause]:
    """Those that answer for a wrong result on valid input."""
    clauses = registry.op(op).clauses
    return [c for c in clauses if not c.common and not c.refusal and c.level == "must"]


def describe_breach(breach: Breach) -> Failure:
    violation = breach.violation
    expected, actual = map(_drawable, violation.whole)
    return Failure(
        violation.kind,
        violation.message,
        {name: _argument(value) for name, value in breach.case.items()},
        violation.at,
        violation.expected,
        violation.actual,
        expected,
        actual,
        violation.detail,
        breach.case.tag,
    )


def _argument(value: Any) -> Any:
    described = _drawable(map_arrays(show, value))
    return described if described is not None or value is None else show(value)


def _drawable(value: Any) -> Any:
    if sum(array.size for array in arrays_in(value)) > _LONGEST_VALUE:
        return None
    try:
        text = json.dumps(value, default=lambda array: array.tolist(), allow_nan=False)
    except (AttributeError, TypeError, ValueError):
        return None
    return json.loads(text) if len(text) <= _LONGEST_VALUE else None


def _unsupported(row: Row, skip: Skip, message: str) -> Row:
    return replace(row, verdict="unsupported", skip=skip, message=message)
