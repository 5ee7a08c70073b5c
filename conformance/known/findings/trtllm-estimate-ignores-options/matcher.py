from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.follows-options",
        entry="estimator",
        models=["qwen2_vl", "qwen2_5_vl"],
        case={"height": 84, "width": 84, "options": {"min_pixels": 3136, "max_pixels": 3136}},
        region=lambda options: bool(options),
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
]
