"""Qwen2-Audio's token count."""

from __future__ import annotations

from portproof.reference.whisper_frames import HOP, MAX_SAMPLES


def qwen2_audio_tokens(num_samples: int) -> int:
    """The rows that Qwen2-Audio's encoder yields for a 16 kHz clip.

    The clip is cut or padded to 30 s, and every frame that starts inside it counts:
    `F = ceil(min(num_samples, 480000) / 160)`. A convolution halves F, rounding up, and a pooling
    layer halves that, rounding down. So the answer is `(F + 1) // 4`, and at most 750.

    `num_samples` is at least 321, the shortest clip that has a token.
    """
    frames = -(-min(num_samples, MAX_SAMPLES) // HOP)
    convolved = (frames + 1) // 2
    return convolved // 2
