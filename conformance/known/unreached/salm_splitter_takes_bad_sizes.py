"""Code that calls the private splitter itself loses the clip, with no error. Its caller in NeMo
checks the chunk first.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "salm-splitter-takes-bad-sizes",
    "NeMo's splitter answers a negative length or chunk with no chunks",
    "nemo-toolkit",
    grade="unreachable",
    model="SALM",
    model_types=["nemo_speechlm"],
)


KNOWN = [
    Known(
        "chunk_spans.refuses-bad-sizes",
        case="a chunk of -1",
        region=lambda num_samples, chunk_samples: (
            num_samples < 0 or chunk_samples < 0 or num_samples == chunk_samples == 0
        ),
        kind="wrong",
        symptom=lambda actual, num_samples: actual == ([(0, 0)] if num_samples == 0 else []),
    ),
]
