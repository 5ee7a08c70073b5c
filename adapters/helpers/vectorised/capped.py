"""Chunk spans under a cap, as a `[spans, 2]` array."""

from __future__ import annotations

from typing import Any


def capped_spans(
    xp: Any, num_samples: int, chunk_samples: int, min_tail_samples: int, max_samples: int
) -> Any:
    if chunk_samples > max_samples:
        raise ValueError(f"a chunk of {chunk_samples} is over the cap of {max_samples}")
    cuts, last_offset = divmod(num_samples - 1, chunk_samples)
    if cuts > 0 and last_offset < min(min_tail_samples - 1, max_samples - chunk_samples):
        cuts -= 1
    begins = xp.arange(cuts + 1, dtype=xp.int64) * chunk_samples
    ends = begins + chunk_samples
    ends[-1:] = num_samples
    return xp.stack([begins, ends], axis=1)
