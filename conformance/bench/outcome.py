"""What a benchmark run comes to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from portproof.reports.format.bench_model import BenchRun, Timing
from portproof.reports.text import listed

#: A head that takes so many times as long in every pair does not pass as merely inconclusive.
_DOUBTFUL = 2.0


def untimed(run: BenchRun, required: Sequence[str]) -> list[str]:
    """What was asked for and has no time: a backend, an op, or one of these workloads."""
    timed = [m for m in run.measurements if m.timing]
    problems = []
    for backend in run.backends:
        own = [m for m in timed if m.backend == backend.name]
        if backend.error is not None:
            continue
        have = {f"{m.op}.{m.workload}" for m in own}
        have.update(*(gate.added for gate in run.gates if gate.base == backend.name))
        if not have:
            problems.append(f"nothing was timed on {backend.name}")
            continue
        have |= {name.partition(".")[0] for name in have}
        problems += [
            f"{name} has no time on {backend.name}"
            for name in (*run.ops, *required)
            if name not in have
        ]
    return problems


def doubts(run: BenchRun) -> list[str]:
    """Slowdowns too large to let by, though too few pairs or too much noise leave them unproven."""
    return [
        f"{decision.op}.{decision.workload} took {figure.ratio:.3g} times as long on {gate.head}, "
        "but the pairs are too few or too noisy to be sure: raise --pairs"
        for gate in run.gates
        for decision in gate.decisions
        if decision.outcome == "inconclusive"
        for figure in decision.figures
        if figure.name == decision.figure and figure.name not in ("mean", "tail")
        if min(figure.ratios) > max(_DOUBTFUL, 1 + gate.threshold)
    ]


def notices(run: BenchRun) -> list[str]:
    """What could mislead a reader of the times. Each is said once, with its workloads."""
    workloads: dict[str, dict[str, None]] = {}
    for found in run.measurements:
        for caveat in _caveats(found.backend, found.timing) if found.timing else ():
            workloads.setdefault(caveat, {})[f"{found.op}.{found.workload}"] = None
    for gate in run.gates:
        if gate.added:
            workloads[f"new since {gate.base}, and so not compared"] = dict.fromkeys(gate.added)
    return [f"{caveat}: {listed(list(names), 3)}" for caveat, names in workloads.items()]


def _caveats(backend: str, timing: Timing) -> Iterator[str]:
    if not timing.varied:
        yield "the inputs did not vary from call to call, so a cache of results would look fast"
    if (timing.outside or 0) > timing.median + (timing.host or 0):
        yield f"{backend} takes longer outside its call than in it"
    if timing.unheld:
        yield f"the time of {backend} includes its launch, since {timing.unheld}"
    if timing.card and timing.card.other_processes:
        yield "another process was using the GPU"
    for why in timing.card.throttled if timing.card else ():
        yield f"the GPU's clocks were held down by {why}"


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
        "missing" in outcomes or any(not (gate.decisions or gate.added) for gate in run.gates),
        run.strict and ("inconclusive" in outcomes or statuses != {"timed"}),
    ]
    return 3 if any(gaps) else 0
