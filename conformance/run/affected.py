"""The answer to `--inputs`: which of them are affected, gathered from every entry."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from portproof.conformance.files.inputs import Inputs
from portproof.conformance.verdicts.own_inputs import Answers
from portproof.reports.format.model import AffectedInput, InputsRecord
from portproof.reports.store import to_json, write_text
from portproof.reports.text import listed

#: The whole list, beside the results file, which holds the first `_LISTED` of it.
AFFECTED_FILE = "affected.jsonl"
_LISTED = 5000


class Affected:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._order = {record.where: number for number, record in enumerate(inputs.records)}
        self._found: dict[tuple[str | None, ...], AffectedInput] = {}
        #: By backend, the records that some entry judged, or that the standard refuses.
        self._judged: dict[str, set[int]] = defaultdict(set)
        self._refused: dict[str, set[int]] = defaultdict(set)

    def add(self, backend: str, answers: Answers) -> None:
        for one in answers.affected:
            self._found[one.where, one.backend, one.entry, one.clause, one.model] = one
        self._judged[backend].update(answers.judged)
        self._refused[backend].update(answers.refused)

    def record(self) -> InputsRecord:
        total, found = len(self.inputs.records), self._in_order()
        unjudged = total - len(set().union(*self._judged.values()))
        affected = len({one.where for one in found})
        return InputsRecord(self.inputs.source, total, affected, unjudged, found[:_LISTED])

    def problems(self) -> Iterator[str]:
        """An input that a backend never answered is not known to be safe on it."""
        for backend, judged in self._judged.items():
            records = enumerate(self.inputs.records)
            left = [
                r.where for n, r in records if n not in judged and n not in self._refused[backend]
            ]
            if left:
                count = f"{len(left):,} of the {len(self.inputs.records):,} inputs"
                yield f"{count} got no verdict from {backend}: {listed(left, 3)}"

    def write(self, folder: Path) -> None:
        lines = (json.dumps(one) + "\n" for one in to_json(self._in_order()))
        write_text(folder / AFFECTED_FILE, "".join(lines))

    def _in_order(self) -> list[AffectedInput]:
        ranks = sorted(self._found, key=lambda key: (self._order[key[0] or ""], repr(key)))
        return [self._found[key] for key in ranks]
