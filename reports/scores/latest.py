"""Where a backend was checked more than once in one way, the latest result counts.

Nothing may turn green that way unless something was mended: a failure stands if the same code
later passed or the later run asked less, and so does any result from another machine, device or
release.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from portproof.reports.format.model import BackendRecord, Row, Run
from portproof.reports.scores.collect import Runs
from portproof.reports.scores.outcome import BROKEN, CHECKED


def _setting(run: Run) -> tuple[object, ...]:
    inputs = run.inputs and run.inputs.source
    return run.hardware, run.versions.get("python"), run.strict, tuple(run.engine_args), inputs


def _asks_no_less(later: Run, run: Run) -> bool:
    has_cases = later.seed == run.seed and later.profile in (run.profile, "full")
    return has_cases and (later.wrapped or not (run.wrapped or run.failures))


def _is_same_backend(old: BackendRecord, new: BackendRecord) -> bool:
    if old.error is not None:  # Its name is all that is known of it.
        return old.name == new.name
    places = ((b.target or b.name, b.python, b.device, b.gpu) for b in (old, new))
    shared = old.packages.keys() & new.packages.keys()
    versions = all(old.packages[name].version == new.packages[name].version for name in shared)
    return len(set(places)) == 1 and versions


def _by_op(rows: Sequence[Row]) -> dict[tuple[str, str | None], list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row.op, row.model].append(row)
    return found


def _tells_no_less(new: Row | None, old: Row) -> bool:
    if new is None or old.verdict not in CHECKED:
        return new is not None
    if old.verdict in BROKEN:
        return new.verdict in BROKEN
    return new.verdict in CHECKED and new.cases >= old.cases


def _standing(rows: list[Row], later: Run, new: BackendRecord, same_code: bool) -> list[Row]:
    """Those of a backend's earlier rows that the later run does not replace."""
    again = {row.key[1:]: row for row in later.results if row.backend == new.name}
    if not same_code:
        # A later row that gave no verdict shows nothing mended.
        judged = {key for key, row in again.items() if row.verdict in CHECKED}
        return [
            row
            for row in rows
            if row.key[1:] not in (judged if row.verdict in BROKEN else again)
            and row.op not in new.not_offered
        ]
    return [
        row
        for of_op in _by_op(rows).values()
        if not all(_tells_no_less(again.get(row.key[1:]), row) for row in of_op)
        for row in of_op
    ]


def _after(run: Run, later: Run) -> Run:
    """What is left of a run once a later one is known."""
    asked_again = later.complete and run.clause_counts.keys() <= later.clause_counts.keys()
    for old in run.backends:
        new = next((new for new in later.backends if _is_same_backend(old, new)), None)
        if new is None:
            continue
        is_seen = old.code_digest is not None and old.environment != "server"
        same_code = is_seen and old.code_digest == new.code_digest
        if same_code and (run.failures or (run.problems and not asked_again)):
            continue  # The later run may only have had another wrapper, or fewer ops.
        own = [row for row in run.results if row.backend == old.name]
        kept = _standing(own, later, new, same_code)
        has_verdicts = any(row.verdict != "unsupported" for row in kept)
        is_gone = not has_verdicts and (asked_again or (run.complete and kept != own))
        others = [row for row in run.results if row.backend != old.name]
        if is_gone:
            run = replace(run, backends=[b for b in run.backends if b is not old], results=others)
        elif len(kept) < len(own):
            run = replace(run, results=others + kept)
    return run


def only(runs: Runs) -> Runs:
    """The runs without what later ones replace. A run of which nothing is left is dropped."""
    alike = defaultdict(list)
    for check in runs.checks:
        alike[_setting(check.run)].append(check.run)
    checks = []
    for check in runs.checks:
        run = check.run
        for later in alike[_setting(run)]:
            if later.started > run.started and run.backends and _asks_no_less(later, run):
                run = _after(run, later)
        if run is check.run:
            checks.append(check)
        elif run.backends:
            checks.append(replace(check, run=run, whole=check.run))
    return replace(runs, checks=checks, replaced=len(runs.checks) - len(checks))
