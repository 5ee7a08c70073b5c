from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.known import Known
from portproof.reference.accept_draft_paths import accept_draft_paths
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "medusa-padding-is-token-0",
    "Medusa's path padding is accepted as token 0",
    "tensorrt-llm",
    grade="untried",
    effect="The Python session would emit copies of token 0 that the target model never chose. "
    "The session needs a GPU and a built engine.",
    model="Medusa",
    model_types=["llama", "qwen2"],
)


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


KNOWN = [
    Known(
        "accept_draft_paths.matches-reference",
        entry="medusa",
        also=["accept_draft_paths.stays-on-its-path"],
        case="padding is not token 0",
        region=token_0_follows_a_padded_path,
        kind="wrong",
        symptom=lambda actual, draft_ids, target_ids, paths, end_ids, batch_slots: (
            padding_came_out_as_token_0(actual, draft_ids, target_ids, paths, end_ids, batch_slots)
        ),
    ),
]
