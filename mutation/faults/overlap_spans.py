"""Faults in `overlap_spans`."""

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
from portproof.reference.overlap_spans import overlap_spans as right


def _spans(
    flaw: str, num_samples: int, chunk_samples: int, overlap_samples: int
) -> list[tuple[int, int]]:
    size, chunk, overlap = num_samples, chunk_samples, overlap_samples
    if flaw == "refuses-only-an-equal-overlap" and overlap > chunk:
        return []
    if flaw == "empty-clip-skips-the-check" and size == 0:
        return []
    count, step = len(right(size, chunk, overlap)), chunk - overlap
    if flaw == "span-after-an-exact-end" and size >= chunk and overlap:
        count = (size - chunk) // step + 2
    if flaw == "nothing-within-the-overlap" and size <= overlap:
        count = 0
    if flaw == "float32-count" and size > chunk:
        count = 1 + int(np.ceil(np.float32(size - chunk) / np.float32(step)))
    begins = [index * step for index in range(count)]
    if flaw == "last-span-moved-back" and count > 1:
        begins[-1] = size - chunk
    if flaw == "end-overflows-int32" and size < 2**31:
        return [(begin, min(via(np.int32)(begin + chunk), size)) for begin in begins]
    return [(begin, min(begin + chunk, size)) for begin in begins]


FAULTS: dict[str, Fault] = {
    **variants(
        _spans,
        """refuses-only-an-equal-overlap empty-clip-skips-the-check span-after-an-exact-end
        nothing-within-the-overlap float32-count last-span-moved-back end-overflows-int32""",
    ),
    "odd-overlap-halved-twice": given(right, overlap_samples=lambda overlap: overlap // 2 * 2),
    "overlap-at-most-half": deriving(
        right,
        overlap_samples=lambda c: (
            min(c.overlap_samples, c.chunk_samples // 2)
            if c.overlap_samples < c.chunk_samples
            else c.overlap_samples
        ),
    ),
    "uint32-bounds": giving(right, via(np.uint32)),
    "one-block-of-spans": giving(right, lambda spans: spans[:1024]),
    "empty-clip-has-a-span": giving(right, lambda spans: spans or [(0, 0)]),
    "cache-ignores-the-overlap": cached(right, lambda c: (c.num_samples, c.chunk_samples)),
    "uint16-span-count": giving(right, lambda spans: spans[: len(spans) % 2**16]),
    "length-through-seconds": given(right, num_samples=through_seconds),
    "overlap-through-seconds": given(right, overlap_samples=through_seconds),
    "float32-overlap": given(right, overlap_samples=via(np.float32)),
}
