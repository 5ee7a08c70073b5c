"""Blank clips and images, for entries that count tokens by processing real input."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
_MOST_SECONDS = 120
_MOST_PIXELS = 4_000_000


def silence(num_samples: int) -> NDArray[np.float32]:
    return np.zeros(num_samples, np.float32)


def picture(height: int, width: int) -> Any:
    from PIL import Image

    return Image.new("RGB", (width, height))


def too_long(arguments: Mapping[str, Any]) -> str | None:
    if arguments["num_samples"] > _MOST_SECONDS * RATE:
        return f"this entry processes real audio, so it is given {_MOST_SECONDS} s at most"
    return None


def too_large(arguments: Mapping[str, Any]) -> str | None:
    sizes = arguments.get("sizes") or [(arguments["height"], arguments["width"])]
    if sum(height * width for height, width in sizes) > _MOST_PIXELS:
        return f"this entry processes real images, so it is given {_MOST_PIXELS:,} pixels at most"
    return None
