from __future__ import annotations

from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.tokens import exact_tokens
from portproof.reference.qwen_image_grid import qwen_image_grid


def is_turned_by_channels(actual: Any, width: int, *settings: int) -> bool:
    """Whether this is the grid of an image as high as this one is wide, and 3 pixels wide."""
    return tuple(actual) == qwen_image_grid(width, 3, *settings)


KNOWN = [
    Known(
        "llava_next_image_tokens.matches-reference",
        entry="processor",
        also=["llava_next_image_tokens.every-size"],
        case={"height": 3, "width": 64},
        region=lambda height: height in (1, 3),
        kind="wrong",
        symptom=lambda actual, width: actual == exact_tokens("next", width, 3),
    ),
    Known(
        "llava_onevision_image_tokens.matches-reference",
        entry="processor",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 3, "width": 64},
        region=lambda height: height in (1, 3),
        kind="wrong",
        symptom=lambda actual, width: actual == exact_tokens("onevision", width, 3),
    ),
    Known(
        "qwen_image_grid.matches-reference",
        entry="processor",
        also=["qwen_image_grid.every-size"],
        case={
            "height": 3,
            "width": 100,
            "patch_size": 14,
            "merge_size": 2,
            "min_pixels": 3136,
            "max_pixels": 1003520,
        },
        region=lambda height: height in (1, 3),
        kind="wrong",
        symptom=lambda actual, width, patch_size, merge_size, min_pixels, max_pixels: (
            is_turned_by_channels(actual, width, patch_size, merge_size, min_pixels, max_pixels)
        ),
        sometimes=True,
    ),
    Known(
        "qwen_image_grid.turns-with-the-image",
        entry="processor",
        case={
            "height": 3,
            "width": 100,
            "patch_size": 14,
            "merge_size": 2,
            "min_pixels": 3136,
            "max_pixels": 1003520,
        },
        region=lambda height, width: height in (1, 3) or width in (1, 3),
        kind="wrong",
        symptom=lambda patch_size, merge_size, min_pixels, max_pixels, height, width, actual: any(
            is_turned_by_channels(grid, side, patch_size, merge_size, min_pixels, max_pixels)
            for side in (height, width)
            for grid in (actual, actual[::-1])
        ),
        sometimes=True,
    ),
    Known(
        "gemma3_image_tokens.matches-reference",
        entry="encoder",
        also=["gemma3_image_tokens.every-size"],
        case={"sizes": [[1, 2]], "pan_and_scan": False},
        region=lambda sizes: any(size[0] == 1 for size in sizes),
        kind="raised",
        symptom=lambda message: "to have 3 channels, but got 1 channels" in message,
    ),
]
