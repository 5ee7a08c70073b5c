"""Memory is profiled for a smaller item than a request can hold, and an item that is larger than
the encoder's cache too is rejected.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "paddleocr_vl", "glm4v", "glm4v_moe", "minimax_m3_vl", "minicpmv4_6", "aria", "granite_docling",
    "step3p7", "cosmos3_edge", "aya_vision",
]  # fmt: skip
FINDING = Finding(
    "image-maximum-is-a-square",
    "The declared maximum is a square's, and another shape takes more",
    "vllm",
    grade="untried",
    effect=(
        "An image is rejected only if it is larger than the encoder cache too, which depends on "
        "the released models' settings. None were at hand."
    ),
    model="PaddleOCR-VL, GLM-4V, MiniCPM-V and others",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        models=["paddleocr_vl"],
        case={"height": 1410, "width": 1920},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual: actual in (1482, 2970),
    ),
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        case={"height": 3024, "width": 4032},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, options=None: actual == tokens(8192, 8192, **options or {}),
        sometimes=True,
    ),
    Known(
        "image_tokens.within-maximum-with-options",
        entry="processor",
        models=["minimax_m3_vl"],
        case={"height": 3024, "width": 4032, "options": {"max_pixels": 225792}},
        region=lambda options: "max_pixels" in options,
        kind="wrong",
        symptom=lambda actual: actual == 256,
    ),
    Known(
        "image_tokens.within-maximum-with-options",
        entry="processor",
        models=["minicpmv4_6"],
        case={"height": 3024, "width": 4032, "options": {"max_slice_nums": 4}},
        region=lambda options: "max_slice_nums" in options,
        kind="wrong",
        symptom=lambda actual: actual == 312,
    ),
    # It is measured on one shape of frame, which rounding leaves short of the budget.
    Known(
        "video_tokens.within-maximum",
        entry="processor",
        also=["video_tokens.within-maximum-with-options"],
        models=["cosmos3_edge"],
        case={"num_frames": 16, "height": 1536, "width": 1023},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual: actual in (24300, 12060),
        sometimes=True,
    ),
    # The encoder cache follows a small step, and then holds a square but not an image of two tiles.
    Known(
        "generate.same-in-chunks",
        models=["aya_vision"],
        region=lambda chunk_tokens: chunk_tokens < 507,
        kind="raised",
        symptom=lambda message: "exceeds the pre-allocated encoder cache size 169" in message,
    ),
    # These count the tokens between a square's tiles too.
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        models=["step3p7"],
        case={"height": 32, "width": 7027},
        region=lambda height, width: height != width,
        kind="wrong",
        symptom=lambda actual: actual == 3164,
        sometimes=True,
    ),
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        models=["granite_docling"],
        case={"height": 2048, "width": 4096},
        region=lambda height, width: height != width,
        kind="wrong",
        symptom=lambda actual: actual in (2023, 7015),
        sometimes=True,
    ),
]
