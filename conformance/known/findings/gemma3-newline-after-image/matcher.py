from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "gemma3_image_tokens.ignores-the-text",
        entry="processor",
        case="a-newline-after",
        region=lambda texts: "\n" in texts[1:],
        kind="raised",
        symptom=lambda message: (
            "RuntimeError" in message and "prompt placeholders corresponding to" in message
        ),
    ),
]
