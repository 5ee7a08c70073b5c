from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        models=["internvl"],
        case={"height": 480, "width": 640},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: (
            actual == tokens(height, width, crop_to_patches=False)
        ),
    ),
    Known(
        "image_tokens.matches-processor",
        entry="estimator",
        also=["image_tokens.every-*", "image_tokens.follows-options"],
        models=["internvl"],
        case={"height": 480, "width": 640},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, tokens, height, width: (
            actual == tokens(height, width, crop_to_patches=False)
        ),
    ),
]
