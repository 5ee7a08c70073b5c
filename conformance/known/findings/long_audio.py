"""The regions of the findings in `long_audio.toml`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.merge_overlap import merge_overlap as _merge
from portproof.reference.quiet_spans import quiet_spans as _quiet_spans


def room_in_last_chunk(num_samples: int, chunk_samples: int, overlap_samples: int) -> int:
    """How many more samples the last span could have held."""
    if num_samples <= chunk_samples:
        return chunk_samples - num_samples
    return (chunk_samples - num_samples) % (chunk_samples - overlap_samples)


def cuts_at_a_last_window(
    samples: NDArray[Any], max_samples: int, search_samples: int, window_samples: int
) -> bool:
    """Whether a right cut is at a window that ends at its limit, and is not the only window."""
    cuts = _quiet_spans(samples, max_samples, search_samples, window_samples)[:-1]
    return search_samples > window_samples and any(
        end + window_samples == begin + max_samples for begin, end in cuts
    )


def a_square_overflows(samples: NDArray[Any]) -> bool:
    return samples.dtype == np.int16 and bool((samples.astype(np.int64) ** 2 >= 2**15).any())


def a_piece_outgrows_the_rest(pieces: Sequence[Sequence[int]]) -> bool:
    """Whether a piece has two tokens or more, and more than all before it once merged."""
    return any(len(pieces[n]) > max(1, len(_merge(pieces[:n]))) for n in range(1, len(pieces)))


def agrees_past_the_piece_before(pieces: Sequence[Sequence[int]]) -> bool:
    """Whether two of a piece's tokens agree in an overlap longer than the piece before it."""
    return any(
        sum(a == b for a, b in zip(_merge(pieces[:n])[-k:], pieces[n], strict=False)) >= 2
        for n in range(2, len(pieces))
        for k in range(len(pieces[n - 1]) + 1, len(pieces[n]) + 1)
    )
