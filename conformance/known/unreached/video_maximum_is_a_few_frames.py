"""Memory is profiled for a smaller item than a request can hold, and an item that is larger than
the encoder's cache too is rejected.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "llava_onevision", "qwen2_5_omni", "qwen3_omni_moe", "minicpmv4_6", "minicpmv4_7",
    "minicpm_ocr",
]  # fmt: skip
FINDING = Finding(
    "video-maximum-is-a-few-frames",
    "The declared maximum is that of a video of 14 or 16 frames",
    "vllm",
    grade="stated-limit",
    model="LLaVA-OneVision, Qwen Omni and MiniCPM-V",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        models=["llava_onevision"],
        case={"num_frames": 32, "height": 360, "width": 640},
        region=lambda num_frames: num_frames > 16,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(16, height, width),
    ),
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        models=["qwen2_5_omni", "qwen3_omni_moe"],
        case={"num_frames": 32, "height": 720, "width": 1280},
        region=lambda num_frames: num_frames > 14,
        kind="wrong",
        symptom=lambda actual: actual in (2688, 3507, 8960),
    ),
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        models=["minicpm*"],
        case={"num_frames": 32, "height": 720, "width": 1280},
        region=lambda num_frames: num_frames > 14,
        kind="wrong",
        symptom=lambda actual: actual in (5792, 11520, 22512),
    ),
]
