"""Gemma 3's images are shorter than its window. Gemma 4's can be longer, and for it
vLLM's Triton kernel is told to keep the window.
"""

from __future__ import annotations

from typing import Any

from portproof.conformance.known import Known
from portproof.reference.image_attention_mask import image_attention_mask
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "image-overrides-the-window",
    "An image longer than the sliding window sees all of itself",
    "vllm",
    grade="unreachable",
    model="Gemma 3",
    model_types=["gemma3"],
    upstream="vllm#47217",
)


def image_overrides_the_window(is_image: Any, sliding_window: int) -> Any:
    """The mask in which all of an image sees itself, however short the window."""
    whole = image_attention_mask(is_image, None)
    return image_attention_mask(is_image, sliding_window) | (whole & whole.swapaxes(1, 2))


KNOWN = [
    Known(
        "image_attention_mask.window-cuts-a-long-image",
        case="an image one token longer than the window",
        region=lambda sliding_window: sliding_window is not None,
        kind="wrong",
        symptom=lambda actual, is_image, sliding_window: (
            actual == image_overrides_the_window(is_image, sliding_window)
        ).all(),
    ),
]
