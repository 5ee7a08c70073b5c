"""The symptoms of the findings in `edges.toml`."""

from __future__ import annotations

from typing import Any

from portproof.reference.image_attention_mask import image_attention_mask as _mask


def image_overrides_the_window(is_image: Any, sliding_window: int) -> Any:
    """The mask in which all of an image sees itself, however short the window."""
    whole = _mask(is_image, None)
    return _mask(is_image, sliding_window) | (whole & whole.swapaxes(1, 2))
