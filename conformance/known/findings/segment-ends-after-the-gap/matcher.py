from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import placed_apart, words_of


def ends_on_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(round(end * rate) in ends[:-1] for _, end, ends in words_of(chunks, times))


KNOWN = [
    Known(
        "clip_times.seams-part-words",
        entry="segments",
        also=["clip_times.seams-survive-rounding", "clip_times.every-seam"],
        case="an end on a seam",
        region=lambda chunks, times, sample_rate: ends_on_a_seam(chunks, times, sample_rate),
        kind="wrong",
        symptom=lambda chunks, times, sample_rate, actual: placed_apart(
            chunks, times, sample_rate, actual, False
        ),
    ),
]
