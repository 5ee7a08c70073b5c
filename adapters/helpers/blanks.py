"""Blank clips and images, for entries that count tokens by processing real input."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
#: Enough for a phone's photo.
_MOST_PIXELS = 16_000_000


def silence(num_samples: int) -> NDArray[np.float32]:
    return np.zeros(num_samples, np.float32)


def picture(height: int, width: int) -> Any:
    from PIL import Image

    return Image.new("RGB", (width, height))


def too_long(arguments: Mapping[str, Any], seconds: int = 120) -> str | None:
    """The default suits an encoder that attends over the whole clip."""
    if arguments["num_samples"] > seconds * RATE:
        return f"this entry processes real audio, so it is given {seconds:,} s at most"
    return None


#: For an entry that makes a spectrogram of the whole clip, at about 0.2 s for each minute.
over_ten_minutes = partial(too_long, seconds=600)


def too_large(arguments: Mapping[str, Any]) -> str | None:
    sizes = arguments.get("sizes") or [(arguments["height"], arguments["width"])]
    if sum(height * width for height, width in sizes) > _MOST_PIXELS:
        return f"this entry processes real images, so it is given {_MOST_PIXELS:,} pixels at most"
    return None
