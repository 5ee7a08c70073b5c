"""Qwen3-Omni's audio token count."""

from __future__ import annotations

from portproof.reference.whisper_frames import HOP

BLOCK_FRAMES = 100


def qwen3_audio_tokens(num_samples: int) -> int:
    """The rows that Qwen3-Omni's audio encoder yields for a 16 kHz clip of any length.

    The encoder cuts the F mel frames into blocks of 100 and shortens each block eightfold, rounding
    up. So the answer is `13 * (F // 100) + ceil((F % 100) / 8)`. `num_samples` is at least 201.

    A backend may choose what becomes of a last, partial hop, provided that it always chooses alike:

    | choice | F | made by |
    |---|---|---|
    | drop it, as the reference does | `num_samples // 160` | transformers, for a clip on its own |
    | pad it | `ceil(num_samples / 160)` | vLLM; transformers, beside a longer clip |

    Each of those stacks gives its encoder the same frames that it counted, so neither is wrong.
    """
    blocks, rest = divmod(num_samples // HOP, BLOCK_FRAMES)
    return blocks * _shorten(BLOCK_FRAMES) + _shorten(rest)


def _shorten(frames: int) -> int:
    return -(-frames // 8)
