"""With a SALM whose encoder subsamples by 4, is causal or has another hop, the prompt's
placeholders do not match the encoder's rows.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "salm-estimate-ignores-the-encoder",
    "NeMo's vLLM plugin counts SALM's tokens for one encoder, whatever the checkpoint's is",
    "nemo-toolkit",
    grade="stated-limit",
    model="SALM",
    model_types=["nemo_speechlm"],
)


KNOWN = [
    Known(
        "conformer_tokens.matches-reference",
        entry="estimator",
        also=["conformer_tokens.every-length", "conformer_tokens.exact-on-long-clips"],
        case="16000 samples, hop 160, factor 4",
        region=lambda hop_samples, subsampling_factor, causal: (
            (hop_samples, subsampling_factor, causal) != (160, 8, False)
        ),
        kind="wrong",
        symptom=lambda actual, num_samples: actual == max(1, -(-(num_samples // 160) // 8)),
    ),
]
