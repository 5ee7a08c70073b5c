"""What a run comes to. The exit code, the reports and the badge all ask here."""

from __future__ import annotations

from portproof.reports.format.model import Row, Run
from portproof.reports.text import plural

#: The verdicts of clauses that were really checked.
CHECKED = frozenset({"pass", "fail", "warn", "known"})
BROKEN = CHECKED - {"pass"}


def fails(row: Row, strict: bool) -> bool:
    """Whether this row fails its run."""
    return row.verdict == "fail" or (strict and row.verdict in ("warn", "known"))


def gaps(run: Run) -> list[str]:
    """Why the run cannot vouch for its backends, beside any rows that say `error`."""
    found = [] if run.complete else ["the run is incomplete"]
    found += [f"{b.name} did not start: {b.error}" for b in run.backends if b.error is not None]
    found += run.problems
    empty = sum(row.verdict == "pass" and row.cases < 1 for row in run.results)
    if empty:
        found.append(f"{plural(empty, 'clause')} passed without running a case")
    if not found and not any(row.verdict in CHECKED for row in run.results):
        found.append("nothing was checked")
    return found


def exit_code(run: Run) -> int:
    """1 for a failure or an affected input, else 3 for what could not be checked, else 0."""
    affected = run.inputs and run.inputs.affected
    if run.failures or affected or any(fails(row, run.strict) for row in run.results):
        return 1
    if gaps(run) or any(row.verdict == "error" for row in run.results):
        return 3
    return 0
