from __future__ import annotations

import math

from portproof.conformance.known import Known


def loses_a_side(height: int, width: int, cell: int, max_pixels: int) -> bool:
    """Whether scaling down to the limit leaves the short side under one cell."""
    beta = math.sqrt(height * width / max_pixels)
    is_over = round(height / cell) * round(width / cell) * cell * cell > max_pixels
    return is_over and min(height, width) / beta / cell < 1


KNOWN = [
    Known(
        "qwen_image_grid.matches-reference",
        entry="resize",
        also=[
            "qwen_image_grid.fills-whole-cells",
            "qwen_image_grid.turns-with-the-image",
            "qwen_image_grid.keeps-*",
            "qwen_image_grid.every-size",
        ],
        case={
            "height": 3000,
            "width": 30,
            "patch_size": 14,
            "merge_size": 2,
            "min_pixels": 3136,
            "max_pixels": 50176,
        },
        region=lambda height, width, patch_size, merge_size, max_pixels: loses_a_side(
            height, width, patch_size * merge_size, max_pixels
        ),
        kind="wrong",
        symptom=lambda actual, expected: (
            len(actual) == 2 and min(actual) == 0 and (max(actual) in (0, max(expected)))
        ),
    ),
    Known(
        "qwen_image_grid.matches-reference",
        entry="processor",
        also=[
            "qwen_image_grid.fills-whole-cells",
            "qwen_image_grid.turns-with-the-image",
            "qwen_image_grid.keeps-*",
            "qwen_image_grid.every-size",
        ],
        case={
            "height": 3000,
            "width": 30,
            "patch_size": 14,
            "merge_size": 2,
            "min_pixels": 3136,
            "max_pixels": 50176,
        },
        region=lambda height, width, patch_size, merge_size, max_pixels: loses_a_side(
            height, width, patch_size * merge_size, max_pixels
        ),
        kind="raised",
        symptom=lambda message: "height and width must be > 0" in message,
    ),
]
