"""A request that lost one of its images is answered, and the images after the lost one each move up
a place.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.prompts import takes_the_first_pads
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "vllm-keeps-a-spare-marker",
    "A marker that has no item is left in the prompt",
    "vllm",
    grade="invalid-input",
    model="Qwen2.5-VL",
    model_types=["qwen2_vl", "qwen2_5_vl"],
    upstream="vllm#57781",
)


KNOWN = [
    Known(
        "expand_placeholders.refuses-a-spare-marker",
        case="a marker too many",
        region=lambda pad_ids, token_ids: (
            sum(token in pad_ids for token in token_ids) > len(pad_ids)
        ),
        kind="wrong",
        symptom=takes_the_first_pads,
    ),
]
