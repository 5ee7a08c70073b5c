"""A subtitle can outlast the recording, or overlap the next chunk's first one."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import ends_late, keeps_each_length
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "pipeline-time-past-the-end",
    "The speech pipeline passes on a time past the end of the audio",
    "transformers",
    grade="invalid-input",
    model="Whisper",
    model_types=["whisper"],
)


KNOWN = [
    Known(
        "clip_times.no-time-past-the-end",
        case="an end past the clip",
        region=lambda chunks, times, sample_rate: ends_late(chunks, times, sample_rate),
        kind="wrong",
        symptom=keeps_each_length,
    ),
]
