"""What a benchmark run comes to."""

from __future__ import annotations

from collections.abc import Sequence

from portproof.reports.bench_model import BenchRun


def untimed(run: BenchRun, required: Sequence[str]) -> list[str]:
    """What was asked for and has no time: a backend, an op, or one of these workloads."""
    timed = [m for m in run.measurements if m.timing]
    problems = []
    for backend in run.backends:
        own = [m for m in timed if m.backend == backend.name]
        if backend.error is not None:
            continue
        if not own:
            problems.append(f"nothing was timed on {backend.name}")
            continue
        have = {m.op for m in own} | {f"{m.op}.{m.workload}" for m in own}
        problems += [
            f"{name} has no time on {backend.name}"
            for name in (*run.ops, *required)
            if name not in have
        ]
    return problems


def exit_code(run: BenchRun) -> int:
    """1 for a wrong answer or a crash, else 4 for a slowdown, else 3 for a gap, else 0."""
    statuses = {measurement.status for measurement in run.measurements}
    outcomes = {decision.outcome for gate in run.gates for decision in gate.decisions}
    if statuses & {"wrong", "failed"}:
        return 1
    if "slower" in outcomes:
        return 4
    gaps = [
        not run.complete,
        run.problems,
        any(backend.error is not None for backend in run.backends),
        "timed" not in statuses or "error" in statuses,
        "missing" in outcomes or any(not gate.decisions for gate in run.gates),
        run.strict and ("inconclusive" in outcomes or statuses != {"timed"}),
    ]
    return 3 if any(gaps) else 0
