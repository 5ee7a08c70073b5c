from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.follows-options",
        models=["idefics2"],
        case={"height": 480, "width": 640, "options": {"do_image_splitting": True}},
        region=lambda options: options["do_image_splitting"],
        kind="wrong",
        symptom=lambda actual, expected: actual == 5 * expected,
    ),
]
