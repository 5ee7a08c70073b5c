"""The request fails with a `ValueError`."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = ["glmasr", "vibevoice_asr", "omniasr"]
FINDING = Finding(
    "two-clips-in-one-request",
    "A request with two clips is rejected, though no limit is declared",
    "vllm",
    grade="untried",
    effect=(
        "GLM-ASR's and OmniASR's own processors say that they take one clip. For VibeVoice no "
        "released model's settings were at hand."
    ),
    model="GLM-ASR, VibeVoice and OmniASR",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "audio_tokens.ignores-batch-neighbours",
        entry="processor",
        models=FAMILIES,
        case={"sizes": [[8001], [48077]]},
        region=lambda sizes: len(sizes) > 1,
        kind="raised",
        symptom=lambda message: "ValueError: Failed to apply" in message,
        sometimes=True,
    ),
]
