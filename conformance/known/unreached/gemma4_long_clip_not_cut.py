"""vLLM turns the processor's truncation off, so the encoder gets the whole clip. Only the rows of
the first 30 s are used, as in transformers.
"""

from __future__ import annotations

import numpy as np

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "gemma4-long-clip-not-cut",
    "A clip of over 30 s is encoded whole, though only its start is used",
    "vllm",
    grade="negligible",
    effect="A clip of 40 s is answered as its first 30 s are, to 1e-5 in a logprob.",
    model="Gemma 4",
    model_types=["gemma4"],
)


KNOWN = [
    Known(
        "audio_values.matches-reference",
        models=["gemma4"],
        case={"path": "media/mono-16000hz-488000-0.wav"},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, expected: np.shape(actual)[-2] > np.shape(expected)[-2] == 2999,
    ),
]
