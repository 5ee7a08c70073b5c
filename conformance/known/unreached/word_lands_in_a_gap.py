"""With `vad_filter=True` and word timestamps, up to half of such a word lies in audio that the
model never heard.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import words_of
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "word-lands-in-a-gap",
    "A word across a seam starts or ends in silence that was cut out",
    "faster-whisper",
    grade="stated-limit",
    model="Whisper",
    model_types=["whisper"],
)


def crosses_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(
        round(start * rate) < seam < round(end * rate)
        for start, end, ends in words_of(chunks, times)
        for seam in ends[:-1]
    )


KNOWN = [
    Known(
        "clip_times.no-time-in-a-gap",
        entry="words",
        case="mostly after the seam",
        region=lambda chunks, times, sample_rate: crosses_a_seam(chunks, times, sample_rate),
        kind="wrong",
        symptom=lambda actual, times: all(
            (
                abs(a[1] - a[0] - (t[1] - t[0])) < 0.011
                for a, t in zip(actual[0], times[0], strict=True)
            )
        ),
    ),
]
