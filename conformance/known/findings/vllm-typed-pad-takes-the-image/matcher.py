from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.prompts import takes_the_first_pads

KNOWN = [
    Known(
        "expand_placeholders.typed-pads-bind-no-item",
        case="a pad before the marker",
        region=lambda pad_ids, token_ids: (
            sum(token in pad_ids for token in token_ids) > len(pad_ids)
        ),
        kind="wrong",
        symptom=takes_the_first_pads,
    ),
    Known(
        "expand_placeholders.refuses-a-typed-pad-for-a-marker",
        case="a pad alone",
        region=lambda wrapper: wrapper is not None,
        kind="wrong",
        symptom=takes_the_first_pads,
    ),
]
