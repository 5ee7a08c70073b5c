"""How many jobs a check runs at once, and how its tasks are dealt to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pytest

from portproof.adapters.process.host import machine
from portproof.adapters.process.protocol.messages import Description
from portproof.conformance.discovery import registry
from portproof.conformance.run import demands
from portproof.conformance.run.task import Task
from portproof.conformance.verdicts.options import Options

#: What one job is allowed for: several times what the quick profile has been seen to take.
_BYTES_A_JOB = {"ours": 2**30, "port": 4 * 2**30, "upstream": 4 * 2**30}
#: Starting a job costs about as much as checking this many ops.
_GROUPS_A_JOB = 3
#: Each job has a CUDA context of its own, and all share one card's memory.
MOST_ON_A_GPU = 4


def safe_count(
    options: Options, descriptions: Mapping[str, Description], tasks: Sequence[Task]
) -> int:
    """The default for `--jobs`. It is 1 wherever a second job might change a verdict.

    A port may write to a fixed file or take a whole GPU, unless it says `PARALLEL = True`. The
    full profile takes gigabytes, and under a wrapper a call is near its timeout already.
    """
    described = descriptions.values()
    if options.wrapper or options.inputs or options.profile == "full" or not described:
        return 1
    if not all(description.parallel for description in described):
        return 1
    offered = {
        task.group
        for task in {task._replace(clause=task.op, entry="") for task in tasks}
        if demands.entries(descriptions[task.backend], registry.op(task.op))
    }
    each = max(_BYTES_A_JOB[description.kind] for description in described)
    each = max(each, int((options.memory or 0) * 2**30))
    limits = [
        machine.usable_cores(),
        len(offered) // _GROUPS_A_JOB,
        machine.available_bytes() // each,
    ]
    if any(description.device != "cpu" for description in described):
        limits.append(MOST_ON_A_GPU)
    return max(1, min(limits))


def scheduler(config: pytest.Config, log: Any, tasks: Sequence[Task]) -> Any:
    """For pytest-xdist: an op's clauses go to one job, in order, as they would with only one."""
    from xdist.scheduler import LoadScopeScheduling

    groups = {task.name: repr(task.group) for task in tasks}

    class ByGroup(LoadScopeScheduling):  # type: ignore[misc]
        def _split_scope(self, nodeid: str) -> str:
            return groups.get(nodeid.partition("::")[2], nodeid)

    config.option.loadscopereorder = False  # Backend by backend, since each start is costly.
    return ByGroup(config, log)
