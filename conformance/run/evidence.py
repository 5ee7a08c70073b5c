"""Whether an entry answered enough of its cases, and rightly, for its run to exit 0."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.conformance.discovery import registry
from portproof.reports.format.model import BackendRecord, Row
from portproof.reports.text import listed

#: The share of its cases, and of its clauses, that a port must answer unless it says otherwise.
#: A bundled backend has none: what each of its entries declines is declared in its adapter.
DEFAULT_FLOOR = 0.5


def too_little(rows: Iterable[Row], floors: Mapping[str, float | None]) -> Iterator[str]:
    """`floors` are those that were set, by backend."""
    by_entry: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for row in rows:
        by_entry[row.backend, row.op, row.key[1]].append(row)
    for (backend, op, entry), own in by_entry.items():
        name = op if entry == DEFAULT_ENTRY else f"{op} ({entry})"
        is_port = not any(row.package for row in own)
        if (floor := floors.get(backend)) is not None:
            words = _declined_cases(own, name, floor)
        elif is_port and (words := _declined_by_default(own, name)):
            words += ". To allow that, set MIN_COVERAGE in the port, or pass --min-coverage"
        else:
            words = None
        if words := words or (is_port and _all_excused(own, name)) or None:
            yield f"{backend} {words}"


def emulated_on_a_gpu(rows: Iterable[Row], backends: Mapping[str, BackendRecord]) -> Iterator[str]:
    """A port's kernels fall to the emulator when it takes NumPy's arrays, even beside a GPU."""
    emulated = [row for row in rows if row.ran_on == "emulated" and row.package is None]
    for name in (name for name, record in backends.items() if record.device == "cuda"):
        if ops := list(dict.fromkeys(row.op for row in emulated if row.backend == name)):
            yield (
                f"{name} ran {listed(ops)} in an emulator, and not on the GPU. "
                'Set ARRAYS = "device" in the port, or pass --device cpu'
            )


def _declined_cases(rows: Sequence[Row], name: str, floor: float) -> str | None:
    answered, declined = sum(row.cases for row in rows), sum(row.declined for row in rows)
    if not declined or answered / (answered + declined) >= floor:
        return None
    counts = f"{declined:,} of the {answered + declined:,} cases of {name}"
    return f"declined {counts}, and must answer at least {100 * floor:g}%"


def _declined_by_default(rows: Sequence[Row], name: str) -> str | None:
    """Clauses count too, or one long sweep would make up for all the rest."""
    asked = [row for row in rows if row.cases or row.declined]
    unanswered = sum(not row.cases for row in asked)
    if words := _declined_cases(rows, name, DEFAULT_FLOOR):
        return words
    if len(asked) - unanswered < DEFAULT_FLOOR * len(asked):
        return f"declined every case in {unanswered} of the {len(asked)} clauses of {name}"
    return None


def _all_excused(rows: Sequence[Row], name: str) -> str | None:
    """Only of an op that was checked whole, since one clause may have nothing but a known bug."""
    clauses = {clause.id: clause for clause in registry.op(rows[0].op).clauses}
    if len(rows) < len(clauses) or any(row.verdict in ("fail", "error") for row in rows):
        return None
    # The other clauses can pass on a wrong answer.
    judging = [r for r in rows if not (clauses[r.clause].common or clauses[r.clause].refusal)]
    if not any(row.excused for row in judging):
        return None
    comparing = [r for r in judging if clauses[r.clause].compares and r.cases] or judging
    if any(row.cases > row.excused for row in comparing):
        return None
    return f"gave no right answer for {name}: a known failure excused every case"
