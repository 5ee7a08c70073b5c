"""Cutting a long waveform where it is quiet."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(samples="N")
def quiet_spans(
    samples: NDArray[Any], max_samples: int, search_samples: int, window_samples: int
) -> list[tuple[int, int]]:
    """Tile a waveform with spans of at most `max_samples`, each cut where it is quietest.

    `samples` is float32 `[N]`. Returns half-open `(begin, end)` pairs, and `[]` for an empty clip.

    A span that can reach the end of the clip does, and is the last. Any other has the limit
    `begin + max_samples`, and is cut in the `search_samples` before that limit. (vLLM calls this
    region the overlap, though nothing overlaps.) Windows of `window_samples` are laid end to end
    from the region's start, for as long as they fit in it. The cut is at the start of the window
    with the lowest RMS, and the next span begins there. A window that holds a NaN or an infinity
    is passed over.

    These choices are free:

    - any window inside the region that is as quiet as that one, to within the rounding of a
      float32 sum of its squares, so ties and finer searches are allowed;
    - when no window fits, or all are passed over, any cut from the region's start to the limit.

    Valid input has `0 ≤ search_samples < max_samples` and `window_samples ≥ 1`. Should refuse a
    window under 1 and audio with several channels. int16 samples should be answered correctly, or
    refused.
    """
    if window_samples < 1 or not 0 <= search_samples < max_samples:
        raise ValueError("need window_samples >= 1 and 0 <= search_samples < max_samples")
    spans, begin = [], 0
    while begin + max_samples < len(samples):
        limit = begin + max_samples
        cut, lowest = limit, np.inf
        for start in range(limit - search_samples, limit - window_samples + 1, window_samples):
            energy = np.square(samples[start : start + window_samples], dtype=np.float64).mean()
            if energy < lowest:
                cut, lowest = start, energy
        spans.append((begin, cut))
        begin = cut
    return [*spans, (begin, len(samples))] if len(samples) else []
