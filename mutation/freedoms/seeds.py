"""Checking a port under many seeds, without doing again what no seed changes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from portproof.adapters.process.host.session import Session
from portproof.conformance import known
from portproof.conformance.authoring.clause import Clause
from portproof.conformance.discovery import registry
from portproof.conformance.verdicts.checker import Checker
from portproof.conformance.verdicts.options import Options
from portproof.conformance.verdicts.search import draw
from portproof.fixtures.case import Case, Cases
from portproof.reports.format.model import Row

PORT = "mutation.freedoms.port"
OPTIONS = Options(device="cpu", no_known=True, no_shrink=True)


def rows(session: Session, op: str, seed: int) -> Iterator[Row]:
    """The rows of each of the op's entries. Under any seed but 0, of the drawn cases alone.

    A seed chooses only the drawn cases, and the sample of a sweep that is too costly for a port.
    Seed 0 runs the fixed cases and the whole of each sweep, and so all that a sample could hold.
    """
    keys = [offer.key for offer in session.start().entries if offer.key.op == op]
    options = replace(OPTIONS, seed=seed)
    checker = Checker(session, options, known.ledger(options))
    for clause in registry.op(op).clauses:
        entries = [key.entry for key in keys if key.facet == clause.facet]
        if clause.needs_gpu or not entries or (seed and clause.cases.drawn is None):
            continue
        if seed:
            clause = _drawn_once(clause, options)
        yield from (checker.row(clause, entry) for entry in entries)


def _drawn_once(clause: Clause, options: Options) -> Clause:
    """The clause with just the cases that the engine draws, which are the same for every entry."""
    drawn: list[Case] = []
    draw(clause, options, drawn.append)
    return replace(clause, cases=Cases(lambda profile: drawn))
