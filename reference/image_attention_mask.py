"""Gemma 3's attention mask for prompts with images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(is_image="B S")
def image_attention_mask(
    is_image: NDArray[np.bool_], sliding_window: int | None
) -> NDArray[np.bool_]:
    """Say which tokens each token sees: those up to itself, and all of its own image.

    `is_image` is bool `[B, S]`. Each unbroken run of true in a row is one image. Returns bool
    `[B, S, S]`, in which `[b, q, k]` is true when query q attends to key k. That is so when
    `k ≤ q`, or when both lie in the same image. An image never sees a later one.

    `sliding_window` is None for a global layer. In a local layer q also sees no key at or before
    `q − sliding_window`. The window is at least 1. Gemma 3's images are 256 tokens in a window of
    1,024, but Gemma 4's can be longer than the window. That should still cut what q sees behind
    it, and not what it sees ahead: two image tokens in a window of 1 give `[[1, 1], [0, 1]]`.
    The one other mask that is allowed lets each token see all of its image.

    A server that plans its attention, and keeps plans from one forward pass to the next, may also
    define `image_attention_mask_passes(passes, cached, sliding_window)`, to show that a mask does
    not outlive its pass:

    1. Start with no plans. Run the passes in order, each through a local and then a global layer.
    2. `passes[p][r]` is bool `[S]`: `is_image` for every token so far of request r in pass p.
       `cached[p][r]` of them are in the KV cache, and the rest are the queries. It is 0 for a
       prompt, and S − 1 for a request that decodes a token of text. Prompts come first.
    3. Return `(masks, kept)`. `masks[p]` is bool `[2, Q, K]`: what the queries saw in each layer,
       with the queries of the pass's requests end to end, and their keys likewise. `kept[p]` is
       how many plans with a mask are still held after pass p. `kept` is None if that is unknown.
    """
    batch, size = is_image.shape
    mask = np.zeros((batch, size, size), np.bool_)
    for sample in range(batch):
        last = size - 1
        for query in reversed(range(size)):
            if not is_image[sample, query : query + 2].all():
                last = query
            first = 0 if sliding_window is None else max(0, query - sliding_window + 1)
            mask[sample, query, first : last + 1] = True
    return mask


def masks_of_passes(
    passes: Sequence[Sequence[NDArray[np.bool_]]],
    cached: Sequence[Sequence[int]],
    sliding_window: int,
) -> list[NDArray[np.bool_]]:
    """The `masks` of the `passes` facet. Each depends on its own pass alone."""
    masks = []
    for rows, counts in zip(passes, cached, strict=True):
        keys = sum(map(len, rows))
        mask = np.zeros((2, keys - sum(counts), keys), np.bool_)
        query = key = 0
        for row, count in zip(rows, counts, strict=True):
            for layer, window in enumerate((sliding_window, None)):
                own = image_attention_mask(row[None], window)[0, count:]
                mask[layer, query : query + len(own), key : key + len(row)] = own
            query, key = query + len(row) - count, key + len(row)
        masks.append(mask)
    return masks
