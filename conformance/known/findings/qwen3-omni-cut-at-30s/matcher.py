from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "qwen3_audio_tokens.matches-reference",
        also=["qwen3_audio_tokens.every-length", "qwen3_audio_tokens.treats-partial-hops-alike"],
        case={"num_samples": 480160},
        region=lambda num_samples: num_samples > 480000,
        kind="wrong",
        symptom=lambda actual: actual == 390,
    ),
]
