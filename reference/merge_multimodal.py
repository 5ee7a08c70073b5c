"""Putting encoders' rows in the place of placeholder tokens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import ShapeError, shaped


@shaped(text_embeds="B S H", token_types="B S")
def merge_multimodal(
    text_embeds: NDArray[Any],
    token_types: NDArray[np.int32],
    items: Sequence[NDArray[Any]],
    item_types: Sequence[int],
) -> NDArray[Any]:
    """Put the rows of each image, video or audio clip at its placeholders, and leave the rest.

    | argument | shape | holds |
    |---|---|---|
    | `text_embeds` | `[B, S, H]` | the embedded prompts: float32, float16 or bfloat16 |
    | `token_types` | `[B, S]` | int32: 0 for text, 1 image, 2 video, 3 audio |
    | `items` | a list of `[n, H]` | the encoder's rows for each item, n ≥ 1, all in one dtype |
    | `item_types` | a list of ints | the type of each item |

    Returns `[B, S, H]` in the dtype of `text_embeds`, to which rows are rounded. The placeholders
    of one type, read sample by sample and left to right, get the rows of that type's items, in
    order. What `text_embeds` holds at a placeholder has no effect, even when it is NaN.

    Items come in the order of their first placeholders, and each lies in one sample. There may be
    none. Text may stand between an item's placeholders. So may another item's, as when a video and
    its sound alternate; a port for a model that never does this may decline those cases.

    Refuses a number of rows that differs from the number of placeholders. Placeholders of a type
    that has no item at all may be refused or left, as stacks take that for a step without media.
    """
    merged = text_embeds.copy()
    for kind in set(item_types):
        rows = np.concatenate([x for x, t in zip(items, item_types, strict=True) if t == kind])
        if rows.shape[1:] != merged.shape[2:]:
            raise ShapeError(f"items must be [n, {merged.shape[2]}], not {list(rows.shape)}")
        places = token_types == kind
        if len(rows) != places.sum():
            raise ValueError(f"{len(rows)} rows for {places.sum()} placeholders of type {kind}")
        merged[places] = rows.astype(np.float32).astype(merged.dtype)
    return merged
