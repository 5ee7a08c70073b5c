"""One placeholder too few is reserved for some clips, and far too few past 30 s."""

from __future__ import annotations

import math

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "gemma4-unified-audio-count",
    "A clip's placeholders are counted by another model's encoder",
    "vllm",
    grade="untried",
    effect=(
        "With class defaults the engine answers, and leaves out the rows that have no "
        "placeholder. No released model's settings were at hand."
    ),
    model="Gemma 4 Unified",
    model_types=["gemma4_unified"],
)


def mel_tokens(num_samples: int) -> int:
    """Gemma 4's count, by mel frames and two convolutions, which its unified model lacks."""
    return min(750, math.ceil(((num_samples - 161) // 160 + 1) / 4))


KNOWN = [
    Known(
        "audio_tokens.matches-processor",
        entry="processor",
        also=["audio_tokens.every-*"],
        models=["gemma4_unified"],
        case={"num_samples": 16001},
        region=lambda num_samples: 0 < num_samples % 640 <= 160 or num_samples > 480000,
        kind="wrong",
        symptom=lambda actual, num_samples: actual == mel_tokens(num_samples),
    ),
]
