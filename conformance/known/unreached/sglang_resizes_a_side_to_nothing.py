from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-resizes-a-side-to-nothing",
    "SGLang resizes the short side of a thin video to 0",
    "sglang",
    grade="negligible",
    effect="The request fails, but only for a video over 128 times as wide as it is high, and "
    "only once `max_pixels` has been lowered. The engine raises on frames of 5,600 × 32 "
    "at 100,352 pixels.",
    model="Qwen-VL",
    model_types=["qwen2_vl", "qwen2_5_vl", "qwen3_vl"],
)


KNOWN = [
    Known(
        "qwen_image_grid.matches-reference",
        also=["qwen_image_grid.fills-*", "qwen_image_grid.keeps-*", "qwen_image_grid.every-size"],
        case="reduced to under a cell",
        region=lambda max_pixels, height, width, patch_size, merge_size: (
            max_pixels * min(height, width) <= (patch_size * merge_size) ** 2 * max(height, width)
        ),
        kind="wrong",
        symptom=lambda actual, merge_size, expected: (
            len(actual) == 2
            and all(
                (a == e or (a, e) == (0, merge_size) for a, e in zip(actual, expected, strict=True))
            )
        ),
    ),
]
