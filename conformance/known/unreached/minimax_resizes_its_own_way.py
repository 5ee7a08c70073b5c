"""vLLM has a processor of its own for the architecture. In 0.30 it stretches a strip. By 0.36 it is
MiniMax-M3.1's, and reads none of the limits in transformers'. Placeholders and rows still agree.
"""

from __future__ import annotations

import math
from typing import Any

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "minimax-resizes-its-own-way",
    "Pictures are resized unlike the Hugging Face processor's",
    "vllm",
    grade="untried",
    effect=("Its engine needs a GPU, and the released model's settings were not at hand."),
    model="MiniMax-M3",
    model_types=["minimax_m3_vl"],
)


_CELL, _SHORTEST = 28, 168
_LONGEST = {"image": 2016, "video": 672}


def cells(modality: str, *sides: int) -> int:
    """Those of one picture: it is scaled up to a least area and side, and down to a longest."""
    area = math.prod(sides)
    if area < _SHORTEST**2:
        sides = tuple(math.ceil(side * math.sqrt(_SHORTEST**2 / area)) for side in sides)
    if min(sides) < _SHORTEST:
        sides = tuple(math.ceil(side * (_SHORTEST / min(sides))) for side in sides)
    whole = [side + -side % _CELL for side in sides]
    longest = min(max(whole), _LONGEST[modality])
    return math.prod(math.ceil(side * longest // max(whole) / _CELL) for side in whole)


def is_its_image(actual: Any, height: int, width: int) -> bool:
    return bool(actual == cells("image", height, width))


def is_its_video(actual: Any, num_frames: int, height: int, width: int) -> bool:
    return bool(actual == math.ceil(num_frames / 2) * cells("video", height, width))


def at_least_one_cell(height: int, width: int) -> int:
    """The cells of 28 pixels in a frame, when a thin side becomes one and the other stays."""
    return math.prod(max(1, round(side / 28)) for side in (height, width))


KNOWN = [
    Known(
        "image_tokens.matches-processor",
        also=["image_tokens.every-*"],
        models=FINDING.model_types,
        case={"height": 14, "width": 1400},
        region=lambda height, width: min(height, width) <= 14,
        kind="wrong",
        symptom=lambda actual, height, width: actual == at_least_one_cell(height, width),
        sometimes=True,
    ),
    Known(
        "video_tokens.matches-processor",
        also=["video_tokens.every-*"],
        models=FINDING.model_types,
        case={"num_frames": 2, "height": 150, "width": 1},
        region=lambda height, width: min(height, width) <= 14,
        kind="wrong",
        symptom=lambda actual, num_frames, height, width: (
            actual == math.ceil(num_frames / 2) * at_least_one_cell(height, width)
        ),
        sometimes=True,
    ),
]
KNOWN += [
    Known(
        f"{op}.matches-processor",
        also=[f"{op}.every-*", f"{op}.follows-options"],
        models=FINDING.model_types,
        case={**frames, "height": 57, "width": 85},
        region=lambda: True,
        kind="wrong",
        symptom=symptom,
        sometimes=True,
    )
    for op, frames, symptom in (
        ("image_tokens", {}, is_its_image),
        ("video_tokens", {"num_frames": 2}, is_its_video),
    )
]
