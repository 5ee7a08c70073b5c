from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.known import Known

#: CLIP's mean over its standard deviation, which is much the same for each colour.
_SHIFT = 1.67


def is_255_times_too_large(actual: Any, expected: Any) -> bool:
    return bool(abs((np.mean(actual) + _SHIFT) / (np.mean(expected) + _SHIFT) / 255 - 1) < 0.1)


KNOWN = [
    Known(
        "image_values.matches-reference",
        entry="pil-beside-a-video",
        also=["image_values.normalises-exactly"],
        case={"path": "media/photo-90x200-0.png"},
        region=lambda: True,
        kind="wrong",
        symptom=is_255_times_too_large,
    ),
]
