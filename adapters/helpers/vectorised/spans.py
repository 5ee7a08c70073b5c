"""Chunk spans, as `[spans, 2]` arrays."""

from __future__ import annotations

from typing import Any


def chunk_spans(xp: Any, num_samples: int, chunk_samples: int, min_tail_samples: int) -> Any:
    if num_samples < 0 or chunk_samples < 1:
        raise ValueError(f"cannot cut {num_samples} samples into chunks of {chunk_samples}")
    cuts, last_offset = divmod(num_samples - 1, chunk_samples)
    if last_offset + 1 < min_tail_samples:
        cuts -= 1
    begins = xp.arange(max(cuts, 0) + 1, dtype=xp.int64) * chunk_samples
    ends = begins + chunk_samples
    ends[-1] = num_samples
    return xp.stack([begins, ends], axis=1)


def overlap_spans(xp: Any, num_samples: int, chunk_samples: int, overlap_samples: int) -> Any:
    step = chunk_samples - overlap_samples
    if step < 1:
        raise ValueError(f"an overlap of {overlap_samples} fills a chunk of {chunk_samples}")
    # After the first span, a span is needed only if it holds a sample past its overlap.
    limit = max(num_samples - overlap_samples, min(num_samples, 1))
    begins = xp.arange(-(-limit // step), dtype=xp.int64) * step
    return xp.stack([begins, xp.minimum(begins + chunk_samples, num_samples)], axis=1)


def overlap_spans_strides(
    xp: Any, num_samples: int, chunk_samples: int, overlap_samples: int
) -> Any:
    """Each overlap is kept by the earlier of its two spans."""
    begins, ends = overlap_spans(xp, num_samples, chunk_samples, overlap_samples).T
    trim_left = xp.where(begins == 0, 0, overlap_samples)
    is_last = xp.where(ends == num_samples, 1, 0)
    return xp.stack([begins, ends, trim_left, xp.zeros_like(begins), is_last], axis=1)
