"""What the grids of Qwen-VL's images and videos share."""

from __future__ import annotations

from collections.abc import Sequence

from portproof.conformance.authoring.compare import require
from portproof.fixtures.case import Case
from portproof.reference.qwen_image_grid import cells

GROUP = "Grids and positions"
REFUSES_THIN = "A side that is more than 200 times the other is refused."


def is_allowed(case: Case, grid: Sequence[int], frames: tuple[int, int] = (1, 1)) -> bool:
    """Whether these rows and columns are right, with a rounded side of 0 cells raised or not."""
    merge = case["merge_size"]
    size = case["height"], case["width"], case["patch_size"] * merge
    return any(
        [
            side * merge
            for side in cells(*size, case["min_pixels"], case["max_pixels"], frames, least)
        ]
        == list(grid)
        for least in (0, 1)
    )


def require_whole_cells(case: Case, grid: Sequence[int]) -> None:
    merge = case["merge_size"]
    require(
        all(side > 0 and side % merge == 0 for side in grid),
        f"a side is not a positive multiple of {merge} patches",
        actual=list(grid),
    )
