"""Faults in `merge_multimodal`."""

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    given,
    giving,
    memoised_without,
    only,
    overwriting,
    stale,
    truncated,
    variants,
    via,
    whole_vectors,
)
from portproof.reference.merge_multimodal import merge_multimodal as right


def _ranks(flaw: str, places: Array) -> Array:
    """Which of a type's rows goes to each of its placeholders."""
    if flaw == "restarts-in-each-sample":
        return np.asarray(places.cumsum(axis=1)[places] - 1)
    ranks = np.arange(places.sum())
    if flaw == "scan-restarts-in-each-block":
        blocks = np.flatnonzero(places) // 1024
        return ranks - np.searchsorted(blocks, blocks)
    if flaw == "float16-ranks":
        return ranks.astype(np.float16).astype(np.float32).clip(max=len(ranks) - 1).astype(int)
    return ranks.astype(np.int16 if flaw == "int16-ranks" else np.int64)


def _merge(
    flaw: str, text_embeds: Array, token_types: Array, items: list[Array], item_types: list[int]
) -> Array:
    if flaw == "ignores-types":
        right(text_embeds, token_types, items, item_types)
        token_types, item_types = token_types.clip(max=1), [1] * len(items)
    merged = text_embeds.copy()
    for kind in set(item_types):
        rows = np.concatenate([x for x, t in zip(items, item_types, strict=True) if t == kind])
        places = token_types == kind
        if flaw == "spare-rows-ignored":
            rows = rows[: places.sum()]
        if flaw == "one-row-broadcasts" and len(rows) == 1:
            rows = rows.repeat(places.sum(), axis=0)
        if flaw == "checks-the-total-only" and sum(map(len, items)) == (token_types > 0).sum():
            rows = np.resize(rows, (places.sum(), rows.shape[1]))
        if len(rows) != places.sum():
            raise ValueError("rows and placeholders differ in number")
        rows = rows[_ranks(flaw, places)].astype(np.float32)
        if flaw == "blends-by-multiplying":
            with np.errstate(invalid="ignore"):
                rows += 0 * merged[places].astype(np.float32)
        merged[places] = truncated(rows, merged.dtype) if flaw == "truncates" else rows
    return merged


FAULTS: dict[str, Fault] = {
    **variants(
        _merge,
        """restarts-in-each-sample scan-restarts-in-each-block int16-ranks float16-ranks
        ignores-types spare-rows-ignored one-row-broadcasts checks-the-total-only
        blends-by-multiplying truncates""",
    ),
    "rows-through-float16": given(right, items=lambda items: [via(np.float16)(x) for x in items]),
    "one-warp-of-items": given(right, items=lambda x: [*x[:32], *map(np.zeros_like, x[32:])]),
    "ragged-width": giving(right, whole_vectors(8)),
    "one-block-of-width": giving(right, only(1024, 2)),
    "ignores-strides": given(right, text_embeds=as_dense),
    "stale-placeholders": stale(right, "token_types"),
    "merges-in-place": overwriting(right, "text_embeds", lambda _, result: result),
    "memo-ignores-the-items": memoised_without(right, "items"),
    "cleans-nan-in-place": overwriting(
        right,
        "text_embeds",
        lambda c, _: np.where(c.text_embeds == c.text_embeds, c.text_embeds, 0),
    ),
}
