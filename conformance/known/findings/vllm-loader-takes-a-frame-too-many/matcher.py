from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.prompts import one_more_frame, strides_to_the_end

KNOWN = [
    Known(
        "qwen_video_frames.matches-reference",
        entry="qwen2-vl",
        also=["qwen_video_frames.takes-real-frames-once", "qwen_video_frames.every-length"],
        case={
            "total_frames": 230,
            "video_fps": 30.0,
            "sample_fps": 2.0,
            "min_frames": 4,
            "max_frames": 768,
            "frame_multiple": 2,
        },
        region=strides_to_the_end,
        kind="wrong",
        symptom=lambda **seen: one_more_frame(1, **seen),
    ),
]
