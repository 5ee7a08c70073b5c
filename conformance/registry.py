"""Finds the ops. Each is imported only when it is asked for."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from typing import TYPE_CHECKING

from portproof.conformance import ops
from portproof.conformance.clause import Clause, Op
from portproof.conformance.errors import unknown

if TYPE_CHECKING:
    from portproof.fixtures.workloads import Workload
from portproof.conformance.ops._common import add_common_clauses


@functools.cache
def names() -> tuple[str, ...]:
    modules = pkgutil.iter_modules(ops.__path__)
    return tuple(sorted(module.name for module in modules if not module.name.startswith("_")))


@functools.cache
def op(name: str) -> Op:
    """The op, with the clauses common to all ops after its own."""
    if name not in names():
        raise unknown("op", name, names())
    found: Op = importlib.import_module(f"{ops.__name__}.{name}").op
    if found.name != name:
        raise ValueError(f"ops/{name}.py defines the op {found.name}")
    add_common_clauses(found)
    return found


def every_op() -> list[Op]:
    """All ops, by group."""
    return sorted(map(op, names()), key=lambda found: found.group)


def clause(id: str) -> Clause:
    clauses = {clause.id: clause for clause in op(id.partition(".")[0]).clauses}
    if id not in clauses:
        raise unknown("clause", id, clauses)
    return clauses[id]


def workloads() -> list[Workload]:
    """All that `portproof bench` can time, with each op's together."""
    from portproof.fixtures.workloads import WORKLOADS

    return [*WORKLOADS, *(workload for found in every_op() for workload in found.workloads)]
