"""The regions and symptoms of the known failures in `plans.toml`."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np

from portproof.adapters.helpers.paged import PAGE
from portproof.reference.image_attention_mask import masks_of_passes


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
