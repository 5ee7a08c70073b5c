"""Greedy verification of a tree of draft tokens, as in Medusa and EAGLE."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(target_ids="S N", draft_ids="S N-1", paths="S P K", end_ids="S", batch_slots="B")
def accept_draft_paths(
    draft_ids: NDArray[np.int32],
    target_ids: NDArray[np.int32],
    paths: NDArray[np.int32],
    end_ids: NDArray[np.int32],
    batch_slots: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
    """Find the path through a tree of draft tokens that yields the most tokens.

    The buffers have S slots, each with its own tree of up to N nodes, given as P paths of up to K
    nodes. `batch_slots` `[B]` names the slot of each request. All are int32.

    | argument | shape | holds |
    |---|---|---|
    | `draft_ids` | `[S, N−1]` | node k's token at `k − 1`; the root has none. −1 matches nothing |
    | `target_ids` | `[S, N]` | the target's token, never negative, after each node |
    | `paths` | `[S, P, K]` | node numbers from the root 0 down, padded with −1 |
    | `end_ids` | `[S]` | the end id, or −1 for none |

    Returns `(ids, lengths, best_paths, finished)`: int32 `[B, K]`, int32 `[B]`, int32 `[B]` and
    bool `[B]`, in the order of `batch_slots`.

    1. Walk each path from the root. At each node, take the target's token there. If it is the end
       id, stop: it is not counted, and the path is finished. Otherwise emit it, and go on only if
       the path has a next node and that node carries this token. So a path yields its matches and
       one more token, or as few as none when it meets the end id.
    2. The path that yields the most tokens, after that cut, wins, and the lowest index breaks a
       tie. A row of −1 is skipped, wherever it stands.
    3. The result is the winner's tokens, their number, its row in `paths`, and whether it finished.

    A port may leave the token after a fully matched path untested for the end id, and so emit and
    count it, unfinished: either for every such path, or for those that fill all K places. Draft
    `[5]`, targets `[5, 9]` and end id 9 give `[5]`, finished, or `[5, 9]`, unfinished.

    B, P and K are at least 1, and N at least 2. A request has at least one path, and only −1
    follows a −1 in a row. Paths may repeat, or be a prefix of another, and siblings may carry the
    same token. Slots are distinct, lie in `[0, S)` and come in any order. Slots that no request
    names and nodes on no path may hold anything. The result's ids past a request's length are
    unspecified.
    """
    return accept_with(draft_ids, target_ids, paths, end_ids, batch_slots, untested_from=None)


def accept_with(
    draft_ids: NDArray[np.int32],
    target_ids: NDArray[np.int32],
    paths: NDArray[np.int32],
    end_ids: NDArray[np.int32],
    batch_slots: NDArray[np.int32],
    untested_from: int | None,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
    """The op, leaving the last token untested on paths of at least `untested_from` nodes."""
    requests = len(batch_slots)
    ids = np.full((requests, paths.shape[2]), -1, np.int32)
    lengths = np.full(requests, -1, np.int32)
    best_paths = np.zeros(requests, np.int32)
    finished = np.zeros(requests, np.bool_)
    for request, slot in enumerate(batch_slots):
        draft, target = draft_ids[slot].tolist(), target_ids[slot].tolist()
        for index, row in enumerate(paths[slot].tolist()):
            path = [node for node in row if node != -1]
            tests_last = untested_from is None or len(path) < untested_from
            tokens, ended = _walk(path, draft, target, int(end_ids[slot]), tests_last)
            if path and len(tokens) > lengths[request]:
                ids[request, : len(tokens)] = tokens
                lengths[request], best_paths[request], finished[request] = len(tokens), index, ended
    return ids, lengths, best_paths, finished


def _walk(
    path: list[int], draft: list[int], target: list[int], end_id: int, tests_last: bool
) -> tuple[list[int], bool]:
    """The tokens that one path yields, and whether the end id stopped it."""
    tokens: list[int] = []
    for node in path:
        if tokens and draft[node - 1] != tokens[-1]:
            break
        if target[node] == end_id and (tests_last or node != path[-1]):
            return tokens, True
        tokens.append(target[node])
    return tokens, False
