from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.conformance.known import Known


def within(least: int, most: int) -> Callable[..., bool]:
    """The count is that of the video processor's own limits, and not the Omni processor's."""

    def symptom(
        actual: Any, tokens: Any, num_frames: int, height: int, width: int, options: Any = None
    ) -> bool:
        given = {"min_pixels": least, "max_pixels": most, **(options or {})}
        return bool(actual == tokens(num_frames, height, width, **given))

    return symptom


KNOWN = [
    Known(
        "video_tokens.follows-options",
        models=["qwen2_5_omni"],
        case={"num_frames": 2, "height": 115, "width": 173, "options": {"max_pixels": 301056}},
        region=lambda options, height, width: "max_pixels" in options and height * width < 131072,
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, height, width: (
            actual == tokens(num_frames, height, width, min_pixels=3136, max_pixels=301056)
        ),
    ),
    Known(
        "video_tokens.matches-processor",
        entry="estimator",
        also=["video_tokens.every-*", "video_tokens.follows-options"],
        models=["qwen2_5_omni"],
        case={"num_frames": 2, "height": 57, "width": 85},
        region=lambda: True,
        kind="wrong",
        symptom=within(3136, 12845056),
    ),
    Known(
        "video_tokens.follows-options",
        models=["qwen3_omni_moe"],
        case={"num_frames": 2, "height": 115, "width": 173, "options": {"max_pixels": 393216}},
        region=lambda options, height, width: "max_pixels" in options and height * width < 131072,
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, height, width: (
            actual == tokens(num_frames, height, width, min_pixels=100352, max_pixels=393216)
        ),
    ),
    Known(
        "video_tokens.matches-processor",
        entry="estimator",
        also=["video_tokens.every-*", "video_tokens.follows-options"],
        models=["qwen3_omni_moe"],
        case={"num_frames": 2, "height": 57, "width": 85},
        region=lambda: True,
        kind="wrong",
        symptom=within(100352, 602112),
    ),
]
