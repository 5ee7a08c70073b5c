from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["lfm2_vl"],
        case={"height": 1300, "width": 2900, "options": {"do_image_splitting": False}},
        region=lambda options, height, width: (
            not options["do_image_splitting"] and round(height / 32) * round(width / 32) > 512
        ),
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        models=["lfm2_vl"],
        case={"height": 1300, "width": 2900, "options": {"use_thumbnail": False}},
        region=lambda options, height, width: (
            not options["use_thumbnail"] and round(height / 32) * round(width / 32) > 512
        ),
        kind="wrong",
        symptom=lambda actual, expected: actual == expected + 256,
    ),
]
