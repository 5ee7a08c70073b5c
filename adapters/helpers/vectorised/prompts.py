"""Prompts that hold images and audio: their embeddings, and their attention mask."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.adapters.helpers.vectorised._checks import refuse_any


def merge_multimodal(
    xp: Any, text_embeds: Any, token_types: Any, items: Sequence[Any], item_types: Sequence[int]
) -> Any:
    """A gather for each type: a placeholder's rank among its type is the index of its row."""
    merged = xp.copy(text_embeds)
    for kind in set(item_types):
        rows = xp.concatenate([x for x, t in zip(items, item_types, strict=True) if t == kind])
        here = token_types == kind
        refuse_any(xp, here.sum() != len(rows), "the rows and placeholders differ in number")
        ranks = xp.cumsum(here.reshape(-1)).reshape(here.shape) - 1
        merged = xp.where(here[..., None], xp.asarray(rows, dtype=merged.dtype)[ranks], merged)
    return merged


def image_attention_mask(xp: Any, is_image: Any, sliding_window: int | None) -> Any:
    """Two image tokens lie in one image when as much text precedes the one as the other."""
    positions = xp.arange(is_image.shape[1])
    queries, keys = positions[:, None], positions
    text_so_far = xp.cumsum(~is_image, axis=1)
    unbroken = text_so_far[:, :, None] == text_so_far[:, None]
    mask = (keys <= queries) | (unbroken & is_image[:, :, None])
    return mask if sliding_window is None else mask & (keys > queries - sliding_window)


def image_attention_mask_passes(
    xp: Any, passes: Sequence[Sequence[Any]], cached: Sequence[Sequence[int]], sliding_window: int
) -> tuple[list[Any], list[int]]:
    """Plans are kept under their batch's sizes. One with an image in it serves a single pass."""
    plans: dict[tuple[Any, ...], Any] = {}
    masks, kept = [], []
    for rows, counts in zip(passes, cached, strict=True):
        plans = {key: plan for key, plan in plans.items() if not key[0]}
        has_image = any(bool(row[count:].any()) for row, count in zip(rows, counts, strict=True))
        keys = [(has_image, window, *map(len, rows), *counts) for window in (sliding_window, None)]
        for key in keys:
            if key not in plans:
                plans[key] = _plan(xp, rows, counts, key[1])
        masks.append(xp.stack([plans[key] for key in keys]))
        kept.append(sum(key[0] for key in plans))
    return masks, kept


def _plan(xp: Any, rows: Sequence[Any], counts: Sequence[int], window: int | None) -> Any:
    """The mask of the requests as one prompt, less what crosses from a request to another."""
    requests = xp.asarray([request for request, row in enumerate(rows) for _ in range(len(row))])
    is_new = xp.concatenate([xp.arange(len(row)) >= n for row, n in zip(rows, counts, strict=True)])
    joined = image_attention_mask(xp, xp.concatenate(list(rows))[None], window)[0]
    return (joined & (requests[:, None] == requests))[is_new]
