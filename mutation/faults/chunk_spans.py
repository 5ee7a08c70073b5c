"""Faults in `chunk_spans`."""

import numpy as np

from mutation.faults._kinds import (
    Fault,
    cached,
    deriving,
    given,
    giving,
    through_seconds,
    variants,
    via,
)
from portproof.reference.chunk_spans import chunk_spans as right


def _spans(
    flaw: str, num_samples: int, chunk_samples: int, min_tail_samples: int
) -> list[tuple[int, int]]:
    size, chunk, least = num_samples, chunk_samples, min_tail_samples
    count = len(right(size, chunk, 0))
    if flaw == "float32-count":
        count = max(1, int(np.ceil(np.float32(size) / np.float32(chunk))))
    if flaw == "ceiling-overflows-int32" and size < 2**31:
        count = max(1, via(np.int32)(size + chunk - 1) // chunk)
    if flaw == "one-block-of-spans":
        count = min(count, 1024)
    begins = [index * chunk for index in range(count)]
    while len(begins) > (2 if flaw == "never-folds-into-the-first" else 1):
        tail = size - begins[-1]
        if tail >= least + (flaw == "folds-an-exact-tail"):
            break
        if flaw == "whole-chunk-is-no-tail" and tail == chunk:
            break
        begins.pop()
        if flaw != "folds-again":
            break
    return list(zip(begins, [*begins[1:], size], strict=True))


FAULTS: dict[str, Fault] = {
    **variants(
        _spans,
        """float32-count ceiling-overflows-int32 one-block-of-spans never-folds-into-the-first
        folds-an-exact-tail whole-chunk-is-no-tail folds-again""",
    ),
    "uint32-bounds": giving(right, via(np.uint32)),
    "float32-bounds": giving(right, via(np.float32)),
    "uint16-minimum-tail": given(right, min_tail_samples=via(np.uint16)),
    "zero-tail-means-default": given(right, min_tail_samples=lambda tail: tail or 320),
    "empty-clip-has-no-span": giving(right, lambda spans: [s for s in spans if s[1]]),
    "negative-length-is-empty": given(right, num_samples=lambda size: max(size, 0)),
    "cache-ignores-the-tail": cached(right, lambda c: (c.num_samples, c.chunk_samples)),
    "uint16-span-count": giving(right, lambda spans: spans[: len(spans) % 2**16]),
    "chunk-through-seconds": given(right, chunk_samples=through_seconds),
    "length-through-seconds": given(right, num_samples=through_seconds),
    "tail-at-most-a-chunk": deriving(
        right, min_tail_samples=lambda c: min(c.min_tail_samples, c.chunk_samples)
    ),
}
