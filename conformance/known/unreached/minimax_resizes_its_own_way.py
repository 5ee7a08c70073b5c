"""The model sees a strip stretched. Placeholders and rows still agree."""

from __future__ import annotations

import math
from math import ceil

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "minimax-resizes-its-own-way",
    "A thin picture is resized unlike Hugging Face's",
    "vllm",
    grade="defaults-only",
    model="MiniMax-M3",
    model_types=["minimax_m3_vl"],
)


def at_least_one_cell(height: int, width: int) -> int:
    """The cells of 28 pixels in a frame, when a thin side becomes one and the other stays."""
    return math.prod(max(1, round(side / 28)) for side in (height, width))


KNOWN = [
    Known(
        "image_tokens.matches-processor",
        also=["image_tokens.every-*"],
        case={"height": 14, "width": 1400},
        region=lambda height, width: min(height, width) <= 14,
        kind="wrong",
        symptom=lambda actual, height, width: actual == at_least_one_cell(height, width),
    ),
    Known(
        "video_tokens.matches-processor",
        also=["video_tokens.every-*"],
        case={"num_frames": 2, "height": 150, "width": 1},
        region=lambda height, width: min(height, width) <= 14,
        kind="wrong",
        symptom=lambda actual, num_frames, height, width: (
            actual == ceil(num_frames / 2) * at_least_one_cell(height, width)
        ),
    ),
]
