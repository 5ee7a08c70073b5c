from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "fun-asr-past-its-positions",
    "A clip of over two minutes passes the processor, and makes the encoder raise",
    "transformers",
    grade="untried",
    effect="The forward pass raises once a clip passes the class's default "
    "`max_position_embeddings`. No released model's config was at hand.",
    model="Fun-ASR-Nano",
    model_types=["fun_asr_nano"],
)


KNOWN = [
    Known(
        "audio_tokens.matches-processor",
        entry="encoder",
        also=["audio_tokens.every-*"],
        models=["fun_asr_nano"],
        case={"num_samples": 2400000},
        region=lambda num_samples: num_samples > 2048 * 960,
        kind="raised",
        symptom=lambda message: "must match the size of tensor b (2048)" in message,
    ),
]
