"""When an encoder yields one row and the estimate was another number, the prompt is corrupted with
no error. It takes a second defect, in that estimate, to get there.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.embeddings import fills_anyway
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "merge-broadcasts-one-row",
    "One encoder row is copied to any number of placeholders",
    "vllm",
    grade="invalid-input",
    model="Any multimodal model",
)


KNOWN = [
    Known(
        "merge_multimodal.refuses-a-count-mismatch",
        entry="default",
        case="one row for three placeholders",
        region=lambda items: sum(len(item) for item in items) == 1,
        kind="wrong",
        symptom=fills_anyway,
    ),
]
