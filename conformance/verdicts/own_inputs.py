"""Puts a user's own inputs through one entry, and says which of them are affected."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from portproof.conformance.authoring.compare import show
from portproof.conformance.files.inputs import Distinct, Inputs
from portproof.conformance.known import Known
from portproof.conformance.verdicts.caller import Caller
from portproof.conformance.verdicts.sweeping import Indices, Sweeper
from portproof.conformance.verdicts.tally import Breach
from portproof.fixtures.case import Case, Sweep
from portproof.reports.format.model import AffectedInput, Finding, Row


@dataclass(frozen=True)
class Answers:
    """What became of the user's inputs on one entry."""

    affected: list[AffectedInput] = field(default_factory=list)
    #: The numbers of the records that got a verdict, and of those that the standard refuses.
    judged: list[int] = field(default_factory=list)
    refused: list[int] = field(default_factory=list)


def as_block(distinct: Distinct) -> Sweep:
    """Inputs of integers alone go as columns, which the `many` facet takes too."""
    every, names = distinct.arguments, distinct.arguments[0].keys()
    if all(one.keys() == names and {*map(type, one.values())} == {int} for one in every):
        return Sweep({name: [one[name] for one in every] for name in names})
    return Sweep({"input": range(len(every))}, build=lambda input: every[input])


def in_regions(distinct: Distinct, known: Sequence[Known]) -> Indices:
    """The inputs that a sample must not miss, since a known failure may reach them."""
    cases = enumerate(map(Case, distinct.arguments))
    return np.array([at for at, case in cases if any(k.covers(case) for k in known)], np.int64)


class Collector:
    """Listens to a sweep of the inputs."""

    def __init__(self, inputs: Inputs, caller: Caller, sweeper: Sweeper) -> None:
        self.inputs, self.distinct, self.sweeper = inputs, inputs.of(caller.op), sweeper
        self._broken: dict[int, tuple[str, Known | None]] = {}
        sweeper.on_breach = self._note

    def _note(self, index: int, breach: Breach, known: Known | None) -> None:
        violation = breach.violation
        words = violation.message
        if violation.expected and violation.actual:
            at = "" if violation.at in (None, "result") else f" at {violation.at}"
            words = f"expected {violation.expected}, got {violation.actual}{at}"
        self._broken.setdefault(index, (words, known))

    def answers(self, row: Row, findings: Mapping[str, Finding]) -> Answers:
        sweeper, distinct, affected = self.sweeper, self.distinct, []
        for index, (words, known) in self._broken.items():
            given = distinct.arguments[index]
            shown = {n: show(v) if isinstance(v, np.ndarray) else v for n, v in given.items()}
            finding = known.finding if known else None
            why = (known.reason or findings[finding or ""].title) if known else None
            for number in distinct.records[index]:
                where, labels = (
                    self.inputs.records[number].where,
                    self.inputs.labels(number, [*given]),
                )
                found = (row.backend, row.entry, row.clause, words, labels, row.model, finding, why)
                affected.append(AffectedInput(where, shown, *found))
        refused = sweeper.skipped[0]
        judged = sweeper.covered[0] & ~sweeper.declined[0] & ~refused
        return Answers(affected, *(self._records(mask) for mask in (judged, refused)))

    def _records(self, mask: np.typing.NDArray[np.bool_]) -> list[int]:
        return [number for index in np.flatnonzero(mask) for number in self.distinct.records[index]]
