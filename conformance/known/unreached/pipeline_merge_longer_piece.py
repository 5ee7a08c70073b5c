"""Code that calls the private `_find_longest_common_sequence` gets a ValueError, as when a clip
starts with silence. After a single token there is no error, but repeats of that token are dropped.
`pipeline()` has not called it since 4.33.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.long_audio import Pieces, merged_with_all_before
from portproof.reference.merge_overlap import merge_overlap
from portproof.reports.format.finding import Finding

FAMILIES = [
    "canary", "cohere_asr", "cohere_asr_v2", "fun_asr_nano", "granite_speech",
    "granite_speech_plus", "kyutai_speech_to_text", "moonshine", "moonshine_streaming", "omniasr",
    "qwen3_asr", "seamless_m4t", "seamless_m4t_v2", "speech-encoder-decoder", "speech_to_text",
    "speecht5", "vibevoice_asr", "voxtral",
]  # fmt: skip
FINDING = Finding(
    "pipeline-merge-longer-piece",
    "The speech pipeline's unused merge raises when a chunk says more than all before it",
    "transformers",
    grade="unreachable",
    model="Speech pipeline",
    model_types=FAMILIES,
)


def a_piece_outgrows_the_rest(pieces: Pieces) -> bool:
    """Whether a piece has two tokens or more, and more than all before it once merged."""
    return any(
        len(pieces[n]) > max(1, len(merge_overlap(pieces[:n]))) for n in range(1, len(pieces))
    )


KNOWN = [
    Known(
        "merge_overlap.exact-overlap-appears-once",
        entry="pipeline",
        also=[
            "merge_overlap.unrelated-pieces-are-concatenated",
            "merge_overlap.nothing-is-lost",
            "merge_overlap.nothing-is-invented",
        ],
        case="the first piece is all overlap",
        region=a_piece_outgrows_the_rest,
        kind=["raised", "wrong"],
        symptom=lambda message, actual, pieces: (
            "could not be broadcast" in message or actual == merged_with_all_before(pieces)
        ),
    ),
    Known(
        "merge_overlap.exact-overlap-appears-once",
        entry="pipeline-call",
        also=[
            "merge_overlap.unrelated-pieces-are-concatenated",
            "merge_overlap.nothing-is-lost",
            "merge_overlap.nothing-is-invented",
        ],
        case="the first piece is all overlap",
        region=a_piece_outgrows_the_rest,
        kind=["raised", "wrong"],
        symptom=lambda message, actual, pieces: (
            "could not be broadcast" in message or actual == merged_with_all_before(pieces)
        ),
        sometimes=True,
    ),
]
