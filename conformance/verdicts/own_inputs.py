"""Puts a user's own inputs through one entry, and says what became of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import show
from portproof.conformance.files.inputs import Distinct, Inputs
from portproof.conformance.known import Known
from portproof.conformance.verdicts.caller import Caller
from portproof.conformance.verdicts.sweeping import Sweeper
from portproof.conformance.verdicts.tally import Breach
from portproof.fixtures.case import Sweep
from portproof.reports.format.finding import Finding
from portproof.reports.format.model import AffectedInput, Row


@dataclass(frozen=True)
class Answers:
    """What became of the user's inputs on one entry. Records go by their numbers."""

    affected: list[AffectedInput] = field(default_factory=list)
    #: Those that got a verdict.
    judged: list[int] = field(default_factory=list)
    #: By the reason: those that the entry did not answer, and those that the reference refuses.
    missed: dict[str, list[int]] = field(default_factory=dict)
    refused: dict[str, list[int]] = field(default_factory=dict)
    #: For an op that counts a model's tokens: records, each with the right count.
    tokens: list[tuple[int, int]] = field(default_factory=list)


def as_block(distinct: Distinct) -> Sweep:
    """Inputs of integers alone go as columns, which the `many` facet takes too."""
    every, names = distinct.arguments, distinct.arguments[0].keys()
    if all(one.keys() == names and {*map(type, one.values())} == {int} for one in every):
        return Sweep({name: [one[name] for one in every] for name in names})
    return Sweep({"input": range(len(every))}, build=lambda input: every[input])


class Collector:
    """Listens to a sweep of the inputs."""

    def __init__(self, inputs: Inputs, caller: Caller, sweeper: Sweeper) -> None:
        self.inputs, self.op, self.sweeper = inputs, caller.op, sweeper
        self.distinct = inputs.of(caller.op)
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
        sweeper, distinct, answers = self.sweeper, self.distinct, Answers()
        answers.refused.update((why, [*records]) for why, records in distinct.refused.items())
        for index, (words, known) in self._broken.items():
            given = distinct.arguments[index]
            shown = {n: show(v) if isinstance(v, np.ndarray) else v for n, v in given.items()}
            finding = known.finding if known else None
            why = (known.reason or findings[finding or ""].title) if known else None
            for number in distinct.records[index]:
                where = self.inputs.records[number].where
                labels = self.inputs.labels(number, [*given])
                found = (row.backend, row.entry, row.clause, words, labels, row.model, finding, why)
                answers.affected.append(AffectedInput(where, shown, *found))
        for index, records in enumerate(distinct.records):
            given = distinct.arguments[index]
            if not sweeper.covered[0][index]:
                answers.missed.setdefault("it was not tried", []).extend(records)
                continue
            ending = sweeper.unanswered.get((0, index))
            if ending is None or index in self._broken:
                answers.judged.extend(records)
            else:
                kept = answers.refused if isinstance(ending, Skipped) else answers.missed
                kept.setdefault(str(ending) or "no reason is given", []).extend(records)
            if self.op.tokens and (count := self.op.tokens(*given.values())) is not None:
                answers.tokens.extend((number, count) for number in records)
        return answers
