"""The request meets an `IndexError` from torch, which a server cannot tell from its own fault."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "vllm-trips-on-a-clip-with-no-token",
    "A clip too short for one token meets an unrelated exception",
    "vllm",
    grade="invalid-input",
    model="OmniASR",
    model_types=["omniasr"],
)


KNOWN = [
    Known(
        "audio_tokens.answers-or-refuses",
        entry="processor",
        models=FINDING.model_types,
        case={"num_samples": 399},
        region=lambda num_samples: num_samples < 400,
        kind="raised",
        symptom=lambda message: "IndexError: mode()" in message,
    ),
]
