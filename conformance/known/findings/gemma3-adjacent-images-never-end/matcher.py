from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "generate.ends",
        models=["gemma3"],
        region=lambda chunk_tokens: chunk_tokens < 512,
        kind="raised",
        symptom=lambda message: message == "the request makes no progress",
    ),
]
