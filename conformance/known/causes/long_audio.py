"""Clips that are cut, and transcripts that are merged, wrongly."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.overlap_spans import overlap_spans
from portproof.reference.quiet_spans import quiet_spans

Pieces = Sequence[Sequence[int]]


def room_in_last_chunk(num_samples: int, chunk_samples: int, overlap_samples: int) -> int:
    """How many more samples the last span could have held."""
    if num_samples <= chunk_samples:
        return chunk_samples - num_samples
    return (chunk_samples - num_samples) % (chunk_samples - overlap_samples)


def runs_on(
    actual: Any, num_samples: int, chunk_samples: int, overlap_samples: int, *, once: bool
) -> bool:
    """Whether the right spans are followed by more at the same step: by one, or else by each that
    holds more than its left trim. Where rows have trims, only the spans marked last lose none on
    the right, and those are the ones that hold no more than a step past the left trim."""
    step, left = chunk_samples - overlap_samples, overlap_samples // 2
    spans = overlap_spans(num_samples, chunk_samples, overlap_samples)
    later = range(spans[-1][0] + step, num_samples - left, step)
    spans += [(begin, num_samples) for begin in (later[:1] if once else later)]
    rows = []
    for begin, end in spans:
        last = begin + (chunk_samples - 1 if once else step + left) >= num_samples
        rows.append((begin, end, left if begin else 0, 0 if last else overlap_samples - left, last))
    return [tuple(row) for row in actual] in (spans, rows)


def cuts_at_a_last_window(
    samples: NDArray[Any], max_samples: int, search_samples: int, window_samples: int
) -> bool:
    """Whether a right cut is at a window that ends at its limit, and is not the only window."""
    cuts = quiet_spans(samples, max_samples, search_samples, window_samples)[:-1]
    return search_samples > window_samples and any(
        end + window_samples == begin + max_samples for begin, end in cuts
    )


def quietest_but_for_the_last(
    actual: Any, samples: NDArray[Any], max_samples: int, search_samples: int, window_samples: int
) -> bool:
    """Whether the spans tile the clip, each cut at the quietest window that ends before the limit.
    Samples are squared in their own dtype, and a window whose mean then is negative or not finite
    is passed over."""
    edges = [0, *(end for _, end in actual)]
    if list(pairwise(edges)) != list(actual) or edges[-1] != len(samples):
        return False
    for begin, cut in actual[:-1]:
        limit = begin + max_samples
        starts = range(limit - search_samples, limit - window_samples, window_samples)
        means = {
            at: np.square(samples[at : at + window_samples]).mean(dtype=float) for at in starts
        }
        means = {at: mean for at, mean in means.items() if 0 <= mean < np.inf}
        # The slack for a float32 sum is the op's own.
        slack = ((1 + 2.0**-24) / (1 - 2.0**-24)) ** (window_samples + 3)
        quietest = [at for at, mean in means.items() if mean <= min(means.values()) * slack]
        if limit >= len(samples) or cut not in (quietest or [starts.start]):
            return False
    return bool(0 < edges[-1] - edges[-2] <= max_samples)


def merged_with_all_before(pieces: Pieces) -> list[int]:
    """What comes of laying each piece under the whole transcript so far, and dropping the start
    of which the greatest share agrees. A transcript of one token counts as that token repeated."""
    merged: list[int] = []
    for piece in pieces:
        above = merged * len(piece) if len(merged) == 1 else merged
        shares = {0: 0.0}
        for k in range(2, min(len(piece), len(above)) + 1):
            if (agree := sum(a == b for a, b in zip(above[-k:], piece, strict=False))) >= 2:
                shares[k] = agree / k + k / 10_000
        merged = [*merged, *piece[max(shares, key=shares.__getitem__) :]]
    return merged
