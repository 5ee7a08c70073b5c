from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.positions import placed_at_one_time

KNOWN = [
    Known(
        "mrope_positions.places-text-and-images",
        entry="qwen2.5-vl",
        also=[
            "mrope_positions.*-video-groups",
            "mrope_positions.decoding-*",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="a tall image",
        region=lambda image_grids, video_grids: len(image_grids) > 0 and len(video_grids) == 0,
        kind="wrong",
        symptom=lambda **seen: placed_at_one_time((1, 2), **seen),
    ),
    Known(
        "mrope_positions.times-video-groups",
        entry="qwen2.5-vl",
        also=[
            "mrope_positions.*-video-groups",
            "mrope_positions.decoding-*",
            "mrope_positions.keeps-samples-apart",
            "mrope_positions.skips-padding",
        ],
        case="an image after a long video, timed",
        # With no video, the list is as long as the prompts are wide.
        region=lambda image_grids, video_grids, token_types: (
            len(image_grids) > (0 if video_grids else len(token_types[0]))
        ),
        kind="raised",
        symptom=lambda message: "StopIteration" in message,
    ),
]
