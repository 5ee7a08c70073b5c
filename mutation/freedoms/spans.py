"""Other right answers to the ops that cut and join long audio."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from portproof.reference.overlap_spans import overlap_spans

Array = NDArray[Any]


def _strides(left_share: int, overlap_samples: int, **clip: int) -> list[Any]:
    spans = overlap_spans(overlap_samples=overlap_samples, **clip)
    left, strides = left_share * overlap_samples, []
    for begin, end in spans:
        is_last = end == clip["num_samples"]
        trims = left if begin else 0, 0 if is_last else overlap_samples - left
        strides.append((begin, end, *trims, is_last))
    return strides


def _last_of_float32_ties(region: Array, window: int) -> int:
    """Adds the squares one by one. With no window to choose, cuts at the region's start."""
    if region.dtype != np.float32:
        raise TypeError("samples must be float32")
    windows = region[: len(region) // window * window].reshape(-1, window)
    rms = np.sqrt(np.cumsum(windows * windows, axis=1)[:, -1] / np.float32(window))
    usable = np.flatnonzero(np.isfinite(rms))[::-1]
    return int(usable[rms[usable].argmin()]) * window if len(usable) else 0


def _finer_search(region: Array, window: int) -> int:
    """Also tries windows off the grid. With no window to choose, cuts in the region's middle."""
    if len(region) < window:
        return len(region) // 2
    step = window // 16 if window % 16 == 0 else 1
    energies = sliding_window_view(region.astype(np.float64) ** 2, window)[::step].sum(axis=1)
    usable = np.flatnonzero(np.isfinite(energies))
    return int(usable[energies[usable].argmin()]) * step if len(usable) else len(region) // 2


def _quiet_spans(
    choose: Callable[[Array, int], int],
    samples: Array,
    max_samples: int,
    search_samples: int,
    window_samples: int,
) -> list[tuple[int, int]]:
    if samples.ndim != 1 or window_samples < 1:
        raise ValueError("need mono audio and a window")
    cuts = [0]
    while (limit := cuts[-1] + max_samples) < len(samples):
        start = limit - search_samples
        cuts.append(start + choose(samples[start:limit], window_samples))
    return list(pairwise([*cuts, len(samples)])) if len(samples) else []


def _seam(left: list[int], right: list[int], greedy: bool) -> tuple[int, int]:
    """How many tokens to drop from the end of one piece, and from the start of the next."""
    sizes = range(1, min(len(left), len(right)) + 1)
    ends, starts = np.array(left), np.array(right)
    agree = {k: int((ends[-k:] == starts[:k]).sum()) for k in sizes}
    if not (plausible := [k for k in sizes if agree[k] >= 2]):
        return 0, agree.get(1, 0) * greedy
    exact = [k for k in plausible if agree[k] == k]
    if exact and all(agree[k] < max(exact) for k in plausible if k not in exact):
        return 0, max(exact) if greedy else min(exact)
    if greedy:
        return max(plausible), max(plausible)
    best = max(plausible, key=agree.__getitem__)
    return best // 2, best - best // 2


def _merge_overlap(greedy: bool, pieces: list[list[int]]) -> list[int]:
    seams = [(0, 0), *(_seam(*pair, greedy) for pair in pairwise(pieces)), (0, 0)]
    return [
        token
        for piece, ((_, head), (tail, _)) in zip(pieces, pairwise(seams), strict=True)
        for token in piece[head : len(piece) - tail]
    ]


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "overlap_spans__trims_the_later_span": overlap_spans,
    "overlap_spans_strides__trims_the_later_span": partial(_strides, 1),
    "overlap_spans_strides__trims_the_earlier_span": partial(_strides, 0),
    "quiet_spans__last_of_float32_ties": partial(_quiet_spans, _last_of_float32_ties),
    "quiet_spans__finer_search": partial(_quiet_spans, _finer_search),
    "merge_overlap__drops_all_it_may": partial(_merge_overlap, True),
    "merge_overlap__shortest_overlap_or_midpoint": partial(_merge_overlap, False),
}
