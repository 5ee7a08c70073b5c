"""Phi-4-multimodal's audio token count."""

from __future__ import annotations

from portproof.reference.whisper_frames import HOP

WINDOW = 400


def phi4_audio_tokens(num_samples: int) -> int:
    """The rows that Phi-4-multimodal's audio encoder yields for a 16 kHz clip of any length.

    A frame is a whole window of 400 samples, and one starts every 160, with no padding:
    `F = (num_samples - 400) // 160 + 1`. The answer is `ceil(F / 8)`.

    A clip of under 400 samples has no frame, and should be refused.
    """
    if num_samples < WINDOW:
        raise ValueError(f"{num_samples} samples do not fill one window of {WINDOW}")
    frames = (num_samples - WINDOW) // HOP + 1
    return -(-frames // 8)
