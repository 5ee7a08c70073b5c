from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.known import Known

#: What samples that are 2^15 times too large add to Whisper's features, a quarter of log10 power.
_SHIFT = np.log10(2.0**30) / 4


def is_louder_by_2_to_the_15(actual: Any, expected: Any) -> bool:
    return bool(abs(np.max(actual) - np.max(expected) - _SHIFT) < 0.2)


KNOWN = [
    Known(
        "audio_values.mixes-channels",
        also=["audio_values.matches-reference", "audio_values.resamples"],
        region=lambda path: path.endswith(".wav"),
        kind="wrong",
        symptom=is_louder_by_2_to_the_15,
        sometimes=True,
    ),
]
