from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import equal_ids, only_drops_tokens


def two_ids_come_again_later(pieces: Sequence[Any], times: Sequence[Any]) -> bool:
    return any(sum(a[1] <= b[0] for a, b in pairs) >= 2 for pairs in equal_ids(pieces, times))


KNOWN = [
    Known(
        "merge_by_time.repeated-speech-is-kept",
        case="said again at once",
        region=two_ids_come_again_later,
        kind="wrong",
        symptom=lambda actual, expected, pieces, times: (
            len(actual[0]) < len(expected[0]) and only_drops_tokens(pieces, times, actual)
        ),
    ),
]
