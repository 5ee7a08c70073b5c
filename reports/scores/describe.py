"""A row in plain words, for every format to share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from portproof.reports.format.bench_model import Decision, Measurement, Timing
from portproof.reports.format.model import AffectedInput, Failure, Hardware, InputsRecord, Row
from portproof.reports.scores.answers import Answer, Step, stage_of
from portproof.reports.scores.matrix import ran
from portproof.reports.text import listed, one_line, plural, size

SKIPS = {
    "not-offered": "not offered",
    "declined": "every case declined",
    "needs-gpu": "needs a GPU",
    "not-applicable": "does not apply",
}
TAIL = "slowest 1%, less waits"
TAIL_NOTE = (
    "The slowest 1% is the mean of those calls, less any time that they waited for a core. "
    "The median keeps such waits, so on a busy machine it can be the larger."
)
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


def sizes(measurement: Measurement, but: str | None = None) -> str:
    """Such as "beams = 4, steps = 256". A benchmark from 0.1.0 has only its workload's summary."""
    shown = (item for item in measurement.shape.items() if item[0] != but)
    return ", ".join(
        f"{name} = {value:,}" if isinstance(value, int) else f"{name} = {value}"
        for name, value in shown
    )


def further_times(timings: Iterable[Timing | None]) -> dict[str, str]:
    """The headings of the optional times that any of these has, by their field."""
    some = [timing for timing in timings if timing]
    headings = {"tail": TAIL, "host": "host", "outside": "outside the call"}
    return {
        name: heading
        for name, heading in headings.items()
        if any(getattr(timing, name) is not None for timing in some)
    }


def times(factor: float) -> str:
    """Such as "1.4×" and "1,200×"."""
    return f"{factor:.1f}×" if factor < 10 else f"{factor:,.0f}×"


def _counted(rows: Sequence[Row]) -> str:
    """Such as "image and video: estimate, placeholders"."""
    found: dict[str, dict[str, None]] = {}
    for row in rows:
        aspect = _ASPECTS.get(row.clause.removeprefix(f"{row.op}."))
        entry = _WITNESSES.get(row.entry, row.entry)
        what = "whole prompts" if row.op == "prompt_ids" else row.op.removesuffix("_tokens")
        found.setdefault(what, {})[aspect or entry] = None
    alike: dict[str, list[str]] = {}
    for what, words in found.items():
        in_order = sorted(words, key=lambda word: word in _ASPECTS.values())
        alike.setdefault(", ".join(in_order), []).append(what)
    return "; ".join(f"{listed(some)}: {words}" for words, some in alike.items())


def compared(step: Step) -> str:
    """What was compared at one stage of a model, or else why nothing was."""
    rows = [row for row in step.rows if ran(row) and stage_of(row) == step.stage]
    if not rows:
        # That an engine has no server's count is not why its token counts went untried.
        meant = [row for row in step.rows if step.stage != "counts" or row.op != "prompt_ids"]
        return _why_not(meant) if step.mark == "unrun" else ""
    if step.stage == "counts":
        return _counted(rows)
    names = (r.op.removesuffix("_values") if step.stage == "values" else r.clause for r in rows)
    words = ", ".join(dict.fromkeys(name.rpartition(".")[2] for name in names))
    return f"{words} ({plural(sum(row.cases for row in rows), 'case')})"


def not_tried(answer: Answer) -> str:
    """Why a model was not tried, or its answer not compared."""
    return _why_not(answer.steps["model"].rows or answer.rows * (answer.result == "unrun"))


def _why_not(rows: Sequence[Row]) -> str:
    telling = min(rows, key=lambda row: row.skip == "not-applicable", default=None)
    return one_line(reason(telling), 200) if telling else "no run asked for it"
