"""Cutting a clip into overlapping chunks, as long-form speech pipelines do."""

from __future__ import annotations


def overlap_spans(
    num_samples: int, chunk_samples: int, overlap_samples: int
) -> list[tuple[int, int]]:
    """Start a span of `chunk_samples` every `chunk_samples − overlap_samples` samples.

    Returns half-open `(begin, end)` pairs of sample indices, in order, exact past 2^31.

    - The first span that reaches the end of the clip is the last, and is clipped to it.
    - An empty clip gives `[]`.
    - An overlap of a whole chunk or more is refused, though an empty clip may still give `[]`.
      Lengths and overlaps are never negative.

    A port may also define `overlap_spans_strides`, with the same arguments, to show what it trims
    from each chunk's output. It returns `[begin, end, trim_left, trim_right, is_last]` for each
    span. What is kept, from `begin + trim_left` to `end − trim_right`, tiles the clip, so nothing
    is trimmed from the clip's ends, and only the last span is marked last. How an overlap is
    split between its two spans is free.
    """
    if overlap_samples >= chunk_samples:
        raise ValueError(f"an overlap of {overlap_samples} fills a chunk of {chunk_samples}")
    spans = []
    begin = end = 0
    while end < num_samples:
        end = min(begin + chunk_samples, num_samples)
        spans.append((begin, end))
        begin += chunk_samples - overlap_samples
    return spans


def overlap_spans_strides(
    num_samples: int, chunk_samples: int, overlap_samples: int
) -> list[tuple[int, int, int, int, bool]]:
    """One right answer for the `strides` facet: each overlap is split down the middle."""
    left = overlap_samples // 2
    strides = []
    for begin, end in overlap_spans(num_samples, chunk_samples, overlap_samples):
        is_last = end == num_samples
        right = 0 if is_last else overlap_samples - left
        strides.append((begin, end, left if begin else 0, right, is_last))
    return strides
