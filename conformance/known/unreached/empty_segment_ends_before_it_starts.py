"""`WhisperModel.transcribe` drops segments of no length first. A caller of
`restore_speech_timestamps` gets an end before its start.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import placed_apart, words_of
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "empty-segment-ends-before-it-starts",
    "A segment of no length on a seam ends before it starts",
    "faster-whisper",
    grade="unreachable",
    model="Whisper",
    model_types=["whisper"],
)


def is_empty_on_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(a == b and round(a * rate) in ends[:-1] for a, b, ends in words_of(chunks, times))


KNOWN = [
    Known(
        "clip_times.empty-word-stays-whole",
        entry="segments",
        also=["clip_times.keeps-order"],
        case="a word of no length on a seam",
        region=lambda chunks, times, sample_rate: is_empty_on_a_seam(chunks, times, sample_rate),
        kind="wrong",
        symptom=lambda chunks, times, sample_rate, actual: placed_apart(
            chunks, times, sample_rate, actual, True
        ),
    ),
]
