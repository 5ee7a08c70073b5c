"""What a benchmark run is asked to do."""

from __future__ import annotations

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass

from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.verdicts.options import Options
from portproof.fixtures.workloads import Workload


@dataclass(frozen=True)
class Plan:
    #: The backends, how their workers run, the ops named, the seed and `strict`.
    options: Options
    workloads: Sequence[Workload]
    #: The base of the gate.
    against: str | None = None
    #: The ids of the workloads named by the user, which must be timed.
    required: Sequence[str] = ()
    #: How many cores the workers share. None: one in the gate, and otherwise all.
    cores: int | None = None
    threshold: float = 0.05
    pairs: int = 10
    rounds: int = 25
    #: Whether both sides of the gate may run one copy of the user's code.
    allow_same_code: bool = False
    #: Whether it is meant to time all that the backends offer, as without `--op` and `--only`.
    whole: bool = False


def op_names(workloads: Sequence[Workload], patterns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The ops that `--op` chooses, and those that it names outright, which must be timed."""
    ops, timed = [], {workload.op for workload in workloads}
    for pattern in patterns:
        if not registry.is_glob(pattern):
            ops.append(pattern)
        elif found := [op.name for op in registry.matching([pattern]) if op.name in timed]:
            ops += found
        else:
            raise UsageError(f"no op that matches {pattern!r} has workloads")
    ops = list(dict.fromkeys(ops))
    return ops, [op for op in ops if op in patterns]


def select(
    workloads: Sequence[Workload],
    ops: Sequence[str],
    patterns: Sequence[str],
    profile: str,
    named: Sequence[str] | None = None,
) -> list[Workload]:
    """Those of these ops that match a pattern. One named outright runs in any profile.

    The patterns must leave a workload of each op in `named`, which is by default all of `ops`.
    """
    for op in ops:
        if op not in registry.names():
            raise unknown("op", op, registry.names())
        if not any(workload.op == op for workload in workloads):
            raise UsageError(f"{op} has no workloads; `portproof bench --list` shows those that do")
    of_ops = [workload for workload in workloads if not ops or workload.op in ops]
    in_profile = [workload for workload in of_ops if profile in (workload.profile, "full")]
    if not patterns:
        return in_profile
    chosen: set[str] = set()
    for pattern in patterns:
        found = {w.id for w in of_ops if w.id == pattern} or {
            w.id for w in in_profile if any(fnmatch.fnmatchcase(n, pattern) for n in (w.id, w.name))
        }
        found = found or {w.id for w in of_ops if w.name == pattern}
        if not found:
            raise unknown("workload", pattern, {w.id if "." in pattern else w.name for w in of_ops})
        chosen |= found
    named = ops if named is None else named
    if left_out := [op for op in named if not any(id.startswith(f"{op}.") for id in chosen)]:
        raise UsageError(f"--only leaves no workload of {left_out[0]}")
    return [workload for workload in of_ops if workload.id in chosen]
