from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "video_tokens.matches-processor",
        also=["video_tokens.every-*"],
        case={"num_frames": 2, "height": 1, "width": 150},
        region=lambda height: height in (1, 3),
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, width: actual == tokens(num_frames, width, 3),
    ),
    Known(
        "video_tokens.matches-processor",
        entry="encoder",
        also=["video_tokens.every-*", "video_tokens.answers-or-refuses"],
        models=["molmo2"],
        case={"num_frames": 2, "height": 1, "width": 150},
        region=lambda height: height == 1,
        kind="raised",
        symptom=lambda message: "shapes cannot be multiplied" in message,
    ),
    Known(
        "video_tokens.matches-processor",
        backend="vllm",
        entry="processor",
        also=["video_tokens.every-*"],
        case={"num_frames": 2, "height": 1, "width": 150},
        region=lambda height: height in (1, 3),
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, width: actual == tokens(num_frames, width, 3),
    ),
]
