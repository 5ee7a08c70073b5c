from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.known import Known
from portproof.conformance.known.causes.clauses import holds
from portproof.fixtures.case import Case
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "draw-of-0-accepts-anything",
    "A draw of exactly 0 accepts a draft token that the target rules out",
    "tensorrt-llm",
    grade="untried",
    effect="A token that top-k or top-p has removed would reach the output, about once in 17 "
    "million such drafts. The code is newer than the one release that could be run.",
    model="Speculative sampling with a draft model",
)


def draw_of_0_meets_p_of_0(
    draft_ids: Any, draft_lengths: Any, target_probs: Any, accept_draws: Any, batch_slots: Any
) -> bool:
    """Whether some draft token that the target rules out has a draw of exactly 0."""
    return any(
        accept_draws[slot, step] == 0 and target_probs[slot, step, token] == 0
        for slot in batch_slots
        for step, token in enumerate(draft_ids[slot, : draft_lengths[slot]])
    )


def accepted_on_a_draw_of_0(actual: Any, **seen: Any) -> bool:
    """Whether the lengths are right, once such tokens count as certain to be accepted."""
    from portproof.conformance.ops._sampling import Batch, require_decisions

    case = Case(seen)
    batch = Batch(case)
    certain = (batch.p == 0) & (case["accept_draws"][batch.slots] == 0)
    batch.p[certain] = batch.q[certain] = 1
    return holds(require_decisions, batch, np.asarray(actual), case["accept_draws"])


KNOWN = [
    Known(
        "accept_draft_logits.lengths-follow-the-draws",
        entry="torch-sampler",
        case="p = 0 and a draw of 0, float32",
        region=draw_of_0_meets_p_of_0,
        kind="wrong",
        symptom=accepted_on_a_draw_of_0,
    ),
]
