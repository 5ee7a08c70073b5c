"""Faults in `image_attention_mask`."""

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    cached,
    first,
    given,
    stale,
    variants,
    via,
    wrapped,
)
from portproof.reference.image_attention_mask import image_attention_mask as right


def _images(flaw: str, is_image: Array) -> Array:
    """A number for each token's image, and 0 for text."""
    places = np.arange(is_image.shape[1])
    before = np.roll(is_image, 1, axis=1)
    if flaw != "first-token-looks-back-at-the-last":
        before[:, 0] = False
    starts = is_image & ~before
    if flaw == "images-split-at-each-block":
        starts |= places % 1024 == 0
    if flaw == "images-of-256-at-most":
        starts |= (places - np.maximum.accumulate(starts * places, axis=1)) % 256 == 0
    numbers = starts.cumsum(axis=1) * is_image
    if flaw == "all-images-are-one":
        return is_image.astype(int)
    if flaw == "last-image-never-closed":
        numbers[numbers == numbers[:, -1:]] = 0
    if flaw == "one-warp-of-images":
        numbers[numbers > 32] = 0
    return np.asarray(via(np.uint8 if flaw == "uint8-image-numbers" else int)(numbers))


def _mask(flaw: str, is_image: Array, sliding_window: int | None) -> Array:
    places, images = np.arange(is_image.shape[1], dtype=np.int32), _images(flaw, is_image)
    if flaw == "float16-positions":
        places = via(np.float16)(places)
    query, key = places[:, None], places
    mask: Array = (key <= query) | ((images[..., None] == images[:, None]) & (images[:, None] > 0))
    if sliding_window is not None:
        near = key > query - min(sliding_window, len(places))
        if flaw == "images-escape-the-window":
            near = near | is_image[..., None]
        mask &= near
    return mask


FAULTS: dict[str, Fault] = {
    **variants(
        _mask,
        """first-token-looks-back-at-the-last images-split-at-each-block images-of-256-at-most
        all-images-are-one last-image-never-closed one-warp-of-images uint8-image-numbers
        float16-positions images-escape-the-window""",
    ),
    "window-one-too-wide": given(right, sliding_window=lambda window: window and window + 1),
    "global-layer-has-a-window": given(right, sliding_window=lambda window: window or 1024),
    "first-sample-for-all": given(right, is_image=first),
    "one-warp-of-samples": given(right, is_image=wrapped(32)),
    "ignores-strides": given(right, is_image=as_dense),
    "stale-plan": stale(right, "is_image"),
    "cache-ignores-the-window": cached(right, lambda c: (c.is_image.shape, c.is_image.tobytes())),
}
