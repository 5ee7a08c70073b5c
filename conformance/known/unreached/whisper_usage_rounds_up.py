"""`usage.prompt_tokens` of a streamed transcription is one too high. The text is not affected."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "whisper-usage-rounds-up",
    "The prompt tokens reported for a transcription can be one too many",
    "vllm",
    grade="stated-limit",
    model="Whisper",
    model_types=["whisper"],
)


def hops_round_up(num_samples: int) -> bool:
    """Whether a whole number of hops comes out larger for having been turned into seconds."""
    return num_samples % 160 == 0 and num_samples / 16000 * 16000 / 160 > num_samples // 160


KNOWN = [
    Known(
        "whisper_frames.matches-reference",
        entry="estimator",
        also=["whisper_frames.every-length"],
        case={"num_samples": 201},
        region=lambda num_samples: num_samples % 160 != 0,
        kind="wrong",
        symptom=lambda actual, expected: actual == expected + 1,
    ),
    Known(
        "whisper_frames.matches-reference",
        entry="estimator",
        also=["whisper_frames.every-length"],
        case={"num_samples": 64480},
        region=hops_round_up,
        kind="wrong",
        symptom=lambda actual, expected: actual == expected + 1,
    ),
]
