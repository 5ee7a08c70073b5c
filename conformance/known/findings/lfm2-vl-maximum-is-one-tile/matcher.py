from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.within-maximum",
        entry="processor",
        also=["image_tokens.within-maximum-with-options"],
        models=["lfm2_vl"],
        case={"height": 1000, "width": 2500},
        region=lambda height, width: round(height / 32) * round(width / 32) > 512,
        kind="wrong",
        symptom=lambda actual: actual == 256,
    ),
    Known(
        "image_tokens.within-maximum-with-options",
        entry="processor",
        models=["lfm2_vl"],
        case={"height": 3024, "width": 4032, "options": {"max_image_tokens": 128}},
        region=lambda options: options["max_image_tokens"] == 128,
        kind="wrong",
        symptom=lambda actual: actual == 121,
    ),
]
