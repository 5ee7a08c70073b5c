"""Which clauses a run will check, for which entries of which backends."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, MANY
from portproof.adapters.protocol.messages import Description
from portproof.conformance import registry
from portproof.conformance.clause import matches
from portproof.conformance.engine.options import Options
from portproof.conformance.errors import UsageError, unknown
from portproof.reports.model import Shard
from portproof.reports.store import MAX_SHARDS


class Task(NamedTuple):
    """One verdict to be reached."""

    backend: str
    entry: str
    clause: str

    @property
    def op(self) -> str:
        return self.clause.partition(".")[0]

    @property
    def name(self) -> str:
        """As a pytest test."""
        return f"{self.clause}[{self.backend}:{self.entry}]"


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    #: What was asked for and cannot be done.
    problems: list[str]
    shard: Shard | None = None


def chosen_ops(options: Options) -> list[str]:
    """Raises `UsageError` for a misspelt op or clause."""
    ops = [registry.op(name) for name in dict.fromkeys(options.ops)] or registry.every_op()
    clauses = [clause for op in ops for clause in op.clauses]
    for pattern in options.clauses:
        if not any(matches(clause, pattern) for clause in clauses):
            raise unknown("clause", pattern, (clause.id for clause in clauses))
    return [op.name for op in ops]


def shard(options: Options) -> Shard | None:
    if options.shard is None:
        return None
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", options.shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard is {options.shard!r}; it must be I/N, with I from 1 to N")
    if int(found[2]) > MAX_SHARDS:
        raise UsageError(f"--shard is {options.shard!r}; the limit is {MAX_SHARDS:,} shards")
    return Shard(int(found[1]), int(found[2]))


def make(options: Options, ops: Sequence[str], descriptions: Mapping[str, Description]) -> Plan:
    """A shard takes every Nth op of the backends, those offered first, so that each gets work."""
    offered: list[list[Task]] = []
    absent: list[list[Task]] = []
    problems = []
    for backend, description in descriptions.items():
        before = len(offered)
        for op in ops:
            keys = [offer.key for offer in description.entries if offer.key.op == op]
            facets = {clause.facet for clause in registry.op(op).clauses}
            entries = list(dict.fromkeys(key.entry for key in keys if key.facet in facets - {MANY}))
            clauses = [clause.id for clause in registry.op(op).clauses if options.wants(clause)]
            tasks = [Task(backend, e, c) for e in entries or [DEFAULT_ENTRY] for c in clauses]
            if tasks:
                (offered if entries else absent).append(tasks)
            if options.ops and not any(
                k.facet in (MAIN, *registry.op(op).sufficient_facets) for k in keys
            ):
                problems.append(f"{backend} does not offer {op}")
        if len(offered) == before and not options.ops:
            problems.append(f"{backend} offers none of the ops")
    groups = offered + absent
    if part := shard(options):
        part = replace(part, plan=hashlib.sha256(repr(groups).encode()).hexdigest()[:16])
        groups = groups[part.index - 1 :: part.count]
    order = {backend: number for number, backend in enumerate(descriptions)}
    groups.sort(key=lambda tasks: (order[tasks[0].backend], ops.index(tasks[0].op)))
    return Plan([task for tasks in groups for task in tasks], problems, part)
