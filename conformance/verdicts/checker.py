"""The one place where a clause's verdict is decided."""

from __future__ import annotations

import contextlib
import time
import traceback
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.backend import MAIN, MANY
from portproof.adapters.process.host.session import Session
from portproof.adapters.process.protocol.messages import Description, Key, Loaded, Offer
from portproof.adapters.process.protocol.secrets import masked
from portproof.adapters.signals import CannotCheck, NotOffered, Place, Race
from portproof.conformance.authoring.clause import Clause, Op, matches
from portproof.conformance.discovery import outside, registry
from portproof.conformance.discovery.own_checks import Mistake
from portproof.conformance.errors import UNFIT, UsageError
from portproof.conformance.files import casefile
from portproof.conformance.files.inputs import Inputs, kind_of_file
from portproof.conformance.known import Known, Ledger
from portproof.conformance.verdicts import own_inputs
from portproof.conformance.verdicts.caller import Caller, Losses
from portproof.conformance.verdicts.describing import describe_breach
from portproof.conformance.verdicts.excuses import Excuses, own_clauses
from portproof.conformance.verdicts.job import Job
from portproof.conformance.verdicts.options import Options
from portproof.conformance.verdicts.races import Raced
from portproof.conformance.verdicts.search import search
from portproof.conformance.verdicts.sweeping import Sweeper
from portproof.conformance.verdicts.tally import Breach, Tally
from portproof.fixtures.case import Case
from portproof.reports.format.model import Failure, Row, Skip

#: The note on a clause that did not try all its cases.
GIVEN_UP = "was given up after its crashes or hangs, with cases left untried"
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
        #: For the backend's record, such as bundled known failures that no longer happen.
        self.notices: list[str] = []
        #: Those found in the code of a user's own op, each with its file and line.
        self.mistakes: list[str] = []
        #: The (clause, entry) pairs whose rows the run will report. None for all.
        self.chosen: frozenset[tuple[str, str]] | None = None
        #: The user's own inputs, which take the place of all cases, and what became of them.
        self.inputs: Inputs | None = None
        self.answers: dict[tuple[str, str, str], own_inputs.Answers] = {}
        self._subject: str | None = None
        self._losses = Losses()
        self._rows: dict[tuple[str, str], Row] = {}
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._unloadable: dict[Key, Exception] = {}
        self._excuses: dict[tuple[str, str, str | None], Excuses] = {}

    def row(self, clause: Clause, entry: str, op: Op | None = None) -> Row:
        """`op` is the clause's own, which must be given if it is bound to a model."""
        op = op or registry.op(clause.op)
        if op.subject.name != self._subject:  # What was found for one says nothing of the next.
            self._subject, self._losses = op.subject.name, Losses()
            self._rows, self._unloadable, self._excuses = {}, {}, {}
        if (clause.id, entry) not in self._rows:
            self._rows[clause.id, entry] = self._row(op, clause, entry, None)
        return self._rows[clause.id, entry]

    def replay(self, saved: casefile.Saved, entry: str, op: Op) -> Row:
        """The verdict on one saved case, whatever is known."""
        self.chosen = frozenset()
        return self._row(op, op.clause(saved.clause.id), entry, saved)

    def _row(self, op: Op, clause: Clause, entry: str, saved: casefile.Saved | None) -> Row:
        began, row = time.monotonic(), blank_row(self.session.target.name, entry, clause)
        row = replace(row, model=op.subject.name, settings=op.subject.settings)
        tally = Tally(exhaustive=bool(self.options.write_known or self.inputs))
        self._tallies[clause.id, entry], tally.must = tally, clause.level == "must"
        tally.races.reported = lambda race: self._is_reported(race, op, clause, entry)
        # Neither the warning filters nor the NumPy settings of a host project have a say.
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            row = self._check(Job(op, clause, row, saved, tally))
        return replace(row, seconds=round(time.monotonic() - began, 3))

    def _is_reported(self, race: Race, op: Op, clause: Clause, entry: str) -> bool:
        """Whether an earlier clause of this run reports the race. The op's own come first."""
        for earlier in sorted(op.clauses, key=lambda clause: clause.common):
            if earlier.id == clause.id:
                break
            if self.chosen is None or (earlier.id, entry) in self.chosen:
                self.row(earlier, entry, op)
                if self._tallies[earlier.id, entry].shows(race):
                    return True
        return False

    def _check(self, job: Job) -> Row:
        tally, obstacle = job.tally, None
        try:
            if reason := self._prepare(job):
                return _unsupported(job.row, *reason)
            self._try_cases(job)
            if tally.cases and not any(caller.called for caller in job.callers):
                raise Mistake(
                    f"the clause {job.clause.id} never called the backend", job.clause.check
                )
        except NotOffered as error:
            if not tally.new:
                return _unsupported(job.row, "not-offered", str(error))
        except CannotCheck as error:
            obstacle = str(error)
        except Exception as error:
            if job.saved and isinstance(error, UNFIT) and not job.op.file:
                raise UsageError(
                    f"the case is not valid input for {job.op.name}: {error}"
                ) from None
            obstacle = f"a fault in Portproof itself\n{traceback.format_exc(limit=-8)}"
            if job.op.file:
                self.mistakes.append(outside.mistake(error, *job.op.made_at))
                obstacle = f"a mistake in the op: {self.mistakes[-1]}"
        # Neither a known crash, nor one that is being listed, is a reason to give up.
        for kind in (
            *tally.avoided.values(),
            *(tally.halts.elements() if tally.exhaustive else ()),
        ):
            self._losses.add(job.key, kind, -1)
        if not obstacle and tally.cases and not self.inputs:
            unseen = (k for k in tally.known if k.clause == job.clause.id and k not in tally.seen)
            # One whose own case fails in another way is no better for being called stale.
            job.stale += [k for k in unseen if not (tally.new and k.example is not None)]
        places = {place for caller in job.callers for place in caller.places}
        notes = [note for caller in job.callers for note in caller.notes.values()]
        notes += [f"breaks on the case written after {tag}" for tag in tally.tags]
        if tally.ended_at and (tally.exhaustive or not tally.new):
            notes.append(GIVEN_UP)
        job.row = replace(
            job.row,
            cases=tally.cases,
            excused=tally.excused,
            declined=tally.declined,
            capped=tally.capped,
            ran_on=next((place for place in _WEAKEST_FIRST if place in places), None),
            sweep=tally.sweep,
            notes=[*job.row.notes, *notes],
        )
        return self._verdict(job, obstacle)

    def _prepare(self, job: Job) -> tuple[Skip, str] | None:
        """Load what the clause needs. Returns why it gets no verdict, if that is known already."""
        self._losses.require_few(job.key)
        description = self.session.start()
        main = description.offer(job.key._replace(facet=MAIN))
        offer = description.offer(job.key)
        if job.op.subject.obstacle and (offer or main):
            raise job.op.subject.obstacle
        self.session.use_model(told(job.op, description) if offer or main else None)
        if offer is None and main:
            self._load(main.key)
            return "not-applicable", f"it has no {job.key.facet!r} facet"
        if offer:
            job.row = replace(job.row, package=offer.package, notes=[offer.note] * bool(offer.note))  # type: ignore[list-item]
        loaded = self._load(job.key)
        job.row = replace(job.row, symbol=loaded.symbol)
        for pattern, words in (item for o in (offer, main) if o for item in o.supplies.items()):
            if matches(job.clause, pattern):
                job.row = replace(job.row, supplied=True)
                return "not-applicable", f"it would grade Portproof's adapter: {words}"
        takes_no_arrays = job.op.name in registry.ENGINE_OPS
        if job.clause.needs_gpu and takes_no_arrays and description.device != "cuda":
            return "needs-gpu", "it needs a GPU"
        if job.clause.needs_gpu and not (
            description.device == "cuda" and (loaded.tensors or takes_no_arrays)
        ):
            return "needs-gpu", "it needs tensors on a GPU"
        return None

    def _try_cases(self, job: Job) -> None:
        tally, description = job.tally, self.session.start()
        offer, many = description.offer(job.key), description.offer(job.key._replace(facet=MANY))
        assert offer  # It has loaded.
        if job.saved:
            caller = self._caller(job, many.key if many and job.saved.swept else job.key)
            caller.swept = job.saved.swept if caller.key.facet == MANY else ()
            if breach := tally.attempt(caller, job.saved.case):
                tally.record(breach)
            return
        excuses = self._excuses_of(job, offer)
        tally.inherited = excuses.inherited(job.op) if job.clause.common else []
        caller = self._caller(job, job.key, tally.inherited)
        job.stale = excuses.fill(tally, caller, reproduce=not self.inputs)
        self.notices += [notice for notice in excuses.notices if notice not in self.notices]
        if self.inputs or job.clause.sweeps:
            self._sweep(job, offer, many)
        else:
            search(caller, tally, self.options, offer.limit)

    def _sweep(self, job: Job, offer: Offer, many: Offer | None) -> None:
        (plain,), inputs = job.callers, self.inputs
        blocks = [own_inputs.as_block(inputs.of(job.op))] if inputs else None
        sweeper = Sweeper(plain, job.tally, self.options, self.session.options.progress, blocks)
        collector = inputs and own_inputs.Collector(inputs, plain, sweeper)
        limit = offer.limit
        if many and not any(block.build for block in sweeper.blocks):
            limit = limit or offer.limit_beside_many
        try:
            if inputs and kind_of_file(job.op):  # Each answer is large.
                sweeper.each(plain)
            else:
                sweeper.run(plain, None if inputs else limit)  # Every entry gets all the inputs.
            if many:
                sweeper.run(self._caller(job, many.key), None if inputs else many.limit)
        finally:
            job.tally.sweep = sweeper.record()
            if collector:
                self.answers[job.row.key] = collector.answers(job.row, self.ledger.findings)

    def _verdict(self, job: Job, obstacle: str | None) -> Row:
        row, tally, must = job.row, job.tally, job.clause.level == "must"
        for known in job.stale:
            if known.bundled and not known.sometimes:
                about = f" for {row.model}" if row.model else ""
                self.notices.append(f"{known.clause} no longer fails{about} as in {known.finding}")
        if tally.new:
            row, must = self._broken(job, tally.new), must or tally.new.violation.is_must
            if isinstance(tally.new.violation, Raced):
                must = not tally.new.violation.harmless
            if must and job.op.subject.guess and tally.new.violation.kind in ("wrong", "raised"):
                return replace(row, verdict="error", message=_guessed(job.op))
            if must or not obstacle:
                return replace(row, verdict="fail" if must else "warn")
        if own := next((known for known in job.stale if not known.bundled), None):
            message = f"a known failure in {own.path} no longer happens: remove or correct it"
            return replace(row, verdict="fail", failure=Failure("stale", message))
        if obstacle:
            return replace(row, verdict="error", message=masked(obstacle))
        if tally.old:
            findings = list(dict.fromkeys(k.finding for k in tally.seen if k.finding))
            reasons = [k.reason or self.ledger.findings[k.finding or ""].title for k in tally.seen]
            message = "; ".join(dict.fromkeys(reasons))
            row = self._broken(job, tally.old)
            return replace(row, verdict="known", message=message, findings=findings)
        if tally.cases:
            return replace(row, verdict="pass", message=tally.why_declined or tally.why_capped)
        if tally.declined:
            return _unsupported(row, "declined", f"every case was declined: {tally.why_declined}")
        if tally.capped:
            words = f"Portproof left every case out for its cost: {tally.why_capped}"
            return _unsupported(row, "not-applicable", words)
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

    def _excuses_of(self, job: Job, offer: Offer) -> Excuses:
        op, key, description = job.op, job.key, self.session.start()

        def caller_of(id: str) -> Caller | None:
            for clause in (clause for clause in op.clauses if clause.id == id):
                if description.offer(own := key._replace(facet=clause.facet)):
                    return Caller(self.session, op, clause, own, self._losses)
            return None

        if (where := (key.op, key.entry, offer.package)) not in self._excuses:
            about = (job.row.backend, description, offer, op.subject.model_type)
            known = [known for known in self.ledger.known if known.concerns(*about)]
            self._excuses[where] = Excuses(known, caller_of)
        return self._excuses[where]

    def _caller(self, job: Job, key: Key, inherited: Iterable[Known] = ()) -> Caller:
        def known_to_fail(case: Case) -> bool:
            return any(known.covers(case) for known in inherited)

        def excuses(case: Case) -> bool:
            if known_to_fail(case):
                return True
            # With --clause or -k, the clause that would report it may not be part of the run.
            own = own_clauses(job.op)
            chosen = (c for c in own if self.chosen is None or (c.id, key.entry) in self.chosen)
            failed = (c for c in chosen if self.row(c, key.entry, job.op).verdict == "fail")
            return not all(self._tallies[c.id, key.entry].only_raced for c in failed)

        self._load(key)
        caller = Caller(self.session, job.op, job.clause, key, self._losses, excuses, known_to_fail)
        job.callers.append(caller)
        return caller

    def _broken(self, job: Job, breach: Breach) -> Row:
        row = replace(job.row, failure=describe_breach(breach))
        if self.folder is None or row.failure is None:
            return row
        try:
            name = job.save_case(self.folder, breach, self.session.target)
            if self.options.write_known:
                job.save_drafts(self.folder, self.session.target)
        except OSError as error:
            return replace(row, notes=[*row.notes, f"not saved: {error}"])
        return replace(row, failure=replace(row.failure, case_file=name))


def _guessed(op: Op) -> str:
    return (
        f"the backend disagrees with the reference for {op.subject.name}, which may be because "
        f"Portproof had to guess {op.subject.guess}"
    )


def told(op: Op, description: Description) -> Mapping[str, Any] | None:
    """What the backend is told of the op's model. A port has one `use_model` for all its ops, so
    one that runs the checkpoint is given that for its counts too."""
    spec, checkpoint = op.subject.spec, op.subject.checkpoint
    if spec is None or checkpoint is None:
        return spec
    if op.name in registry.ENGINE_OPS:
        return {**spec, "checkpoint": checkpoint()}
    if any(o.key.op in registry.ENGINE_OPS and not o.package for o in description.entries):
        with contextlib.suppress(NotOffered, CannotCheck):
            return {**spec, "checkpoint": checkpoint()}
    return spec


def _unsupported(row: Row, skip: Skip, message: str) -> Row:
    return replace(row, verdict="unsupported", skip=skip, message=message)
