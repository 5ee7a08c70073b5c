"""The request fails with a `ValueError` that names the limit."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "minicpm-refuses-a-strip",
    "An image over 200 times as long as it is wide is refused, and a frame over 50 times",
    "vllm",
    grade="stated-limit",
    model="MiniCPM-V 4.6 and later",
    model_types=["minicpmv4_6", "minicpmv4_7", "minicpm_ocr"],
)


KNOWN = [
    Known(
        "image_tokens.matches-processor",
        entry="processor",
        also=["image_tokens.every-*"],
        models=["minicpm*"],
        case={"height": 2, "width": 2000},
        region=lambda height, width: max(height, width) > 200 * min(height, width),
        kind="raised",
        symptom=lambda message: "aspect ratio must not exceed 200" in message,
    ),
    Known(
        "video_tokens.matches-processor",
        entry="processor",
        also=["video_tokens.every-*"],
        models=["minicpm*"],
        case={"num_frames": 2, "height": 14, "width": 840},
        region=lambda height, width: max(height, width) > 50 * min(height, width),
        kind="raised",
        symptom=lambda message: "aspect ratio must not exceed 50" in message,
    ),
]
