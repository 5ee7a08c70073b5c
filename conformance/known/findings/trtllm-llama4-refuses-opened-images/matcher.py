from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_values.matches-reference",
        entry="pil",
        also=["image_values.normalises-exactly"],
        models=["llama4"],
        case={"path": "media/photo-90x200-0.png"},
        region=lambda: True,
        kind="raised",
        symptom=lambda message: message.startswith("TypeError") and "float" in message,
    ),
]
