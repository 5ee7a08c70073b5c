from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from portproof.conformance.known import Known


def is_that_of_a_short_video(
    actual: int, tokens: Callable[..., int], height: int, width: int, options: Any = None
) -> bool:
    """Whether it is the count of some video of 14 or 16 frames, and holds as many of these frames.
    vLLM measures the squarest frame that has the most cells, which are of 28 or 32 pixels."""
    for frames in (14, 16):
        count = functools.partial(tokens, frames, **(options or {}))
        cells = actual // (frames // 2)
        down = max(n for n in range(1, math.isqrt(cells) + 1) if cells % n == 0)
        shapes = [(height, width), *((down * side, cells // down * side) for side in (28, 32))]
        if count(height, width) <= actual and any(count(*shape) == actual for shape in shapes):
            return True
    return False


KNOWN = [
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        case={"num_frames": 32, "height": 360, "width": 640},
        region=lambda num_frames: num_frames > 14,
        kind="wrong",
        symptom=is_that_of_a_short_video,
        sometimes=True,
    ),
    # These measure their frames with other limits than the processor's.
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        models=["qwen2_5_omni", "qwen3_omni_moe"],
        case={"num_frames": 32, "height": 720, "width": 1280},
        region=lambda num_frames: num_frames > 14,
        kind="wrong",
        symptom=lambda actual: actual in (2688, 3507, 8960),
    ),
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        models=["minicpm*"],
        case={"num_frames": 32, "height": 720, "width": 1280},
        region=lambda num_frames: num_frames > 14,
        kind="wrong",
        symptom=lambda actual: actual in (5792, 11520, 22512),
    ),
]
