"""Faults in `capped_spans`.

After openasr#198 (a folded tail passes the cap).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    cached,
    deriving,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.capped_spans import capped_spans as right
from portproof.reference.chunk_spans import chunk_spans


def _spans(
    flaw: str, num_samples: int, chunk_samples: int, min_tail_samples: int, max_samples: int
) -> Any:
    proper = right(num_samples, chunk_samples, min_tail_samples, max_samples)
    plain, folded = (chunk_spans(num_samples, chunk_samples, t) for t in (0, min_tail_samples))
    begin, end = folded[-1]
    fits = {
        "ignores-the-cap": True,
        "cap-is-exclusive": end - begin < max_samples,
        "cap-is-one-more": end - begin <= max_samples + 1,
        "caps-the-tail-alone": plain[-1][1] - plain[-1][0] <= max_samples,
        "assumes-the-longest-tail": chunk_samples + min_tail_samples - 1 <= max_samples,
        "float32-comparison": np.float32(end - begin) <= np.float32(max_samples),
    }
    if flaw in fits:
        return folded if fits[flaw] else plain
    if end - begin <= max_samples:
        return proper
    return plain[:-1] if flaw == "drops-the-tail" else [*folded[:-1], (begin, begin + max_samples)]


FAULTS: dict[str, Fault] = {
    **variants(
        _spans,
        """ignores-the-cap cap-is-exclusive cap-is-one-more caps-the-tail-alone
        assumes-the-longest-tail float32-comparison drops-the-tail truncates-at-the-cap""",
    ),
    "folds-an-exact-tail": given(right, min_tail_samples=lambda tail: tail + 1),
    "shrinks-a-long-chunk": deriving(
        right, chunk_samples=lambda c: min(c.chunk_samples, c.max_samples)
    ),
    "int32-bounds": giving(right, via(np.int32)),
    "cache-ignores-the-cap": cached(
        right, lambda c: (c.num_samples, c.chunk_samples, c.min_tail_samples)
    ),
}
