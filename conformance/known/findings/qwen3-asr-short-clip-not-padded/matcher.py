from __future__ import annotations

import math

from portproof.conformance.known import Known


def unpadded_tokens(num_samples: int) -> int:
    """Qwen3-ASR's count for a clip of under 100 hops that is not padded to half a second."""
    return math.ceil(num_samples / 1280)


KNOWN = [
    Known(
        "audio_tokens.matches-processor",
        entry="processor",
        also=["audio_tokens.every-*"],
        models=["qwen3_asr"],
        case={"num_samples": 560},
        region=lambda num_samples: num_samples < 8000,
        kind="wrong",
        symptom=lambda actual, num_samples: actual == unpadded_tokens(num_samples),
    ),
    Known(
        "audio_tokens.matches-processor",
        entry="processor",
        also=["audio_tokens.every-*"],
        models=["qwen3_asr"],
        case={"num_samples": 160},
        region=lambda num_samples: num_samples <= 160,
        kind="raised",
        symptom=lambda message: "Failed to apply Qwen3ASRProcessor" in message,
    ),
]
