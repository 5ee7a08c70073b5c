"""Code that calls the private `_find_longest_common_sequence` gets a phrase once that was said on
both sides of a silence. `pipeline()` has not called it since 4.33.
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
    "pipeline-merge-across-silence",
    "The speech pipeline's unused merge drops words that are said again after a silent chunk",
    "transformers",
    grade="unreachable",
    model="Speech pipeline",
    model_types=FAMILIES,
)


def agrees_past_the_piece_before(pieces: Pieces) -> bool:
    """Whether two of a piece's tokens agree in an overlap longer than the piece before it."""
    return any(
        sum(a == b for a, b in zip(merge_overlap(pieces[:n])[-k:], pieces[n], strict=False)) >= 2
        for n in range(2, len(pieces))
        for k in range(len(pieces[n - 1]) + 1, len(pieces[n]) + 1)
    )


KNOWN = [
    Known(
        "merge_overlap.unrelated-pieces-are-concatenated",
        entry="pipeline",
        case="said again after a silence",
        region=agrees_past_the_piece_before,
        kind="wrong",
        symptom=lambda actual, pieces: actual == merged_with_all_before(pieces),
    ),
    Known(
        "merge_overlap.unrelated-pieces-are-concatenated",
        entry="pipeline-call",
        case="said again after a silence",
        region=agrees_past_the_piece_before,
        kind="wrong",
        symptom=lambda actual, pieces: actual == merged_with_all_before(pieces),
        sometimes=True,
    ),
]
