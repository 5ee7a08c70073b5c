"""Faults in `qwen2_audio_tokens`."""

import math

import numpy as np

from mutation.faults._audio import by_length
from mutation.faults._kinds import Fault, given, via
from portproof.reference.qwen2_audio_tokens import qwen2_audio_tokens as right


def _tokens(frames: int) -> int:
    return (min(frames, 3000) + 1) // 4


FAULTS: dict[str, Fault] = {
    **by_length(right),
    "no-cap": lambda num_samples: (-(-num_samples // 160) + 1) // 4,
    "drops-a-partial-hop": lambda num_samples: _tokens(num_samples // 160),
    "centred-frames": lambda num_samples: _tokens(num_samples // 160 + 1),
    "float16-frames": lambda num_samples: _tokens(
        via(np.float16)(min(-(-num_samples // 160), 3000))
    ),
    "hundred-frames-a-second": lambda num_samples: _tokens(math.ceil(num_samples / 16_000 * 100)),
    "rounds-half-to-even": lambda num_samples: round(min(num_samples, 480_000) / 640),
    "cut-at-300-seconds": lambda num_samples: (-(-min(num_samples, 4_800_000) // 160) + 1) // 4,
    "padded-to-100-ms": given(right, num_samples=lambda n: max(n, 1600)),
}
