"""Cutting long audio where it is quiet, and joining what its chunks were heard to say."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any


def quiet_spans(
    xp: Any, samples: Any, max_samples: int, search_samples: int, window_samples: int
) -> list[tuple[int, int]]:
    """Each cut depends on the one before, so only a region's windows are taken at once."""
    if samples.ndim != 1:
        raise ValueError("samples must be mono")
    windows = search_samples // window_samples
    spans, begin = [], 0
    while len(samples) - begin > max_samples:
        cut = begin + max_samples - search_samples
        if windows:
            region = xp.asarray(samples[cut : cut + windows * window_samples], dtype=xp.float64)
            energies = (region * region).reshape(windows, window_samples).sum(axis=1)
            cut += window_samples * int(xp.argmin(xp.where(xp.isnan(energies), xp.inf, energies)))
        spans.append((begin, cut))
        begin = cut
    if len(samples):
        spans.append((begin, len(samples)))
    return spans


def merge_overlap(xp: Any, pieces: Sequence[Sequence[int]]) -> Any:
    """Every length of overlap is tried at once, as the rows of one comparison."""
    arrays = [xp.asarray(piece, dtype=xp.int64) for piece in pieces]
    kept = arrays[:1]
    for left, right in pairwise(arrays):
        most = min(len(left), len(right))
        sizes, places = xp.arange(most + 1)[:, None], xp.arange(most)
        inside = places < sizes
        above = left[xp.where(inside, places - sizes, 0)]
        exact = ((above == right[:most]) | ~inside).all(axis=1)
        kept.append(right[int(xp.flatnonzero(exact)[-1]) :])
    return xp.concatenate(kept)
