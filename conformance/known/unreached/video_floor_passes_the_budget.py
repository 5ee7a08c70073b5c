"""The maximum is the video's budget of pixels. But no side of a frame goes under one cell, and with
`cap_pixels_per_frame` no frame under `shortest_edge`, so many frames can take more than the budget.
"""

from __future__ import annotations

import math
from typing import Any

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = ["qwen3_vl_moe", "qwen3_5", "qwen3_5_moe", "qwen4_exp", "qwen4_moe", "lfm3_vl"]
FINDING = Finding(
    "video-floor-passes-the-budget",
    "The declared maximum leaves out the least size of a video's frames",
    "vllm",
    grade="untried",
    effect=(
        "It was seen only with class defaults, whose budget of pixels is small. No released "
        "model's settings were at hand."
    ),
    model="Qwen3.5, and models built like it",
    model_types=FAMILIES,
)
#: The tokens that the default budget allows, and half of it.
_BUDGETS = (384, 192)


def meets_a_floor(
    actual: Any, num_frames: int, height: int, width: int, options: Any = None
) -> bool:
    """A frame that is one cell high takes as many cells as its aspect ratio."""
    is_thin = math.ceil(num_frames / 2) * max(height, width) / min(height, width) > actual
    return actual in _BUDGETS and (is_thin or "cap_pixels_per_frame" in (options or {}))


KNOWN = [
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        models=FAMILIES,
        case={"num_frames": 17, "height": 5, "width": 995},
        region=lambda: True,
        kind="wrong",
        symptom=meets_a_floor,
    ),
]
