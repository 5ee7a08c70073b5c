"""A word that is alone in an overlap, or an overlap that two chunks heard differently, is
repeated."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.times import are_twins, equal_ids, only_drops_tokens
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "timed-merge-needs-two-ids",
    "With word timestamps, an overlap comes twice when under two of its tokens agree",
    "transformers",
    grade="stated-limit",
    model="Whisper",
    model_types=["whisper"],
)


def under_two_twins_agree(pieces: Sequence[Any], times: Sequence[Any]) -> bool:
    return any(sum(are_twins(*pair) for pair in pairs) < 2 for pairs in equal_ids(pieces, times))


KNOWN = [
    Known(
        "merge_by_time.times-alone-make-twins",
        also=["merge_by_time.missed-token-shifts-nothing"],
        case="one token",
        region=under_two_twins_agree,
        kind="wrong",
        symptom=lambda actual, pieces, times: (
            len(actual[0]) == sum(len(piece) for piece in pieces)
            and only_drops_tokens(pieces, times, actual)
        ),
    ),
]
