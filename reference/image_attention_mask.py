"""Gemma 3's attention mask for prompts with images."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def image_attention_mask(
    is_image: NDArray[np.bool_], sliding_window: int | None
) -> NDArray[np.bool_]:
    """Say which tokens each token sees: those up to itself, and all of its own image.

    `is_image` is bool `[B, S]`. Each unbroken run of true in a row is one image. Returns bool
    `[B, S, S]`, in which `[b, q, k]` is true when query q attends to key k. That is so when
    `k ≤ q`, or when both lie in the same image. An image never sees a later one.

    `sliding_window` is None for a global layer. In a local layer q also sees no key at or before
    `q − sliding_window`. The window is at least 1, and no image is longer than it: Gemma 3's are
    256 tokens in a window of 1,024, and stacks differ on what a longer one would mean.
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
