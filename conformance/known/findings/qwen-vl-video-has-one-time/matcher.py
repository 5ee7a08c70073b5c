from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.positions import placed_at_one_time

KNOWN = [
    Known(
        "mrope_positions.counts-video-groups",
        entry="qwen2-vl",
        also=[
            "mrope_positions.*-video-groups",
            "mrope_positions.decoding-*",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="a video longer than it is wide, counted",
        region=lambda video_grids: any(grid[0] > 1 for grid in video_grids),
        kind="wrong",
        symptom=lambda **seen: placed_at_one_time((), **seen),
    ),
    Known(
        "mrope_positions.times-video-groups",
        entry="qwen2.5-vl",
        also=[
            "mrope_positions.*-video-groups",
            "mrope_positions.decoding-*",
            "mrope_positions.every-rate",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="a video longer than it is wide, timed",
        region=lambda video_grids: len(video_grids) > 0,
        kind="wrong",
        symptom=lambda **seen: any(placed_at_one_time(s, **seen) for s in ((2,), (1, 2))),
    ),
]
