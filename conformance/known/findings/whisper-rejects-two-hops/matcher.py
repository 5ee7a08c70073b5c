from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "whisper_frames.matches-reference",
        also=["whisper_frames.every-length"],
        case={"num_samples": 320},
        region=lambda num_samples: num_samples < 360,
        kind="raised",
        symptom=lambda message: "all input arrays must have the same shape" in message,
    ),
]
