from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from portproof.conformance.known import Known
from portproof.conformance.known.causes.prompts import placed_as_released


def lasts_longer_than_its_sides(
    video_grids: Sequence[Sequence[int]],
    merge_size: int,
    video_time: str,
    seconds_per_group: Sequence[float],
    tokens_per_second: int,
) -> bool:
    """Whether a video's last time is past its last row and its last column."""
    for (groups, *sides), seconds in zip(video_grids, seconds_per_group, strict=True):
        step = {"counted": 1, "timed": seconds * tokens_per_second, "split": 0}[video_time]
        if np.float32(groups - 1) * np.float32(step) >= max(sides) // merge_size:
            return True
    return False


KNOWN = [
    Known(
        "mrope_positions.decoding-goes-on-from-the-offset",
        entry="qwen2-vl",
        also=[
            "mrope_positions.*-video-groups",
            "mrope_positions.every-rate",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="a video longer than it is wide, counted",
        region=lasts_longer_than_its_sides,
        kind="wrong",
        symptom=lambda **seen: placed_as_released(False, True, **seen),
        sometimes=True,
    ),
    Known(
        "mrope_positions.decoding-goes-on-from-the-offset",
        entry="qwen2.5-vl",
        also=[
            "mrope_positions.*-video-groups",
            "mrope_positions.every-rate",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="a video longer than it is wide, timed",
        region=lasts_longer_than_its_sides,
        kind="wrong",
        symptom=lambda **seen: any(placed_as_released(w, True, **seen) for w in (False, True)),
        sometimes=True,
    ),
]
