"""Faults in `expand_placeholders`.

After vllm#57740 (a pad token that the user typed binds an item).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    cached,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.expand_placeholders import expand_placeholders as right


def _expand(flaw: str, token_ids: Any, pad_ids: Any, counts: Any, wrapper: Any) -> Any:
    waiting, ids = list(range(len(pad_ids))), list[int]()
    ranges = np.zeros((len(pad_ids), 2), np.int64)
    for index, token in enumerate(token_ids):
        opens = not wrapper or token_ids[max(0, index - 1) : index] == wrapper[:1]
        closes = not wrapper or token_ids[index + 1 : index + 2] == wrapper[1:]
        if flaw == "looks-back-around-the-end" and wrapper:
            opens = token_ids[index - 1] == wrapper[0]
        is_marker = {
            "ignores-the-wrapper": True,
            "needs-only-the-opening": opens,
            "needs-only-the-closing": closes,
        }.get(flaw, opens and closes)
        if flaw == "neighbours-are-one-marker" and index and token_ids[index - 1] == token:
            is_marker = False
        own = [
            item for item in waiting if pad_ids[item] == token or flaw == "one-queue-for-all-pads"
        ]
        if token not in pad_ids or not is_marker or (not own and flaw == "spare-markers-stay"):
            ids.append(token)
            continue
        waiting.remove(item := own[-1 if flaw == "last-item-first" else 0])
        begin = index if flaw == "ranges-in-the-old-prompt" else len(ids)
        margin = bool(wrapper) and flaw == "ranges-take-in-the-wrapper"
        row = len(pad_ids) - len(waiting) - 1 if flaw == "ranges-in-the-prompt-s-order" else item
        ranges[row] = begin - margin, begin + counts[item] + margin
        ids += [token] * (counts[item] + (flaw == "keeps-the-marker-too"))
    if waiting and flaw != "items-may-lack-a-marker":
        raise ValueError("an item has no marker")
    return np.array(ids, np.int64), ranges


FAULTS: dict[str, Fault] = {
    **variants(
        _expand,
        """looks-back-around-the-end ignores-the-wrapper needs-only-the-opening
        needs-only-the-closing neighbours-are-one-marker one-queue-for-all-pads
        spare-markers-stay last-item-first ranges-in-the-old-prompt
        ranges-take-in-the-wrapper ranges-in-the-prompt-s-order keeps-the-marker-too
        items-may-lack-a-marker""",
    ),
    "first-count": given(right, counts=lambda counts: counts[:1] * len(counts)),
    "float32-ids": giving(right, via(np.float32), 0),
    "uint16-ranges": giving(right, via(np.uint16), 1),
    "cache-ignores-the-counts": cached(right, lambda c: repr((c.token_ids, c.pad_ids, c.wrapper))),
}
