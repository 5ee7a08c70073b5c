"""Frame and token counts of clips. Each formula takes one length or an array of them."""

from __future__ import annotations

from typing import Any

from portproof.adapters.helpers.vectorised._checks import refuse_any


def whisper_frames(xp: Any, num_samples: Any) -> Any:
    return xp.minimum(_lengths(xp, num_samples) // 160, 3000)


def whisper_frames_many(xp: Any, num_samples: Any) -> Any:
    return whisper_frames(xp, num_samples)


def whisper_frames_rows(xp: Any, num_samples: int) -> int:
    return 1500


def qwen2_audio_tokens(xp: Any, num_samples: Any) -> Any:
    return xp.minimum((_lengths(xp, num_samples) + 319) // 640, 750)


def qwen2_audio_tokens_many(xp: Any, num_samples: Any) -> Any:
    return qwen2_audio_tokens(xp, num_samples)


def qwen3_audio_tokens(xp: Any, num_samples: Any) -> Any:
    # Each whole block of 100 frames takes as much room as 104 would.
    frames = _lengths(xp, num_samples) // 160
    return (frames + frames // 100 * 4 + 7) // 8


def qwen3_audio_tokens_many(xp: Any, num_samples: Any) -> Any:
    return qwen3_audio_tokens(xp, num_samples)


def phi4_audio_tokens(xp: Any, num_samples: Any) -> Any:
    spare = _lengths(xp, num_samples) - 400
    refuse_any(xp, spare < 0, "a clip is shorter than one window")
    return spare // 1280 + 1


def phi4_audio_tokens_many(xp: Any, num_samples: Any) -> Any:
    return phi4_audio_tokens(xp, num_samples)


def _lengths(xp: Any, num_samples: Any) -> Any:
    return xp.asarray(num_samples, dtype=xp.int64)
