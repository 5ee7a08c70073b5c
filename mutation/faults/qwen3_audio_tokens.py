"""Faults in `qwen3_audio_tokens`."""

import numpy as np

from mutation.faults._audio import by_length
from mutation.faults._kinds import Fault, given, giving, via
from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens as right


def _truncating_division(num_samples: int) -> int:
    blocks, rest = divmod(num_samples // 160, 100)
    for _ in range(3):
        rest = int((rest - 1) / 2) + 1
    return 13 * blocks + rest


FAULTS: dict[str, Fault] = {
    **by_length(right),
    "truncating-division": _truncating_division,
    "no-blocks": lambda num_samples: -(-(num_samples // 160) // 8),
    "centred-frames": given(right, num_samples=lambda n: n + 160),
    "nearest-hop": given(right, num_samples=lambda n: n + 80),
    "pads-only-long-clips": given(right, num_samples=lambda n: n + 159 * (n > 480_000)),
    "cut-at-300-seconds": given(right, num_samples=lambda n: min(n, 4_800_000)),
    "float32-samples": given(right, num_samples=via(np.float32)),
    "uint16-tokens": giving(right, via(np.uint16)),
}
