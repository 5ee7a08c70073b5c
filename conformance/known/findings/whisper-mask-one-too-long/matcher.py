from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "whisper_frames.matches-reference",
        entry="mask",
        also=["whisper_frames.every-length"],
        case={"num_samples": 201},
        region=lambda num_samples: num_samples % 160 != 0 and num_samples < 480000,
        kind="wrong",
        symptom=lambda actual, expected: actual == expected + 1,
    ),
]
