from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "qwen2_audio_tokens.matches-reference",
        entry="estimator",
        also=["qwen2_audio_tokens.every-length"],
        case={"num_samples": 480480},
        region=lambda num_samples: num_samples >= 480480,
        kind="wrong",
        symptom=lambda actual, num_samples: actual == (num_samples // 160 + 1) // 4,
    ),
    Known(
        "qwen2_audio_tokens.matches-reference",
        entry="encoder",
        also=["qwen2_audio_tokens.every-length"],
        case={"num_samples": 480160},
        region=lambda num_samples: num_samples >= 480160,
        kind="raised",
        symptom=lambda message: "mel input features to be of length 3000" in message,
    ),
    Known(
        "audio_tokens.matches-processor",
        entry="processor",
        also=["audio_tokens.every-*"],
        models=["qwen2_audio"],
        case={"num_samples": 976000},
        region=lambda num_samples: num_samples >= 480480,
        kind="wrong",
        symptom=lambda actual, num_samples: actual == (num_samples // 160 + 1) // 4,
    ),
]
