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
