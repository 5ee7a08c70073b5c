from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.tokens import float64_spoils_padding, float64_tokens
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-llava-unpadding-rounds-down",
    "SGLang cuts two rows or columns too many off some of LLaVA's images",
    "sglang",
    grade="untried",
    effect="A strip of the image is lost, and the count differs from transformers' and vLLM's. "
    "SGLang's own model cuts alike, so nothing should fail. That has not been seen in its "
    "engine, which reads these models only in their publisher's own layout, of which "
    "there is no tiny checkpoint.",
    model="LLaVA-NeXT and LLaVA-OneVision",
    model_types=["llava_next", "llava_onevision"],
)


KNOWN = [
    Known(
        "llava_next_image_tokens.matches-reference",
        also=["llava_next_image_tokens.every-size"],
        case={"height": 88, "width": 99},
        region=lambda height, width: float64_spoils_padding("next", height, width),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float64_tokens("next", height, width),
    ),
    Known(
        "llava_onevision_image_tokens.matches-reference",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 47, "width": 423},
        region=lambda height, width: float64_spoils_padding("onevision", height, width),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float64_tokens("onevision", height, width),
    ),
]
