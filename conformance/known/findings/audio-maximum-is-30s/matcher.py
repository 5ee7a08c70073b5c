from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "audio_tokens.within-maximum",
        entry="processor",
        case={"num_samples": 976000},
        region=lambda num_samples: num_samples > 480000,
        kind="wrong",
        symptom=lambda actual, tokens: actual == tokens(480000),
        sometimes=True,
        # Qwen3-ASR takes 13 tokens a second, and the smallest default encoder cache holds 2,048.
        harms=lambda num_samples: 13 * num_samples / 16_000 > 2048,
    ),
    Known(
        "audio_tokens.within-maximum",
        entry="processor",
        models=["qwen3_omni_moe"],
        case={"num_samples": 976000},
        region=lambda num_samples: num_samples > 480000,
        kind="wrong",
        symptom=lambda actual: actual == 750,
    ),
    Known(
        "audio_tokens.within-maximum",
        entry="processor",
        models=["vibevoice_asr"],
        case={"num_samples": 1464000},
        region=lambda num_samples: num_samples > 1440000,
        kind="wrong",
        symptom=lambda actual, tokens: actual == tokens(1440000),
        sometimes=True,
    ),
]
