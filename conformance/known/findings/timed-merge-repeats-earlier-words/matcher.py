from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import are_twins, equal_ids, only_drops_tokens


def a_second_twin_is_earlier(pieces: Sequence[Any], times: Sequence[Any]) -> bool:
    return any(b < a and are_twins(a, b) for pairs in equal_ids(pieces, times) for a, b in pairs)


KNOWN = [
    Known(
        "merge_by_time.earlier-twin-appears-once",
        case="2 tokens, 320 samples apart",
        region=a_second_twin_is_earlier,
        kind="wrong",
        symptom=lambda actual, expected, pieces, times: (
            len(actual[0]) > len(expected[0]) and only_drops_tokens(pieces, times, actual)
        ),
    ),
]
