"""The request fails with a `ValueError`, in vLLM too."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = ["qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe", "qwen4", "qwen4_exp", "qwen4_moe"]
FINDING = Finding(
    "qwen3-vl-small-video-refused",
    "A video with a side under 32 pixels is refused",
    "transformers",
    grade="stated-limit",
    through=["vllm"],
    model="Qwen3-VL and Qwen3.5",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "video_tokens.matches-processor",
        backend="vllm",
        also=["video_tokens.every-*"],
        models=FAMILIES,
        case={"num_frames": 2, "height": 150, "width": 1},
        region=lambda height, width: min(height, width) < 32,
        kind="raised",
        symptom=lambda message: (
            "must be larger than factor" in message or "Failed to apply Qwen3VLProcessor" in message
        ),
    ),
    Known(
        "video_tokens.matches-processor",
        also=["video_tokens.every-*"],
        models=FAMILIES,
        case={"num_frames": 2, "height": 150, "width": 1},
        region=lambda height, width: min(height, width) < 32,
        kind="raised",
        symptom=lambda message: "must be larger than factor" in message,
    ),
]
