"""When a prompt has too few placeholders, the model never sees the end of the image, later images
are shifted, and there is no error.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.embeddings import fills_anyway, rows_of
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "qwen-omni-drops-image-rows",
    "Qwen2.5-Omni drops the image and video rows that have no placeholder",
    "transformers",
    grade="invalid-input",
    model="Qwen2.5-Omni",
    model_types=["qwen2_5_omni", "qwen2_5_omni_thinker"],
)


KNOWN = [
    Known(
        "merge_multimodal.refuses-a-count-mismatch",
        entry="qwen-omni",
        case="a row too many",
        region=lambda items, item_types, token_types: any(
            rows_of(kind, items, item_types) > (token_types == kind).sum() for kind in (1, 2)
        ),
        kind="wrong",
        symptom=fills_anyway,
    ),
]
