"""A wrong token count is hidden: the request is answered with every row out of place, and the log
has a warning.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.known import Known
from portproof.reference.merge_multimodal import merge_multimodal
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-drops-spare-rows",
    "SGLang drops an item's first rows when there are too many",
    "sglang",
    grade="invalid-input",
    model="Any multimodal model",
)


def keeps_the_last_rows(
    actual: Any,
    text_embeds: NDArray[Any],
    token_types: NDArray[Any],
    items: Sequence[NDArray[Any]],
    kind: int,
) -> bool:
    """Whether the placeholders, all of this type, hold the last of the items' rows."""
    rows = np.concatenate(items)[-int((token_types == kind).sum()) :]
    return np.array_equal(actual, merge_multimodal(text_embeds, token_types, [rows], [kind]))


KNOWN = [
    Known(
        "merge_multimodal.refuses-a-count-mismatch",
        case="a row too many",
        region=lambda item_types, token_types, items: (
            min(item_types) == max(item_types)
            and 0 < (token_types > 0).sum() < sum(len(x) for x in items)
        ),
        kind="wrong",
        symptom=lambda actual, text_embeds, token_types, items, item_types: keeps_the_last_rows(
            actual, text_embeds, token_types, items, item_types[0]
        ),
    ),
]
