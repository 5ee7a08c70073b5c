from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.tokens import float64_spoils_padding, float64_tokens

KNOWN = [
    Known(
        "llava_next_image_tokens.matches-reference",
        entry="encoder",
        also=["llava_next_image_tokens.every-size"],
        case={"height": 88, "width": 99},
        region=lambda height, width: float64_spoils_padding("next", height, width),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float64_tokens("next", height, width),
    ),
    Known(
        "llava_onevision_image_tokens.matches-reference",
        entry="encoder",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 47, "width": 423},
        region=lambda height, width: float64_spoils_padding("onevision", height, width),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float64_tokens("onevision", height, width),
    ),
]
