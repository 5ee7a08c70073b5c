"""Code that calls `chunk_iter` itself loses the whole clip, with no error. The pipeline checks its
strides first.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "whisper", "wav2vec2", "wav2vec2-conformer", "hubert", "wavlm", "data2vec-audio", "sew",
    "sew-d", "unispeech", "unispeech-sat", "speech_to_text", "speech-encoder-decoder",
]  # fmt: skip
FINDING = Finding(
    "chunk-iter-overlap-past-chunk",
    "`chunk_iter` yields nothing when the strides exceed the chunk",
    "transformers",
    grade="unreachable",
    model="Speech pipeline",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "overlap_spans.refuses-full-overlap",
        case="a clip of one span, an overlap past the chunk",
        region=lambda overlap_samples, chunk_samples: overlap_samples > chunk_samples,
        kind="wrong",
        symptom=lambda actual: actual == [],
    ),
]
