from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import words_of


def starts_just_under_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(
        start * rate < round(start * rate) in ends[:-1]
        for start, _, ends in words_of(chunks, times)
    )


KNOWN = [
    Known(
        "clip_times.seams-survive-rounding",
        entry="segments",
        also=["clip_times.every-seam"],
        case="a seam at sample 257280, which seconds lose",
        region=lambda chunks, times, sample_rate: starts_just_under_a_seam(
            chunks, times, sample_rate
        ),
        kind="wrong",
        symptom=lambda actual, expected: (
            abs(actual[0][1][0] - actual[0][0][1]) < 0.011
            and abs(actual[0][1][1] - expected[0][1][1]) < 0.006
        ),
    ),
]
