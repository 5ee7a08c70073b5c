"""The frames that Qwen-VL samples from a video."""

from __future__ import annotations

import math


def qwen_video_frames(
    total_frames: int,
    video_fps: float,
    sample_fps: float,
    min_frames: int,
    max_frames: int,
    frame_multiple: int,
) -> list[int]:
    """The indices of the frames to take from a video, in rising order, none of them twice.

    Their number n is `total_frames / video_fps * sample_fps`, in float64 and in that order, raised
    to `min_frames`, lowered to `max_frames` and to `total_frames`, and then rounded down to a
    multiple of `frame_multiple`. That is 2 for Qwen2-VL and 2.5-VL, and 1 for Qwen3-VL's processor.

    Stacks spread the n frames by different rules. A port may follow any one, for a whole video:

    | frame k is | made by |
    |---|---|
    | `k * (total_frames − 1) / (n − 1)`, to the nearest | the reference, qwen-vl-utils, Qwen3-VL |
    | the same, rounded down | SGLang |
    | `k * total_frames / n`, rounded down | Qwen2-VL in transformers and vLLM |

    A half may go either way, and the quotient may be off by 2 float32 ulps before it is rounded.
    A single frame is frame 0.

    Both rates are positive. `min_frames` is a positive multiple of `frame_multiple`, and at most
    `max_frames`. `total_frames` lies from `frame_multiple` to 2^20.
    """
    wanted = min(max(total_frames / video_fps * sample_fps, min_frames), max_frames, total_frames)
    count = math.floor(wanted / frame_multiple) * frame_multiple
    return [round(k * (total_frames - 1) / max(1, count - 1)) for k in range(count)]
