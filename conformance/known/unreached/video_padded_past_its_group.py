"""The processor raises. No released model has such groups."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "video-padded-past-its-group",
    "A video is padded by too many frames for groups of more than 2",
    "transformers",
    grade="unreachable",
    model="Qwen2-VL and Qwen3-VL",
    model_types=["qwen2_vl", "qwen2_5_vl", "qwen3_vl"],
)


KNOWN = [
    Known(
        "qwen_video_grid.matches-reference",
        entry="qwen2-vl",
        also=[
            "qwen_video_grid.pads-to-whole-groups",
            "qwen_video_grid.fills-whole-cells",
            "qwen_video_grid.every-size",
        ],
        case={
            "num_frames": 5,
            "height": 56,
            "width": 56,
            "patch_size": 14,
            "merge_size": 2,
            "temporal_patch_size": 3,
            "min_pixels": 3136,
            "max_pixels": 1003520,
            "per_frame": True,
        },
        region=lambda num_frames, temporal_patch_size: num_frames % temporal_patch_size > 1,
        kind="raised",
        symptom=lambda message: "is invalid for input of size" in message,
    ),
    Known(
        "qwen_video_grid.matches-reference",
        entry="qwen3-vl",
        also=[
            "qwen_video_grid.pads-to-whole-groups",
            "qwen_video_grid.fills-whole-cells",
            "qwen_video_grid.every-size",
        ],
        case={
            "num_frames": 5,
            "height": 56,
            "width": 56,
            "patch_size": 14,
            "merge_size": 2,
            "temporal_patch_size": 3,
            "min_pixels": 3136,
            "max_pixels": 1003520,
            "per_frame": False,
        },
        region=lambda num_frames, temporal_patch_size: num_frames % temporal_patch_size > 1,
        kind="raised",
        symptom=lambda message: "is invalid for input of size" in message,
    ),
]
