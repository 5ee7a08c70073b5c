"""A code of −2, which Moshi uses for a token not yet generated, is embedded as the real token 0,
with no error.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.embeddings import embeds_as_id_0
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "personaplex-negative-id",
    "PersonaPlex embeds any id under −1 as id 0",
    "vllm-omni",
    grade="invalid-input",
    model="Moshi and PersonaPlex",
    model_types=["personaplex"],
)


KNOWN = [
    Known(
        "embed_codes.refuses-bad-ids",
        case="id -2 in row 0, of 7 rows",
        region=lambda codes: codes.min() < -1,
        kind="wrong",
        symptom=embeds_as_id_0,
    ),
]
