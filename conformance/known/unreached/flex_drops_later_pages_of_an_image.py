"""Attention within an image is causal from one page of the KV cache to the next. The first 16
tokens of an image of 256 see at most 32 of them.
"""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np

from portproof.adapters.helpers.paged import PAGE
from portproof.conformance.known import Known
from portproof.reference.image_attention_mask import masks_of_passes
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "flex-drops-later-pages-of-an-image",
    "With FlexAttention, an image's tokens do not see its later pages",
    "vllm",
    grade="untried",
    effect=("Its mask is wrong, but the engine runs FlexAttention only on a GPU."),
    model="Gemma 3",
    model_types=["gemma3"],
)


def an_image_crosses_a_page(passes: Any, cached: Any) -> bool:
    """Whether a prompt has one image on both sides of a page's edge."""
    requests = zip(chain(*passes), chain(*cached), strict=True)
    prompts = [row for row, count in requests if not count]
    return any((row[PAGE - 1 : -1 : PAGE] & row[PAGE::PAGE]).any() for row in prompts)


def later_pages_are_dropped(actual: Any, passes: Any, cached: Any, sliding_window: int) -> bool:
    """Whether the masks are right, but that each group of 16 queries sees no page after the
    last in which its request has one of them."""
    right = masks_of_passes(passes, cached, sliding_window)
    for mask, seen, rows, counts in zip(right, actual[0], passes, cached, strict=True):
        requests = np.concatenate([np.full(len(row), number) for number, row in enumerate(rows)])
        places = np.concatenate([np.arange(len(row)) for row in rows])
        is_query = places >= np.array(counts)[requests]
        reaches = (requests[is_query, None] == requests) & (
            places[is_query, None] // PAGE >= places // PAGE
        )
        groups = np.logical_or.reduceat(reaches, np.arange(0, len(reaches), 16))
        if not np.array_equal(seen, mask & groups.repeat(16, axis=0)[: len(reaches)]):
            return False
    return True


KNOWN = [
    Known(
        "image_attention_mask.images-span-pages",
        entry="flex",
        case="an image across token 16",
        region=an_image_crosses_a_page,
        kind="wrong",
        symptom=later_pages_are_dropped,
    ),
]
