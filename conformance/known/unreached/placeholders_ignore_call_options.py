"""The count is that of the model's own settings, or the request meets an exception. Each model has
its own copy of this; Aria's `max_image_size` is followed from 0.34.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "aria", "llama4", "minicpmv4_6", "minicpmv4_7", "minicpm_ocr", "paddleocr_vl", "qwen3_omni_moe",
    "minimax_m3_vl", "hunyuan_vl", "step3p7",
]  # fmt: skip
FINDING = Finding(
    "placeholders-ignore-call-options",
    "Placeholders are counted without a request's options",
    "vllm",
    grade="untried",
    effect=(
        "The counts were compared with class defaults only. In LFM2-VL the same fault fails the "
        "request."
    ),
    model="Aria, Llama 4, MiniCPM-V and others",
    model_types=FAMILIES,
)


def trips_on_do_resize(message: str) -> bool:
    return "got multiple values for keyword" in message or "KeyError: 'do_resize'" in message


KNOWN = [
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["aria"],
        case={"height": 480, "width": 640, "options": {"max_image_size": 490}},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
        sometimes=True,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["llama4"],
        case={"height": 1288, "width": 2884, "options": {"max_patches": 8}},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["minicpm*"],
        case={"height": 1288, "width": 2884, "options": {"slice_mode": False}},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "video_tokens.follows-options",
        entry="processor",
        models=["minicpm*"],
        case={"num_frames": 4, "height": 360, "width": 640, "options": {"slice_mode": False}},
        region=lambda options: "slice_mode" in options,
        kind="wrong",
        symptom=lambda actual, tokens, num_frames, height, width: (
            actual == tokens(num_frames, height, width)
        ),
        sometimes=True,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["paddleocr_vl"],
        case={"height": 1288, "width": 2884, "options": {"do_resize": False}},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["qwen3_omni_moe"],
        case={"height": 1288, "width": 2884, "options": {"max_pixels": 501760}},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "image_tokens.follows-options",
        models=["minimax_m3_vl"],
        case={
            "height": 1288,
            "width": 2884,
            "options": {"size": {"longest_edge": 225792, "shortest_edge": 3136}},
        },
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
        sometimes=True,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["aria"],
        case={"height": 1300, "width": 2900, "options": {"split_image": True}},
        region=lambda options: "split_image" in options,
        kind="raised",
        symptom=lambda message: "but only found" in message or "row(s) of image data" in message,
        sometimes=True,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["step3p7"],
        case={"height": 115, "width": 173, "options": {"max_image_size": 1512}},
        region=lambda options: "max_image_size" in options,
        kind="raised",
        symptom=lambda message: "unexpected keyword argument 'max_image_size'" in message,
        sometimes=True,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["hunyuan_vl"],
        case={"height": 128, "width": 192, "options": {"do_resize": False}},
        region=lambda: True,
        kind="raised",
        symptom=lambda message: "The expanded prompt holds" in message,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["minimax_m3_vl"],
        case={"height": 112, "width": 168, "options": {"do_resize": False}},
        region=lambda options: "do_resize" in options,
        kind="raised",
        symptom=trips_on_do_resize,
    ),
    Known(
        "video_tokens.follows-options",
        entry="processor",
        models=["minimax_m3_vl"],
        case={"num_frames": 2, "height": 115, "width": 173, "options": {"do_resize": True}},
        region=lambda options: "do_resize" in options,
        kind="raised",
        symptom=trips_on_do_resize,
    ),
]
