"""Making room in a prompt for each item's rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def expand_placeholders(
    token_ids: Sequence[int],
    pad_ids: Sequence[int],
    counts: Sequence[int],
    wrapper: Sequence[int] | None,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Turn each item's marker into its run of placeholders, and say where each run lies.

    `token_ids` is the prompt, as a list. Item i has the placeholder token `pad_ids[i]`, which is
    one id for images, another for video and so on, and needs `counts[i] ≥ 1` of them.

    | `wrapper` | a marker is | as in |
    |---|---|---|
    | `None` | a pad id alone | LLaVA |
    | `[open_id, close_id]` | the three tokens `open_id`, a pad id, `close_id` | Qwen-VL |

    The markers of one pad id, from left to right, belong to the items of that pad id, in order.
    Items of different pad ids may be listed in any order. In each marker the pad token is repeated
    to its item's count. Every other token stays as it is, the wrapper's two included.

    Returns `(ids, ranges)`: the new prompt, and `[N, 2]` with the half-open range of each item's
    placeholders in it, in the order of the items. A range leaves the wrapper out.

    With a wrapper, a pad token that lacks either half of it is text that the user typed. It binds
    no item and is not repeated. A port may refuse such a prompt instead.

    There is at least one item. Ids lie in `[0, 2^31)`, and the wrapper's two differ from each other
    and from the pad ids. Refuses a prompt with fewer markers of a pad id than items, and should
    refuse one with more.
    """
    waiting = {pad: [i for i, own in enumerate(pad_ids) if own == pad] for pad in set(pad_ids)}
    ids: list[int] = []
    ranges = np.zeros((len(pad_ids), 2), np.int64)
    for index, token in enumerate(token_ids):
        around = [*token_ids[max(0, index - 1) : index], *token_ids[index + 1 : index + 2]]
        if token not in waiting or (wrapper is not None and around != list(wrapper)):
            ids.append(token)
        elif waiting[token]:
            item = waiting[token].pop(0)
            ranges[item] = len(ids), len(ids) + counts[item]
            ids += [token] * counts[item]
        else:
            raise ValueError(f"there are more markers than items of the pad id {token}")
    if any(waiting.values()):
        raise ValueError("an item has no marker")
    return np.array(ids, np.int64), ranges
