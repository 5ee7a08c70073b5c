from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.conformance.known import Known


def is_that_of_an_uncut_square(
    actual: int, tokens: Callable[..., int], options: Any = None
) -> bool:
    return actual == tokens(2048, 2048, **{**(options or {}), "do_image_splitting": False})


def overflows_the_smallest_cache(height: int, width: int) -> bool:
    """Whether it takes over 2,048 tokens: 8 tiles or more of 256, and a thumbnail. The grid is
    that of the nearest shape. Of several, it is the largest that the image would half fill."""
    grids = [(across, down) for across in range(1, 11) for down in range(1, 10 // across + 1)]
    misses = {grid: abs(width / height - grid[0] / grid[1]) for grid in grids if grid != (1, 1)}
    least, *more = sorted(a * d for (a, d), miss in misses.items() if miss == min(misses.values()))
    tiles = max([least, *(count for count in more if height * width > count * 512**2 / 2)])
    return tiles >= 8 and round(height / 32) * round(width / 32) > 512


KNOWN = [
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        models=["lfm2_vl"],
        case={"height": 1000, "width": 2500},
        region=lambda height, width: round(height / 32) * round(width / 32) > 512,
        kind="wrong",
        symptom=is_that_of_an_uncut_square,
        harms=overflows_the_smallest_cache,
    ),
    Known(
        "image_tokens.within-maximum-with-options",
        entry="processor",
        models=["lfm2_vl"],
        case={"height": 3024, "width": 4032, "options": {"max_image_tokens": 128}},
        region=lambda options: "max_image_tokens" in options,
        kind="wrong",
        symptom=is_that_of_an_uncut_square,
    ),
]
