from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.long_audio import room_in_last_chunk, runs_on

KNOWN = [
    Known(
        "overlap_spans.matches-reference",
        also=[
            "overlap_spans.reaches-the-end-once",
            "overlap_spans.trimmed-spans-tile-the-clip",
            "overlap_spans.marks-the-last-span",
            "overlap_spans.exact-on-long-clips",
            "overlap_spans.every-length",
        ],
        case={"num_samples": 480000, "chunk_samples": 480000, "overlap_samples": 160000},
        region=lambda overlap_samples, num_samples, chunk_samples: (
            overlap_samples > 0
            and room_in_last_chunk(num_samples, chunk_samples, overlap_samples) == 0
        ),
        kind="wrong",
        symptom=lambda actual, num_samples, chunk_samples, overlap_samples: runs_on(
            actual, num_samples, chunk_samples, overlap_samples, once=True
        ),
        sometimes=True,
    ),
]
