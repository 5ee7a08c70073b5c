"""Faults that the audio token counts share."""

import numpy as np

from mutation.faults._kinds import Fault, cached, given, via


def by_length(right: Fault) -> dict[str, Fault]:
    """Ways to mislay a clip's length before any frame is counted."""
    return {
        "int32-samples": given(right, num_samples=via(np.int32)),
        "through-seconds": given(right, num_samples=lambda n: int(n / 16_000 * 16_000)),
        "through-float32-seconds": given(
            right, num_samples=lambda n: int(float(np.float32(n / 16_000)) * 16_000)
        ),
        "rounded-to-milliseconds": given(right, num_samples=lambda n: round(n / 16) * 16),
        "int16-frames": given(right, num_samples=lambda n: via(np.int16)(n // 160) * 160 + n % 160),
        "cached-by-hundreds": cached(right, lambda c: c.num_samples // 100),
    }
