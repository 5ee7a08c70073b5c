from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.conformance.known import Known


def is_that_of_an_uncut_square(
    actual: int, tokens: Callable[..., int], options: Any = None
) -> bool:
    return actual == tokens(2048, 2048, **{**(options or {}), "do_image_splitting": False})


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
