"""The timestamps that Qwen3-VL writes before each group of a video's frames."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def qwen_video_times(
    frame_indices: Sequence[int], video_fps: float, temporal_patch_size: int
) -> NDArray[np.float64]:
    """The time, in seconds, of each group of `temporal_patch_size` sampled frames.

    `frame_indices` is a list of one or more indices into the video as it was before sampling. They
    never fall, and may repeat or be unevenly spaced. `video_fps` is that video's rate, above 0.

    The last index is repeated until the last group is full. A group's time lies midway between its
    first frame and its last: `(first / video_fps + last / video_fps) / 2`. Returns one number for
    each group, which may be off by 4 float32 ulps.

    The prompt shows a time to one decimal, as in `<0.2 seconds>`, and many times lie on a tie such
    as 0.25. So a time should also print as that formula's does, in float64 and in that order.
    """
    times = []
    for start in range(0, len(frame_indices), temporal_patch_size):
        group = frame_indices[start : start + temporal_patch_size]
        times.append((group[0] / video_fps + group[-1] / video_fps) / 2)
    return np.array(times, np.float64)
