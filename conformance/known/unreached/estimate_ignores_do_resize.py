"""A server that sizes a prompt by `_get_num_multimodal_tokens` reserves for the resized picture.
The method is private, and transformers does not call it.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe", "qwen4",
    "qwen4_exp", "qwen4_moe", "qwen2_5_omni", "qwen3_omni_moe", "cohere_compass", "colqwen2",
    "cosmos3_edge", "dots3_note", "ernie4_5_vl_moe", "exaone4_5", "hunyuan_vl", "hy_v4_vl",
    "hyperclovax_vision_v2", "kimi_k25", "lfm3_vl", "llava_onevision1_5", "minimax_m3_vl",
    "muse_glimmer", "muse_spark", "ovis2_5", "paddleocr_vl", "video_llama_3",
]  # fmt: skip
FINDING = Finding(
    "estimate-ignores-do-resize",
    "The token estimate leaves out `do_resize=False`",
    "transformers",
    grade="unreachable",
    model="Qwen2-VL, and models built like it",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "image_tokens.follows-options",
        entry="estimator",
        case={"height": 112, "width": 168, "options": {"do_resize": False}},
        region=lambda options: not options["do_resize"],
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "video_tokens.follows-options",
        entry="estimator",
        case={"num_frames": 2, "height": 112, "width": 168, "options": {"do_resize": False}},
        region=lambda options: not options["do_resize"],
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, height, width: (
            actual == tokens(num_frames, height, width)
        ),
    ),
]
