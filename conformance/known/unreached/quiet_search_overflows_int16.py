"""A caller who passes 16-bit PCM to `split_audio` gets cuts in loud places, with no error. The
server itself passes floats.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.known import Known
from portproof.conformance.known.causes.long_audio import quietest_but_for_the_last
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "quiet-search-overflows-int16",
    "The search for a quiet cut overflows on int16 audio",
    "vllm",
    grade="invalid-input",
    model="Whisper",
    model_types=["whisper"],
)


def a_square_overflows(samples: NDArray[Any]) -> bool:
    return samples.dtype == np.int16 and bool((samples.astype(np.int64) ** 2 >= 2**15).any())


KNOWN = [
    Known(
        "quiet_spans.takes-int16",
        case="a square past int16",
        region=a_square_overflows,
        kind="wrong",
        symptom=quietest_but_for_the_last,
    ),
]
