"""The images, videos and clips that are counted."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from portproof.adapters.huggingface import Modality

Size = Sequence[int]
T = TypeVar("T")

#: A video's frames are given as already sampled, at this rate.
FPS = 2.0
#: A tensor with a side no longer than this could be taken to have its colours there.
_COLOURS = 4


def item(modality: Modality, size: Size, *, real: bool) -> Any:
    """A clip, a PIL image or a list of them. Unless `real`, most pictures are shape-only."""
    import torch
    from PIL import Image

    from portproof.adapters.huggingface.hollow import hollow

    if modality == "audio":
        return np.full(size[0], 0.01, np.float32)
    *frames, height, width = size
    if not real and not is_thin(size):
        return hollow((*frames, 3, height, width), torch.uint8)
    picture = Image.new("RGB", (width, height), "grey")
    return [picture] * frames[0] if frames else picture


def is_thin(size: Size) -> bool:
    return len(size) > 1 and min(size[-2:]) <= _COLOURS


def colours_first(size: Size) -> Any:
    """An image or a video in the one layout that transformers reads rightly at any size."""
    return np.full((*size[:-2], 3, *size[-2:]), 128, np.uint8)


def metadata(size: Size) -> dict[str, Any]:
    """What a decoder says of a video."""
    frames = size[0]
    return {
        "total_num_frames": frames,
        "fps": FPS,
        "duration": frames / FPS,
        "frames_indices": list(range(frames)),
        "video_backend": "opencv",
    }


def cheaply(run: Callable[[bool], T], *, real: bool = False) -> T:
    """`run(real)` without arithmetic on pixels, if that works with shape-only items or with real
    ones. An exception is always one that a plain run gave."""
    from portproof.adapters.huggingface.hollow import Hollow

    for real_items in () if real else (False, True):
        with contextlib.suppress(Exception), Hollow():
            return run(real_items)
    return run(True)
