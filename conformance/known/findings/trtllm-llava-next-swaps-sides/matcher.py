from __future__ import annotations

import numpy as np

from portproof.conformance.known import Known
from portproof.conformance.known.causes.tokens import TILINGS, in_float32, tokens_on


def with_sides_swapped(height: int, width: int) -> int:
    rows, columns = TILINGS["next"].best_grid(height, width)
    return tokens_on("next", (columns, rows), width, height, in_float32)


def takes_another_canvas(height: int, width: int) -> bool:
    """Whether the choice differs when the image is scaled to each canvas in float32."""
    tiling = TILINGS["next"]

    def merit(grid: tuple[int, int]) -> tuple[int, int]:
        rows, columns = (tiles * tiling.tile for tiles in grid)
        scale = min(in_float32(1, rows, height), in_float32(1, columns, width))
        kept = int(np.float32(height) * scale) * int(np.float32(width) * scale)
        return min(kept, height * width), -rows * columns

    return max(tiling.grids, key=merit) != tiling.best_grid(height, width)


KNOWN = [
    Known(
        "llava_next_image_tokens.matches-reference",
        entry="engine-runner",
        also=["llava_next_image_tokens.every-size"],
        case={"height": 480, "width": 640},
        region=lambda height, width: height != width,
        kind="wrong",
        symptom=lambda actual, height, width: actual == with_sides_swapped(height, width),
    ),
    Known(
        "llava_next_image_tokens.matches-reference",
        entry="engine-runner",
        also=["llava_next_image_tokens.every-size"],
        case={"height": 2171, "width": 1087},
        region=takes_another_canvas,
        kind="raised",
        symptom=lambda message: "Sizes of tensors must match" in message or "shape '[" in message,
    ),
]
