from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import only_drops_tokens


def a_piece_ends_before_the_last(times: Sequence[Any]) -> bool:
    return any(left and right and right[-1][1] < left[-1][1] for left, right in pairwise(times))


KNOWN = [
    Known(
        "merge_by_time.missed-token-shifts-nothing",
        case="the second stops early",
        region=a_piece_ends_before_the_last,
        kind="wrong",
        symptom=lambda actual, expected, pieces, times: (
            len(actual[0]) < len(expected[0]) and only_drops_tokens(pieces, times, actual)
        ),
    ),
]
