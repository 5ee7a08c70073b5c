"""An icon or a thin crop fails the request, with a message that names the limit."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "qwen2-vl-refuses-small-images",
    "An image with a side of under 28 pixels is refused",
    "transformers",
    grade="stated-limit",
    model="Qwen2-VL and Qwen2.5-VL",
    model_types=["qwen2_vl", "qwen2_5_vl"],
)


KNOWN = [
    Known(
        "qwen_image_grid.matches-reference",
        also=[
            "qwen_image_grid.fills-whole-cells",
            "qwen_image_grid.turns-with-the-image",
            "qwen_image_grid.keeps-*",
            "qwen_image_grid.every-size",
        ],
        case={
            "height": 20,
            "width": 40,
            "patch_size": 14,
            "merge_size": 2,
            "min_pixels": 3136,
            "max_pixels": 1003520,
        },
        region=lambda height, width, patch_size, merge_size: (
            min(height, width) < patch_size * merge_size
        ),
        kind="raised",
        symptom=lambda message: "must be larger than factor" in message,
    ),
    Known(
        "qwen_video_grid.matches-reference",
        entry="qwen2-vl",
        also=[
            "qwen_video_grid.pads-to-whole-groups",
            "qwen_video_grid.fills-whole-cells",
            "qwen_video_grid.every-size",
        ],
        case={
            "num_frames": 2,
            "height": 20,
            "width": 40,
            "patch_size": 14,
            "merge_size": 2,
            "temporal_patch_size": 2,
            "min_pixels": 3136,
            "max_pixels": 1003520,
            "per_frame": True,
        },
        region=lambda height, width, patch_size, merge_size: (
            min(height, width) < patch_size * merge_size
        ),
        kind="raised",
        symptom=lambda message: "must be larger than factor" in message,
    ),
]
