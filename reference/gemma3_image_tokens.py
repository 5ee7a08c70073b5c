"""Gemma 3's image token counts."""

from __future__ import annotations

from collections.abc import Sequence

TOKENS_PER_VIEW = 256
MIN_CROP = 256
MAX_CROPS = 4


def gemma3_image_tokens(sizes: Sequence[Sequence[int]], pan_and_scan: bool) -> list[int]:
    """The image tokens that Gemma 3 gives each of a sample's images, in order.

    `sizes` is a list of one or more `[height, width]` pairs, in pixels, each at least 1. An image
    takes `256 * (1 + crops)` tokens; the text and markers between its crops are not counted.

    Without `pan_and_scan` there are no crops. With it, for an image's `long` and `short` sides,
    `crops = min(4, max(2, min(long // 256, floor(long / short + 0.5))))`, but 0 when
    `long / short < 1.2` or `min(ceil(long / crops), short) < 256`.

    A backend that expands prompts may also offer `gemma3_image_tokens_prompt(sizes, pan_and_scan,
    texts)`. It gives the total of image tokens in a prompt that has the images between the strings
    of `texts`, which is one longer than `sizes`.
    """
    crops = [_crops(max(size), min(size)) if pan_and_scan else 0 for size in sizes]
    return [TOKENS_PER_VIEW * (1 + count) for count in crops]


def _crops(long: int, short: int) -> int:
    if 5 * long < 6 * short:
        return 0
    rounded_ratio = (2 * long + short) // (2 * short)
    crops = min(MAX_CROPS, max(2, min(long // MIN_CROP, rounded_ratio)))
    crop_length = -(-long // crops)
    return crops if min(crop_length, short) >= MIN_CROP else 0
