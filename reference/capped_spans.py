"""Cutting a clip into chunks for an encoder that refuses a long one."""

from __future__ import annotations

from portproof.reference.chunk_spans import chunk_spans


def capped_spans(
    num_samples: int, chunk_samples: int, min_tail_samples: int, max_samples: int
) -> list[tuple[int, int]]:
    """Cut a clip as `chunk_spans` does, but never make a span longer than `max_samples`.

    Returns half-open `(begin, end)` pairs of sample indices, in order, exact past 2^31. They hold
    each sample once, and are cut at the multiples of `chunk_samples`.

    - A last span shorter than `min_tail_samples` joins the one before it, if there is one and the
      two together are at most `max_samples` long. That happens once only. The last span counts as
      a tail when it is a whole chunk too.
    - When they would be longer, the tail stays a span of its own: 3 samples, with a chunk, a least
      tail and a cap of 2, are `[(0, 2), (2, 3)]`. The cut before such a tail may instead be moved
      earlier, so long as neither span is empty or over the cap.
    - An empty clip gives `[]` or `[(0, 0)]`.
    - A chunk over the cap should be refused. A chunk is at least 1, and nothing is negative.
    """
    if chunk_samples > max_samples:
        raise ValueError(f"a chunk of {chunk_samples} is over the cap of {max_samples}")
    folded = chunk_spans(num_samples, chunk_samples, min_tail_samples)
    begin, end = folded[-1]
    return folded if end - begin <= max_samples else chunk_spans(num_samples, chunk_samples, 0)
