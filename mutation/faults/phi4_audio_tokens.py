"""Faults in `phi4_audio_tokens`."""

import numpy as np

from mutation.faults._audio import by_length
from mutation.faults._kinds import Fault, given, giving, via
from portproof.reference.phi4_audio_tokens import phi4_audio_tokens as right

FAULTS: dict[str, Fault] = {
    **by_length(right),
    "window-of-the-fft": given(right, num_samples=lambda n: max(n - 112, min(n, 400))),
    "pads-a-short-clip": given(right, num_samples=lambda n: max(n, 400)),
    "refuses-one-exact-window": given(right, num_samples=lambda n: n - (n == 400)),
    "counts-a-partial-window": given(right, num_samples=lambda n: n + 159 * (n >= 400)),
    "cut-at-2800-seconds": given(right, num_samples=lambda n: min(n, 44_800_000)),
    "float32-samples": given(right, num_samples=via(np.float32)),
    "padded-to-blocks-of-500": giving(right, lambda rows: rows + -rows % 500 * (rows > 500)),
    "uint16-tokens": giving(right, via(np.uint16)),
}
