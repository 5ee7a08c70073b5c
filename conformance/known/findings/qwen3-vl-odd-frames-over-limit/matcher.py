from __future__ import annotations

import math
from dataclasses import replace
from itertools import product
from typing import Any

from portproof.conformance.known import Known
from portproof.reference.qwen_image_grid import cells

#: The least and most pixels in a Qwen3-VL video: as published, and by class defaults.
_LIMITS = ((4096, 25_165_824), (131_072, 786_432))
_CELL = 32


def scaled_without_padding(num_frames: int, height: int, width: int) -> set[int]:
    """Qwen3-VL's counts when the scale leaves out the frame that makes their number even.

    Whether to scale is decided by the padded number before 5.15, and then by the rounded one.
    """
    grow = max(1, _CELL / min(height, width))
    sides, groups = (int(height * grow), int(width * grow)), math.ceil(num_frames / 2)
    given, found = num_frames * math.prod(sides), set()
    for (least, most), pairs in product(_LIMITS, (groups, round(num_frames / 2))):
        cells = [round(side / _CELL) for side in sides]
        if (pixels := 2 * pairs * math.prod(cells) * _CELL**2) > most:
            cells = [max(1, math.floor(side / math.sqrt(given / most) / _CELL)) for side in sides]
        elif pixels < least:
            cells = [math.ceil(side * math.sqrt(least / given) / _CELL) for side in sides]
        found.add(groups * math.prod(cells))
    return found


def sized_for_fewer_frames(actual: Any, num_frames: int, **case: Any) -> bool:
    """Whether this grid comes of holding the nearest whole groups against the limits."""
    group, merge = case["temporal_patch_size"], case["merge_size"]
    counted = round(num_frames / group) * group, num_frames
    limits = case["min_pixels"], case["max_pixels"]
    down, across = cells(
        case["height"], case["width"], case["patch_size"] * merge, *limits, counted
    )
    return bool(list(actual) == [-(-num_frames // group), down * merge, across * merge])


# Some releases count the repeated frame in a way that `qwen_video_grid` allows.
_IN_TRANSFORMERS = [
    Known(
        "video_tokens.matches-processor",
        also=["video_tokens.every-*", "video_tokens.follows-options"],
        case={"num_frames": 17, "height": 1362, "width": 1078},
        region=lambda num_frames: num_frames % 2 == 1,
        kind="wrong",
        symptom=lambda actual, num_frames, height, width: (
            actual in scaled_without_padding(num_frames, height, width)
        ),
        sometimes=True,
    ),
    Known(
        "qwen_video_grid.matches-reference",
        entry="qwen3-vl",
        also=["qwen_video_grid.every-size"],
        case={
            "num_frames": 13,
            "height": 1080,
            "width": 1920,
            "patch_size": 16,
            "merge_size": 2,
            "temporal_patch_size": 2,
            "min_pixels": 4096,
            "max_pixels": 25165824,
            "per_frame": False,
        },
        region=lambda num_frames, temporal_patch_size: (
            round(num_frames / temporal_patch_size) * temporal_patch_size < num_frames
        ),
        kind="wrong",
        symptom=sized_for_fewer_frames,
        sometimes=True,
    ),
]
KNOWN = [*_IN_TRANSFORMERS, *(replace(known, backend="vllm") for known in _IN_TRANSFORMERS)]
