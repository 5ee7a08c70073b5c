"""The regions of the known failures in `tensorrt_llm.toml`."""

from __future__ import annotations

from typing import Any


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
