"""The answer to `--inputs`: what became of each, gathered from every entry."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.conformance.files.inputs import Inputs
from portproof.conformance.verdicts.own_inputs import Answers
from portproof.reports.format.model import AffectedInput, InputsRecord, Row
from portproof.reports.store import to_json, write_text
from portproof.reports.text import listed, one_line

#: The whole list, beside the results file, which holds the first `_LISTED` of it.
AFFECTED_FILE = "affected.jsonl"
#: A line for every input, with its verdict and its token counts.
INPUTS_FILE = "inputs.jsonl"
_LISTED = 5000
#: The most reasons for a missing verdict that a run states. The rest are in `INPUTS_FILE`.
_REASONS = 50


class Affected:
    """`whole` is False for a shard, whose other parts may judge what it does not."""

    def __init__(self, inputs: Inputs, whole: bool = True) -> None:
        self.inputs, self.whole = inputs, whole
        self._order = {record.where: number for number, record in enumerate(inputs.records)}
        self._found: dict[tuple[str | None, ...], AffectedInput] = {}
        #: By backend and model, the records that were put to some entry.
        self._seen: dict[tuple[str, str | None], set[int]] = defaultdict(set)
        #: The records that lack some verdict, by the words that go before and after their names.
        self._gaps: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._tokens: dict[int, dict[str, int]] = defaultdict(dict)
        for number, record in enumerate(inputs.records):
            if record.unreadable:
                self._gaps["cannot be read", record.unreadable].add(number)

    def add(self, row: Row, answers: Answers) -> None:
        for one in answers.affected:
            self._found[one.where, one.backend, one.entry, one.clause, one.model] = one
        seen = self._seen[row.backend, row.model]
        seen.update(answers.judged, *answers.missed.values(), *answers.refused.values())
        who = row.backend + f" ({row.entry})" * (row.entry != DEFAULT_ENTRY)
        about = " for ".join(filter(None, [row.op, row.model]))
        for why, records in answers.missed.items():
            self._gaps[f"got no verdict from {who}", f"{about}: {why}"].update(records)
        standard = f"the processor of {row.model}" if row.model else f"the reference of {row.op}"
        for why, records in answers.refused.items():
            self._gaps[f"cannot be processed by {standard}", why].update(records)
        for number, count in answers.tokens:
            self._tokens[number][row.model or ""] = count

    def record(self) -> InputsRecord:
        found = self._in_order()
        affected = {self._order[one.where] for one in found}
        unjudged = set[int]().union(*self._all_gaps().values()) - affected
        total = len(self.inputs.records)
        return InputsRecord(
            self.inputs.source, total, len(affected), len(unjudged), found[:_LISTED]
        )

    def problems(self) -> Iterator[str]:
        """An input that an entry never answered is not known to be safe on it."""
        gaps, records = (
            list((self._all_gaps() if self.whole else self._gaps).items()),
            self.inputs.records,
        )
        for (what, why), numbers in gaps[:_REASONS]:
            names = listed([records[number].where for number in sorted(numbers)], 10)
            count = f"{len(numbers):,} of the {len(records):,} inputs"
            yield f"{count} {what}: {names} ({one_line(why, 300)})"
        if gaps[_REASONS:]:
            yield f"{INPUTS_FILE} has {len(gaps) - _REASONS:,} more reasons for missing verdicts"

    def write(self, folder: Path) -> None:
        found = self._in_order()
        write_text(folder / AFFECTED_FILE, _lines(found))
        reasons: dict[int, list[str]] = defaultdict(list)
        for (what, why), numbers in self._all_gaps().items():
            for number in numbers:
                reasons[number].append(f"{what}: {why}")
        affected, lines = {one.where for one in found}, []
        for number, record in enumerate(self.inputs.records):
            verdict = "unjudged" if number in reasons else "right"
            line = {
                "where": record.where,
                "verdict": "affected" if record.where in affected else verdict,
                **({"kind": record.kind, **record.values} if record.kind else {}),
                **({"tokens": self._tokens[number]} if number in self._tokens else {}),
                **({"why": reasons[number]} if number in reasons else {}),
            }
            lines.append(line)
        write_text(folder / INPUTS_FILE, _lines(lines))

    def _all_gaps(self) -> dict[tuple[str, str], set[int]]:
        gaps = dict(self._gaps)
        readable = {n for n, record in enumerate(self.inputs.records) if not record.unreadable}
        if not self._seen:
            gaps["got no verdict", "no backend answered"] = readable
        for (backend, model), seen in self._seen.items():
            if left := readable - seen:
                why = "no op that it offers" + f" for {model}" * bool(model) + " takes such a file"
                gaps[f"got no verdict from {backend}", why] = left
        return gaps

    def _in_order(self) -> list[AffectedInput]:
        ranks = sorted(self._found, key=lambda key: (self._order[key[0] or ""], repr(key)))
        return [self._found[key] for key in ranks]


def _lines(items: Sequence[Any]) -> str:
    return "".join(json.dumps(one) + "\n" for one in to_json(items))
