"""Rows that are merged, masked or summed wrongly."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.embed_codes import terms


def rows_of(kind: int, items: Sequence[NDArray[Any]], item_types: Sequence[int]) -> int:
    return sum(len(item) for item, other in zip(items, item_types, strict=True) if other == kind)


def fills_anyway(
    actual: Any,
    text_embeds: NDArray[Any],
    token_types: NDArray[Any],
    items: Sequence[NDArray[Any]],
    item_types: Sequence[int],
) -> bool:
    """Whether each type's placeholders hold its first rows, or its only row again and again, and
    the text is as it was."""
    merged = text_embeds.copy()
    for kind in set(item_types):
        rows = np.concatenate([x for x, t in zip(items, item_types, strict=True) if t == kind])
        merged[token_types == kind] = rows[: (token_types == kind).sum()]
    return equal(actual, merged)


def image_lengths(is_image: NDArray[Any]) -> list[list[int]]:
    """For each prompt, the number of tokens in each of its images."""
    return [[len(list(run)) for image, run in groupby(row) if image] for row in is_image.tolist()]


def joins_image_tokens(
    actual: Any, is_image: NDArray[Any], sliding_window: int | None, apart: int | None
) -> bool:
    """Whether the mask is causal, but for any two image tokens at most `apart` from each other.
    With None they may be any distance apart, and the window then cuts off those too far back."""
    back = np.subtract.outer(*[np.arange(is_image.shape[1])] * 2)
    in_window = back < (sliding_window or np.inf)
    images = is_image[:, :, None] & is_image[:, None, :]
    joined = images & (in_window if apart is None else np.abs(back) <= apart)
    return equal(actual, joined | ((back >= 0) & in_window))


def embeds_as_id_0(
    actual: Any, codes: NDArray[Any], text_table: NDArray[Any], audio_tables: NDArray[Any]
) -> bool:
    """Whether the sums are those with id 0 for each id under −1. Each addition may round by half
    a unit in the last place of the least precise dtype, bfloat16, or of float32 for that."""
    rows = terms(np.where(codes < -1, 0, codes), text_table, audio_tables).astype(float)
    rounding = len(rows) * 2.0 ** (-24 if text_table.dtype == np.float32 else -8)
    near = np.abs(np.asarray(actual, float) - rows.sum(0)) <= rounding * np.abs(rows).sum(0)
    return np.shape(actual) == rows.shape[1:] and bool(near.all())


def equal(one: Any, other: Any) -> bool:
    return np.array_equal(np.asarray(one, float), np.asarray(other, float), equal_nan=True)
