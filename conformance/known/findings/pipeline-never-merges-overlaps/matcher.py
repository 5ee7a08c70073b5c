from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.long_audio import Pieces
from portproof.reference.merge_overlap import merge_overlap


def end_to_end(pieces: Pieces) -> list[int]:
    return [token for piece in pieces for token in piece]


KNOWN = [
    Known(
        "merge_overlap.exact-overlap-appears-once",
        entry="pipeline-call",
        also=["merge_overlap.nothing-is-lost"],
        case="two tokens",
        region=lambda pieces: merge_overlap(pieces) != end_to_end(pieces),
        kind="wrong",
        symptom=lambda actual, pieces: actual == end_to_end(pieces),
    ),
]
