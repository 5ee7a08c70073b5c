"""What a set of runs comes to as a whole, and what a reader must be warned of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from portproof.reports.format.bench_model import BenchRun
from portproof.reports.format.model import Run
from portproof.reports.scores import outcome
from portproof.reports.scores.collect import Runs
from portproof.reports.text import listed


def bench_gaps(run: BenchRun) -> list[str]:
    """Why a benchmark run is not whole."""
    found = [] if run.complete else ["the run is incomplete"]
    found += [f"{b.name} did not start: {b.error}" for b in run.backends if b.error is not None]
    return found + run.problems


def gaps(runs: Runs) -> list[str]:
    """The gaps of every run, each saying which run it is in if there are several."""
    named = [(f"run {n}", outcome.gaps(c.run)) for n, c in enumerate(runs.checks, 1)]
    named += [(f"benchmark {n}", bench_gaps(run)) for n, run in enumerate(runs.benches, 1)]
    return [f"{name}: {gap}" if len(named) > 1 else gap for name, found in named for gap in found]


def failures(runs: Runs) -> list[str]:
    """Those that belong to no one clause."""
    return [failure for check in runs.checks for failure in check.run.failures]


def complete(runs: Runs) -> bool:
    return all(c.run.complete for c in runs.checks) and all(b.complete for b in runs.benches)


def exit_code(runs: Runs) -> int:
    """The gravest of the runs' own exit codes."""
    codes = {outcome.exit_code(check.run) for check in runs.checks}
    codes |= {run.exit_code if run.exit_code in (0, 1, 4) else 3 for run in runs.benches}
    codes |= {3 for run in runs.benches if bench_gaps(run)}
    return next((code for code in (1, 4, 3) if code in codes), 0)


def case_sets(runs: Sequence[Run]) -> list[str]:
    """Which runs used which cases. Empty when all used the same."""
    sets = defaultdict(list)
    for number, run in enumerate(runs, 1):
        sets[run.profile, run.seed, run.cases_digest].append(str(number))
    return [
        f"run{'s' if len(numbers) > 1 else ''} {listed(numbers, 12)}: "
        f"profile {profile}, seed {seed}, cases {digest[:8]}"
        for (profile, seed, digest), numbers in sets.items()
        if len(sets) > 1
    ]
