from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.discovery import registry
from portproof.conformance.known import Known
from portproof.conformance.known.causes.clauses import holds
from portproof.fixtures.case import Case
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "gather-tree-op-log-probs",
    "The torch op `gather_tree` gives live beams the log-probs of step 0",
    "tensorrt-llm",
    grade="untried",
    effect="The Python session would return wrong per-token log-probs for each beam that had not "
    "finished, with the right ids and totals. Its kernels did so in the emulator. The "
    "session needs a GPU and a build.",
    model="Beam search",
)


def log_probs_are_of_step_0(actual: Any, **seen: Any) -> bool:
    """Whether the result is right, had each slot kept its log-prob of step 0 at every step."""
    gather_tree = registry.op("gather_tree")
    case = Case({name: seen[name] for name in gather_tree.parameters})
    first = np.broadcast_to(case["step_log_probs"][..., :1], case["step_log_probs"].shape)
    return holds(gather_tree.compare, case.but(step_log_probs=first), gather_tree.read(actual))


KNOWN = [
    Known(
        "gather_tree.log-probs-follow-their-beam",
        entry="kernel",
        case="a batch, B 1, W 2, L 2",
        region=lambda done: not done.all(),
        kind="wrong",
        symptom=log_probs_are_of_step_0,
    ),
]
