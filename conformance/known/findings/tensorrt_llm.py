"""The regions and symptoms of the known failures in `tensorrt_llm.toml`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from portproof.conformance.authoring.compare import Violation
from portproof.conformance.ops._sampling import Batch, require_decisions
from portproof.conformance.ops.accept_draft_logits import op as accept_draft_logits
from portproof.conformance.ops.gather_tree import op as gather_tree
from portproof.fixtures.case import Case
from portproof.reference.accept_draft_paths import accept_draft_paths


def token_0_follows_a_padded_path(
    draft_ids: Any, target_ids: Any, paths: Any, batch_slots: Any
) -> bool:
    """Whether some padded path matches to its end, where the target's token is 0."""
    for slot in batch_slots:
        for row in paths[slot][paths[slot, :, -1] == -1]:
            nodes = row[row != -1]
            if target_ids[slot, nodes].tolist() == [*draft_ids[slot, nodes[1:] - 1].tolist(), 0]:
                return True
    return False


def draw_of_0_meets_p_of_0(
    draft_ids: Any, draft_lengths: Any, target_probs: Any, accept_draws: Any, batch_slots: Any
) -> bool:
    """Whether some draft token that the target rules out has a draw of exactly 0."""
    return any(
        accept_draws[slot, step] == 0 and target_probs[slot, step, token] == 0
        for slot in batch_slots
        for step, token in enumerate(draft_ids[slot, : draft_lengths[slot]])
    )


def padding_came_out_as_token_0(actual: Any, *arguments: Any) -> bool:
    """Whether each request is right, or has such a path's tokens and then 0s to the tree's depth.
    `arguments` are the op's, in order."""
    draft_ids, target_ids, paths, _, batch_slots = arguments
    right = _requests(accept_draft_paths(*arguments))
    for slot, expected, given in zip(batch_slots, right, _requests(actual), strict=True):
        allowed = [expected]
        for best, path in enumerate(paths[slot]):
            alone = draft_ids[slot, None], target_ids[slot, None], path[None, None], [0]
            if token_0_follows_a_padded_path(*alone):
                tokens = np.where(path == -1, 0, target_ids[slot, path]).tolist()
                allowed.append((tokens, len(path), best, False))
        if given not in allowed:
            return False
    return True


def _requests(result: Any) -> list[tuple[list[int], int, int, bool]]:
    rows = zip(*(np.asarray(part).tolist() for part in result), strict=True)
    return [(ids[:length], length, best, ended) for ids, length, best, ended in rows]


def accepted_on_a_draw_of_0(actual: Any, *arguments: Any) -> bool:
    """Whether the lengths are right, once such tokens count as certain to be accepted.
    `arguments` are the facet's, in order."""
    names = [name for name in accept_draft_logits.parameters if name != "sample_draws"]
    case = Case(zip(names, arguments, strict=True))
    batch = Batch(case)
    certain = (batch.p == 0) & (case["accept_draws"][batch.slots] == 0)
    batch.p[certain] = batch.q[certain] = 1
    return _holds(require_decisions, batch, np.asarray(actual), case["accept_draws"])


def indices_out_of_range(
    parent_ids: Any, lengths: Any, prompt_lengths: Any, finished_lengths: Any, finished_counts: Any
) -> bool:
    """Whether a parent is no slot, or a live or finished beam has a length that none can."""
    _, width, steps = parent_ids.shape
    counted = np.arange(2 * width) < finished_counts[:, None]
    live, finished = (
        (n <= prompt_lengths[:, None]) | (n > steps) for n in (lengths, finished_lengths)
    )
    return bool(
        ((parent_ids < 0) | (parent_ids >= width)).any() or live.any() or finished[counted].any()
    )


def log_probs_are_of_step_0(actual: Any, *arguments: Any) -> bool:
    """Whether the result is right, had each slot kept its log-prob of step 0 at every step.
    `arguments` are the op's, in order."""
    case = Case(zip(gather_tree.parameters, arguments, strict=True))
    first = np.broadcast_to(case["step_log_probs"][..., :1], case["step_log_probs"].shape)
    return _holds(gather_tree.compare, case.but(step_log_probs=first), gather_tree.read(actual))


def _holds(require: Callable[..., None], *arguments: Any) -> bool:
    try:
        require(*arguments)
    except Violation:
        return False
    return True
