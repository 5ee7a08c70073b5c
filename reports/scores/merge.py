"""Putting the shards of a run back together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from portproof.reports.format.model import BackendRecord, InputsRecord, Row, Run
from portproof.reports.scores import outcome
from portproof.reports.text import listed


def _command(run: Run) -> dict[str, Any]:
    """All that the shards of one run have in common, by the words that name it."""
    return {
        "number of shards": run.shard and run.shard.count,
        "seed": run.seed,
        "profile": run.profile,
        "ops": tuple(sorted(run.ops)),
        "backends": tuple(sorted(backend.name for backend in run.backends)),
        "--strict": run.strict,
        "cases": run.cases_digest,
    }


def _build(run: Run) -> dict[str, str]:
    """The code that a shard found. A backend that did not start has nothing to disagree with."""
    found = {}
    for backend in run.backends:
        if backend.device and backend.error is None:
            found[f"device of {backend.name}"] = backend.device
        if backend.code_digest:
            found[f"code of {backend.name}"] = backend.code_digest
        for name, package in backend.packages.items():
            found[f"version of {name} in {backend.name}"] = f"{package.version} {package.commit}"
    return found


def _index(run: Run) -> int:
    return run.shard.index if run.shard else 0


def differences(one: Run, other: Run) -> list[str]:
    """What keeps two shards from being parts of one run."""
    ours, theirs = ({**_command(run), **_build(run)} for run in (one, other))
    found = [name for name, value in ours.items() if theirs.get(name, value) != value]
    return found or (["time"] if _index(one) == _index(other) else [])


def group(runs: Sequence[Run]) -> list[list[int]]:
    """Positions in `runs`, as one list for each whole run or each set of shards."""
    groups: list[list[int]] = []
    unfilled: dict[Any, list[tuple[dict[int, int], dict[str, str]]]] = defaultdict(list)
    sets = []
    for position, run in sorted(enumerate(runs), key=lambda pair: pair[1].started):
        if run.shard is None:
            groups.append([position])
            continue
        candidates, build = unfilled[tuple(_command(run).values())], _build(run)
        for members, known in candidates:
            agrees = all(known.get(name, value) == value for name, value in build.items())
            if agrees and run.shard.index not in members:
                break
        else:
            members, known = {}, {}
            candidates.append((members, known))
            sets.append(members)
        members[run.shard.index] = position
        known.update(build)
        if len(members) == run.shard.count:
            candidates.remove((members, known))
    groups += [[members[index] for index in sorted(members)] for members in sets]
    return sorted(groups, key=min)


def missing(shards: Sequence[Run]) -> list[str]:
    """The shards that are not among these, as "2/3"."""
    count = shards[0].shard.count if shards[0].shard else 0
    present = {_index(shard) for shard in shards}
    return [f"{index}/{count}" for index in range(1, count + 1) if index not in present]


def _unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def _backend(records: Sequence[BackendRecord]) -> BackendRecord:
    started = next((record for record in records if record.error is None), records[0])
    return replace(
        started,
        gpu=", ".join(_unique(record.gpu for record in records if record.gpu)) or None,
        packages={name: p for record in records for name, p in record.packages.items()},
        error=next((record.error for record in records if record.error is not None), None),
        notices=_unique(notice for record in records for notice in record.notices),
    )


def _inputs(records: Sequence[InputsRecord], problems: list[str]) -> InputsRecord | None:
    """Each shard has put all the inputs to its own ops. Its list may have been cut short."""
    if not records:
        return None
    found = [one for record in records for one in record.listed]
    affected = max(len({one.where for one in found}), *(record.affected for record in records))
    if unjudged := min(record.unjudged for record in records):
        problems.append(f"no shard has a verdict on every input: up to {unjudged:,} have none")
    return replace(records[0], affected=affected, unjudged=unjudged, listed=found)


#: When two shards hold the same clause, the row that comes first here is kept.
_GRAVITY = ("fail", "error", "known", "warn", "pass", "unsupported")


def merge(shards: Sequence[Run]) -> Run:
    """One run from its shards. It is complete only if they are all there, and all complete."""
    first = shards[0]
    if first.shard is None:
        return first
    problems = _unique(problem for shard in shards for problem in shard.problems)
    absent = missing(shards)
    if absent:
        words = "shard {} is missing" if len(absent) == 1 else "shards {} are missing"
        problems.append(words.format(listed(absent, 20)))
    problems += [
        f"shard {_index(shard)}/{first.shard.count} was cut short"
        for shard in shards
        if not shard.complete
    ]
    # What a backend offers decides how the work is divided, and may differ between machines.
    divided_alike = len({s.shard.plan for s in shards if s.shard and s.complete}) <= 1
    if not divided_alike:
        problems.append("the backends offered different entries to different shards")
    rows: dict[tuple[str, str, str], Row] = {}
    records = defaultdict(list)
    for shard in shards:
        for record in shard.backends:
            records[record.name].append(record)
        for row in shard.results:
            kept = rows.get(row.key, row)
            rows[row.key] = min(kept, row, key=lambda one: _GRAVITY.index(one.verdict))
    backends = [_backend(same) for same in records.values()]
    complete = not absent and divided_alike and all(shard.complete for shard in shards)
    tried = {row.backend for row in rows.values() if row.verdict != "unsupported"}
    if complete and not problems:  # No shard can tell this by itself.
        idle = [b.name for b in backends if b.name not in tried and b.error is None]
        problems += [f"nothing was checked for {name}" for name in idle]
    ops = [op for names in first.groups.values() for op in names]
    order = {name: position for position, name in enumerate(records)}
    place = {op: position for position, op in enumerate(ops)}
    run = replace(
        first,
        started=min(shard.started for shard in shards),
        complete=complete,
        backends=backends,
        results=sorted(rows.values(), key=lambda r: (order.get(r.backend, 0), place.get(r.op, 0))),
        findings=list({f.id: f for shard in shards for f in shard.findings}.values()),
        shard=None,
        inputs=_inputs([shard.inputs for shard in shards if shard.inputs], problems),
        problems=problems,
        failures=_unique(failure for shard in shards for failure in shard.failures),
        seconds=sum(shard.seconds for shard in shards),
    )
    return replace(run, exit_code=outcome.exit_code(run))
