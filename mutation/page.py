"""The generated part of docs/trust.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mutation import record
from mutation.record import Equivalent, Measured

PAGE = Path(__file__).parent.parent / "docs" / "trust.md"
_BEGIN, _END = "<!-- Written by `python -m mutation page`. -->", "<!-- End of what it writes. -->"
_TITLES = {"numpy": "NumPy port", "cuda": "CUDA kernels, emulated", "faults": "Porters' faults"}

Results = dict[str, dict[str, Measured]]


def text() -> str:
    """The page, with what lies between its two marks brought up to date."""
    head, rest = PAGE.read_text("utf-8").split(_BEGIN)
    results = {kind: record.load(kind) for kind in _TITLES}
    groups = record.equivalents()
    lines = [*_scores(results, groups), *_misses(results, groups)]
    return "\n".join([head + _BEGIN, "", *lines, _END + rest.split(_END)[1]])


def _fates(kind: str, op: str, measured: Measured, groups: Sequence[Equivalent]) -> dict[str, str]:
    """Each mutant's verdict, or "equivalent", or "missed"."""

    def fate(name: str) -> str:
        return "equivalent" if any(group.covers(kind, op, name) for group in groups) else "missed"

    return {name: fate(name) if o.missed else o.verdict for name, o in measured.outcomes.items()}


def _scores(results: Results, groups: Sequence[Equivalent]) -> Iterator[str]:
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in results}
    by_op: dict[str, dict[str, str]] = {}
    for kind, ops in results.items():
        for op, measured in ops.items():
            counts = Counter(_fates(kind, op, measured, groups).values())
            tried = len(measured.outcomes)
            totals[kind] += counts + Counter(all=measured.mutants, tried=tried)
            part = f", {tried} of {measured.mutants} tried" if tried < measured.mutants else ""
            by_op.setdefault(op, {})[kind] = _score(counts) + part
    columns = ("all", "tried", "unbuilt", "equivalent", "fail", "warn", "missed")
    yield from ("## Scores", "")
    yield from _table(
        [
            "",
            "mutants",
            "tried",
            "did not build",
            "equivalent",
            "`fail`",
            "`warn`",
            "missed",
            "score",
        ],
        [[_TITLES[k], *(f"{n[c]:,}" for c in columns), _score(n)] for k, n in totals.items()],
    )
    yield from _table(
        ["op", *_TITLES.values()],
        [[f"`{op}`", *(by_op[op].get(kind, "") for kind in _TITLES)] for op in sorted(by_op)],
    )


def _score(counts: Counter[str]) -> str:
    caught = counts["fail"] + counts["warn"]
    counted = caught + counts["missed"]
    return f"{caught}/{counted} ({1000 * caught // counted / 10:g}%)" if counted else ""


def _misses(results: Results, groups: Sequence[Equivalent]) -> Iterator[str]:
    rows = [
        [_TITLES[kind], f"`{op}`", _code(name)]
        for kind, ops in results.items()
        for op, measured in ops.items()
        for name, fate in _fates(kind, op, measured, groups).items()
        if fate == "missed"
    ]
    if rows:
        yield from ("## Missed", "")
        yield from _table(["subject", "op", "mutant"], rows)


def _code(name: str) -> str:
    return "`{}`".format(name.replace("|", "\\|"))


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(row)} |"
    yield ""
