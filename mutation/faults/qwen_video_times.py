"""Faults in `qwen_video_times`."""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.qwen_video_times import qwen_video_times as right


def _times(flaw: str, frame_indices: Any, video_fps: float, temporal_patch_size: int) -> Array:
    indices, size = list(frame_indices), temporal_patch_size
    if flaw == "drops-a-partial-group":
        del indices[max(size, len(indices) // size * size) :]
    if flaw == "removes-repeats":
        indices = sorted(set(indices))
    if flaw == "counts-the-sampled-frames":
        indices = list(range(len(indices)))
    if flaw == "counts-from-the-first":
        indices = [index - indices[0] for index in indices]
    indices += [0 if flaw == "pads-with-frame-0" else indices[-1]] * (-len(indices) % size)
    groups = np.reshape(indices, (-1, size))
    start, end = groups[:, 0], groups[:, min(1, size - 1) if flaw == "first-two-frames" else -1]
    found: Array = {
        "first-frame": start / video_fps,
        "mean-of-the-group": (groups / video_fps).mean(1),
        "whole-middle-frame": (start + end) // 2 / video_fps,
        "one-division": (start + end) / 2 / video_fps,
    }.get(flaw, (start / video_fps + end / video_fps) / 2)
    return found


FAULTS: dict[str, Fault] = {
    **variants(
        _times,
        """drops-a-partial-group removes-repeats counts-the-sampled-frames
        counts-from-the-first pads-with-frame-0 first-two-frames first-frame
        mean-of-the-group whole-middle-frame one-division""",
    ),
    "assumes-24-frames-a-second": given(right, video_fps=lambda rate: 24.0),
    "whole-frame-rate": given(right, video_fps=lambda rate: max(1, round(rate))),
    "float32-times": giving(right, via(np.float32)),
    "pads-its-input": lambda **case: (
        right(**case),
        case["frame_indices"].extend(
            case["frame_indices"][-1:] * (-len(case["frame_indices"]) % case["temporal_patch_size"])
        ),
    )[0],
}
