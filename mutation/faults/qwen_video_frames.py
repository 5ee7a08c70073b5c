"""Faults in `qwen_video_frames`."""

import math

import numpy as np

from mutation.faults._kinds import (
    Fault,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.qwen_video_frames import qwen_video_frames as right


def _frames(
    flaw: str,
    total_frames: int,
    video_fps: float,
    sample_fps: float,
    min_frames: int,
    max_frames: int,
    frame_multiple: int,
) -> list[int]:
    wanted = {
        "rates-first": total_frames * (sample_fps / video_fps),
        "whole-seconds": int(total_frames / video_fps) * sample_fps,
        "float32-count": float(
            np.float32(total_frames) / np.float32(video_fps) * np.float32(sample_fps)
        ),
    }.get(flaw, total_frames / video_fps * sample_fps)
    wanted = min(
        max(wanted, min_frames),
        max_frames,
        math.inf if flaw == "more-than-there-are" else total_frames,
    )
    if flaw == "least-comes-last":
        wanted = max(wanted, min_frames)
    count = (round if flaw == "count-to-the-nearest" else math.floor)(
        wanted / frame_multiple
    ) * frame_multiple
    if flaw == "whole-stride":
        return [k * (total_frames // count) for k in range(count)]
    if flaw == "middles-of-segments":
        return [int((k + 0.5) * total_frames / count) for k in range(count)]
    last = total_frames - (flaw != "ends-past-the-last")
    return [
        round(k * last / (count - 1 if flaw == "one-frame-divides-by-zero" else max(1, count - 1)))
        for k in range(count)
    ]


FAULTS: dict[str, Fault] = {
    **variants(
        _frames,
        """rates-first whole-seconds float32-count more-than-there-are least-comes-last
        count-to-the-nearest whole-stride middles-of-segments ends-past-the-last
        one-frame-divides-by-zero""",
    ),
    "whole-frame-rate": given(right, video_fps=lambda rate: max(1, round(rate))),
    "multiple-of-2": given(right, frame_multiple=lambda multiple: 2),
    "float16-indices": giving(
        right, lambda found: via(np.float16)(np.minimum(found, 65_504)).tolist()
    ),
    "uint16-indices": giving(right, via(np.uint16)),
}
