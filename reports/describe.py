"""A row in plain words, for every format to share."""

from __future__ import annotations

import json

from portproof.reports.bench_model import Decision
from portproof.reports.model import Failure, Hardware, Row
from portproof.reports.text import one_line, plural, size

SKIPS = {
    "not-offered": "not offered",
    "declined": "every case declined",
    "needs-gpu": "needs a GPU",
    "not-applicable": "does not apply",
}


def arguments(failure: Failure) -> dict[str, str]:
    """The failing input, as text for each argument."""
    return {
        name: one_line(value if isinstance(value, str) else json.dumps(value), 400)
        for name, value in failure.arguments.items()
    }


def call(row: Row) -> str:
    """The failing call, such as "chunk_spans(num_samples=5, ...)"."""
    given = arguments(row.failure) if row.failure else {}
    return f"{row.op}({', '.join(f'{name}={value}' for name, value in given.items())})"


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
    return ", ".join(parts)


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
    if decision.low is None or decision.high is None:
        return change
    return f"{change} ({decision.low - 1:+.1%} to {decision.high - 1:+.1%})"


def times(factor: float) -> str:
    """Such as "1.4×" and "1,200×"."""
    return f"{factor:.1f}×" if factor < 10 else f"{factor:,.0f}×"
