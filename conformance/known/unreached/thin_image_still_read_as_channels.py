from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "thin-image-still-read-as-channels",
    "Two more image processors take a thin image's rows for colour channels",
    "transformers",
    grade="negligible",
    effect="The image is scrambled or refused, but one that is 1 or 3 pixels high shows next to "
    "nothing.",
    through=["vllm"],
    model="Emu3 and Video-LLaVA",
    model_types=["emu3", "video_llava"],
)


KNOWN = [
    Known(
        "image_tokens.matches-processor",
        also=["image_tokens.every-*"],
        case={"height": 1, "width": 150},
        region=lambda height: height == 1,
        kind="raised",
        symptom=lambda message: "mean must have 1 elements" in message,
    ),
    Known(
        "image_tokens.matches-processor",
        also=["image_tokens.every-*"],
        models=["emu3"],
        case={"height": 3, "width": 400},
        region=lambda height: height == 3,
        kind="wrong",
        symptom=lambda actual, tokens, width: actual == tokens(width, 3),
    ),
    Known(
        "image_tokens.matches-processor",
        backend="vllm",
        entry="processor",
        also=["image_tokens.every-*"],
        models=["emu3"],
        case={"height": 1, "width": 150},
        region=lambda height: height in (1, 3),
        kind="raised",
        symptom=lambda message: (
            "Failed to apply Emu3Processor" in message or "The expanded prompt holds" in message
        ),
    ),
    Known(
        "image_tokens.matches-processor",
        backend="vllm",
        entry="processor",
        also=["image_tokens.every-*"],
        models=["emu3"],
        case={"height": 3, "width": 400},
        region=lambda height: height == 3,
        kind="wrong",
        symptom=lambda actual, tokens, width: actual == tokens(width, 3),
    ),
]
