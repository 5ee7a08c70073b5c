from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.matches-processor",
        entry="encoder",
        also=["image_tokens.every-*", "image_tokens.answers-or-refuses"],
        models=["mistral3", "mistral_large4"],
        case={"height": 3, "width": 3},
        region=lambda height, width: max(height, width) <= 28,
        kind="raised",
        symptom=lambda message: "split_with_sizes expects" in message,
    ),
]
