"""A row in plain words, for every format to share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from portproof.reports.format.bench_model import Decision, Timing
from portproof.reports.format.model import AffectedInput, Failure, Hardware, InputsRecord, Row
from portproof.reports.scores.matrix import STATES, Cell, ran
from portproof.reports.text import listed, one_line, plural, size

SKIPS = {
    "not-offered": "not offered",
    "declined": "every case declined",
    "needs-gpu": "needs a GPU",
    "not-applicable": "does not apply",
}
#: In a model's token counts: what each entry reports, and what some clauses add to that.
_WITNESSES = {"estimator": "estimate", "processor": "placeholders", "default": "count"}
_ASPECTS = {
    "follows-options": "options",
    "ignores-batch-neighbours": "batches",
    "within-maximum": "maximum",
    "within-maximum-with-options": "maximum",
}


def _value(value: Any) -> str:
    return one_line(value if isinstance(value, str) else json.dumps(value), 400)


def arguments(failure: Failure) -> dict[str, str]:
    """The failing input, as text for each argument."""
    return {name: _value(value) for name, value in failure.arguments.items()}


def given(values: Mapping[str, Any]) -> str:
    """Such as "height=88, width=99"."""
    return ", ".join(f"{name}={_value(value)}" for name, value in values.items())


def call(row: Row) -> str:
    """The failing call, such as "chunk_spans(num_samples=5, ...)"."""
    return f"{row.op}({given(row.failure.arguments) if row.failure else ''})"


def reason(row: Row) -> str:
    """Why a row is not a pass."""
    if row.failure:
        return row.failure.message
    return row.message or SKIPS.get(row.skip or "", "")


def extent(row: Row) -> str:
    """How much ran, such as "1,200 cases, 3 declined"."""
    parts = [plural(row.cases, "case")] if row.cases else []
    if row.sweep and row.sweep.sampled:
        parts.append(f"sampled from {row.sweep.size:,}")
    if row.sweep and row.sweep.failed:
        parts.append(f"{row.sweep.failed:,} failing")
    if row.declined:
        parts.append(f"{row.declined:,} declined")
    if row.capped:
        parts.append(f"{row.capped:,} over Portproof's size cap")
    return ", ".join(parts)


def affected(inputs: InputsRecord) -> str:
    """Such as "3 of 10,000 inputs affected"."""
    words = f"{inputs.affected:,} of {plural(inputs.total, 'input')} affected"
    return words + (f", {inputs.unjudged:,} not judged" if inputs.unjudged else "")


def affected_input(one: AffectedInput) -> str:
    """Which input, what went wrong with it, and why."""
    who = " ".join(filter(None, [one.backend, one.model, one.entry]))
    why = f" ({one.explanation})" if one.explanation else ""
    return f"{one.where}: {given(one.arguments)}: {who}: {one.message}{why}"


def counterexample(row: Row) -> dict[str, str]:
    """The facts of a failure, by their labels."""
    if row.failure is None:
        return {}
    facts = {
        "input": call(row) if row.failure.arguments else None,
        "at": row.failure.at,
        "expected": row.failure.expected,
        "actual": row.failure.actual,
    }
    return {label: value for label, value in facts.items() if value}


def machine(hardware: Hardware) -> str:
    return f"{hardware.cpu}, {plural(hardware.cores, 'core')}, {size(hardware.memory_bytes)}"


def ratio(decision: Decision) -> str:
    """The change in time that the gate saw, such as "+10.2% (+8.0% to +12.1%)"."""
    if decision.ratio is None:
        return decision.message or "no time"
    change = f"{decision.ratio - 1:+.1%}"
    if decision.low is not None and decision.high is not None:
        change += f" ({decision.low - 1:+.1%} to {decision.high - 1:+.1%})"
    return f"{change}, {decision.message}" if decision.message else change


def further_times(timings: Iterable[Timing | None]) -> dict[str, str]:
    """The headings of the optional times that any of these has, by their field."""
    some = [timing for timing in timings if timing]
    headings = {"tail": "slowest 1%", "host": "host", "outside": "outside the call"}
    return {
        name: heading
        for name, heading in headings.items()
        if any(getattr(timing, name) is not None for timing in some)
    }


def times(factor: float) -> str:
    """Such as "1.4×" and "1,200×"."""
    return f"{factor:.1f}×" if factor < 10 else f"{factor:,.0f}×"


def state(cell: Cell) -> str:
    """A word or two for the cell. A model's says if its settings were not the published ones."""
    if cell.model is None:
        return STATES[cell.state][1]
    if cell.state in ("absent", "unrun"):
        return "not compared"
    word = "agrees" if cell.state == "pass" else STATES[cell.state][1]
    defaults = cell.checked and any(row.settings == "defaults" for row in cell.rows)
    return f"{word} on class defaults" if defaults else word


def compared(rows: Sequence[Row]) -> dict[str, list[str]]:
    """For each modality of a model, what was compared with the Hugging Face processor."""
    found: dict[str, dict[str, None]] = {}
    for row in filter(ran, rows):
        aspect = _ASPECTS.get(row.clause.removeprefix(f"{row.op}."))
        entry = _WITNESSES.get(row.entry, row.entry)
        found.setdefault(row.op.removesuffix("_tokens"), {})[aspect or entry] = None
    return {
        modality: sorted(words, key=lambda word: word in _ASPECTS.values())
        for modality, words in found.items()
    }


def compared_briefly(rows: Sequence[Row]) -> list[str]:
    """Such as ["image and video: estimate, placeholders"], or why nothing was compared."""
    alike: dict[str, list[str]] = {}
    for modality, words in compared(rows).items():
        alike.setdefault(", ".join(words), []).append(modality)
    if not alike:
        return [one_line(reason(rows[0]), 160)]
    return [f"{listed(modalities)}: {words}" for words, modalities in alike.items()]
