from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "musicflamingo-empty-last-window",
    "A clip just over 30 s makes the model raise",
    "transformers",
    grade="negligible",
    effect="The forward pass raises, but only for a clip that ends within 20 ms after a multiple "
    "of 30 s, which is 1 length in 1,500.",
    model="MusicFlamingo",
    model_types=["musicflamingo"],
)


KNOWN = [
    Known(
        "audio_tokens.matches-processor",
        entry="encoder",
        also=["audio_tokens.every-*", "audio_tokens.answers-or-refuses"],
        models=["musicflamingo"],
        case={"num_samples": 480001},
        region=lambda num_samples: 0 < num_samples % 480000 <= 320,
        kind="raised",
        symptom=lambda message: "IndexError: index" in message,
    ),
]
