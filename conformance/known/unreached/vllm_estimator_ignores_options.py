"""No request is affected, since its placeholders are counted from the processor's output.
PaddleOCR-VL is the exception, and has a finding of its own.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe", "qwen4", "qwen4_exp", "qwen4_moe",
    "qwen3_omni_moe", "exaone4_5", "paddleocr_vl", "cohere_compass",
    "cosmos3_edge", "idefics3",
]  # fmt: skip
FINDING = Finding(
    "vllm-estimator-ignores-options",
    "The token estimate leaves out `do_resize=False`",
    "vllm",
    grade="unreachable",
    model="Qwen3-VL, and models built like it",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "image_tokens.follows-options",
        entry="estimator",
        case={"height": 128, "width": 192, "options": {"do_resize": False}},
        region=lambda options: not options["do_resize"],
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "video_tokens.follows-options",
        entry="estimator",
        case={"num_frames": 2, "height": 128, "width": 192, "options": {"do_resize": False}},
        region=lambda options: not options["do_resize"],
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, height, width: (
            actual == tokens(num_frames, height, width)
        ),
        sometimes=True,
    ),
    Known(
        "video_tokens.follows-options",
        entry="estimator",
        models=["qwen3_omni_moe"],
        case={"num_frames": 2, "height": 112, "width": 168, "options": {"do_resize": False}},
        region=lambda options: not options["do_resize"],
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, height, width: (
            actual == tokens(num_frames, height, width, min_pixels=100352, max_pixels=602112)
        ),
    ),
    Known(
        "image_tokens.follows-options",
        entry="estimator",
        models=["idefics3"],
        case={"height": 480, "width": 640, "options": {"do_image_splitting": False}},
        region=lambda options: not options["do_image_splitting"],
        kind="wrong",
        symptom=lambda actual: actual == 0,
    ),
]
