"""Cutting a clip into chunks that do not overlap, as NeMo does before its encoder."""

from __future__ import annotations


def chunk_spans(
    num_samples: int, chunk_samples: int, min_tail_samples: int
) -> list[tuple[int, int]]:
    """Cut a clip at the multiples of `chunk_samples`.

    Returns half-open `(begin, end)` pairs of sample indices, in order, exact past 2^31.

    - A last span shorter than `min_tail_samples` joins the one before it, if there is one. That
      happens once only, even when the joined span is still too short. The last span counts as a
      tail when it is a whole chunk too.
    - An empty clip gives `[(0, 0)]`.
    - A negative length, or a chunk under 1, should be refused. The minimum tail is never negative.
    """
    if num_samples < 0:
        raise ValueError(f"num_samples is negative: {num_samples}")
    if chunk_samples < 1:
        raise ValueError(f"chunk_samples is under 1: {chunk_samples}")
    begins = list(range(0, num_samples, chunk_samples)) or [0]
    if len(begins) > 1 and num_samples - begins[-1] < min_tail_samples:
        begins.pop()
    return list(zip(begins, [*begins[1:], num_samples], strict=True))
