from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "mrope_positions.splits-video-groups",
        entry="qwen3-vl",
        also=[
            "mrope_positions.decoding-*",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="a video longer than it is wide, split",
        region=lambda video_grids: any(grid[0] > 1 for grid in video_grids),
        kind="raised",
        symptom=lambda message: "StopIteration" in message,
    ),
]
