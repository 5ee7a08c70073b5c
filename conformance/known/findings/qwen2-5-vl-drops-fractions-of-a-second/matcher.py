from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.prompts import placed_as_released

KNOWN = [
    Known(
        "mrope_positions.times-video-groups",
        entry="qwen2.5-vl",
        also=[
            "mrope_positions.every-rate",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="half a second, timed",
        region=lambda video_time, seconds_per_group: (
            video_time == "timed" and any(seconds % 1 for seconds in seconds_per_group)
        ),
        kind="wrong",
        symptom=lambda **seen: any(placed_as_released(True, by, **seen) for by in (False, True)),
        sometimes=True,
    ),
]
