"""Faults in `whisper_frames`."""

import numpy as np

from mutation.faults._audio import by_length
from mutation.faults._kinds import Fault, given, giving, via
from portproof.reference.whisper_frames import whisper_frames as right

FAULTS: dict[str, Fault] = {
    **by_length(right),
    "no-cap": lambda num_samples: num_samples // 160,
    "counts-a-partial-hop": given(right, num_samples=lambda n: n + 159),
    "keeps-the-last-frame-when-cut": lambda num_samples: min(num_samples // 160, 3001),
    "padded-to-one-window": given(right, num_samples=lambda n: max(n, 400)),
    "last-window-of-a-long-clip": given(right, num_samples=lambda n: (n - 1) % 480_000 + 1),
    "hundred-frames-a-second": lambda num_samples: int(min(num_samples / 16_000, 30) * 100),
    "float16-frames": giving(right, via(np.float16)),
    "reciprocal-of-the-hop": lambda num_samples: min(num_samples, 480_000) * 26_215 >> 22,
}
