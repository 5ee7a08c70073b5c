"""Which clauses a run will check, for which entries of which backends."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.adapters.process.protocol.messages import Description
from portproof.conformance.errors import UsageError
from portproof.conformance.run import demands
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.run.task import Task
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import Shard
from portproof.reports.store import MAX_SHARDS


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    #: What was asked for and cannot be done.
    problems: list[str]
    shard: Shard | None = None
    #: The sets of tasks in which something must be checked, by the words for each.
    demands: dict[str, list[Task]] = field(default_factory=dict)
    #: By backend, the ops that it does not offer. Those of a model are left to its rows.
    not_offered: dict[str, list[str]] = field(default_factory=dict)
    #: The families of the models.
    model_types: Sequence[str] = ()


def shard(options: Options) -> Shard | None:
    if options.shard is None:
        return None
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", options.shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard is {options.shard!r}; it must be I/N, with I from 1 to N")
    if int(found[2]) > MAX_SHARDS:
        raise UsageError(f"--shard is {options.shard!r}; the limit is {MAX_SHARDS:,} shards")
    return Shard(int(found[1]), int(found[2]))


def make(
    options: Options,
    ops: Sequence[str],
    descriptions: Mapping[str, Description],
    subjects: Subjects | None = None,
) -> Plan:
    """A shard takes every Nth group of tasks, those offered first, so that each gets work."""
    subjects = subjects or Subjects(options)
    asked = [op for op in subjects.bound if op.name in ops]
    tasks: list[Task] = []
    offered: dict[tuple[str, str], None] = {}
    absent: dict[str, list[str]] = {backend: [] for backend in descriptions}
    for backend, description in descriptions.items():
        for op in asked:
            entries, clauses = demands.entries(description, op), subjects.clauses(op)
            if not entries and op.subject.name is None:
                absent[backend] += [op.name] * bool(clauses)
                continue
            some = [
                Task(backend, entry, clause.id, op.subject.name)
                for entry in entries or [DEFAULT_ENTRY]
                for clause in (clauses if entries else clauses[:1])
            ]
            tasks += some
            if entries and some:
                offered[some[0].group] = None
    groups = [*offered, *dict.fromkeys(task.group for task in tasks if task.group not in offered)]
    problems, wanted = demands.of_run(subjects, descriptions, tasks)
    if part := shard(options):
        part = replace(part, plan=hashlib.sha256(repr([groups, tasks]).encode()).hexdigest()[:16])
        mine = set(groups[part.index - 1 :: part.count])
        tasks = [task for task in tasks if task.group in mine]
        # What is spread over several shards is judged when they are merged.
        wanted = {words: some for words, some in wanted.items() if {t.group for t in some} <= mine}
    types = list(dict.fromkeys(op.subject.model_type for op in asked if op.subject.name))
    return Plan(tasks, problems, part, wanted, absent, types)
