"""When a prompt has too few audio placeholders, the model never hears the end of the clip, and
there is no error.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.embeddings import fills_anyway, rows_of
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "qwen-omni-drops-audio-rows",
    "Qwen2.5-Omni drops the audio rows that have no placeholder",
    "transformers",
    grade="invalid-input",
    model="Qwen2.5-Omni",
    model_types=["qwen2_5_omni", "qwen2_5_omni_thinker"],
)


KNOWN = [
    Known(
        "merge_multimodal.refuses-a-count-mismatch",
        entry="qwen-omni",
        case="a row too many for audio",
        region=lambda items, item_types, token_types: (
            rows_of(3, items, item_types) > (token_types == 3).sum()
        ),
        kind="wrong",
        symptom=fills_anyway,
    ),
]
