"""The regions and symptoms of the known failures in `vllm_models.toml`."""

from __future__ import annotations

import math


def has_a_partial_group(height: int, width: int) -> bool:
    return any(patches % 2 for patches in _patches(height, width, 1540))


def whole_groups(height: int, width: int, longest: int = 1540) -> int:
    """Mistral 3's count when a last odd row or column of patches is left out."""
    return math.prod(patches // 2 for patches in _patches(height, width, longest))


def _patches(height: int, width: int, longest: int) -> list[int]:
    shrink = max(1, height / longest, width / longest)
    return [math.ceil(math.floor(side / shrink) / 14) for side in (height, width)]


def unpadded_tokens(num_samples: int) -> int:
    """Qwen3-ASR's count for a clip of under 100 hops that is not padded to half a second."""
    return math.ceil(num_samples / 1280)


def mel_tokens(num_samples: int) -> int:
    """Gemma 4's count, by mel frames and two convolutions, which its unified model lacks."""
    return min(750, math.ceil(((num_samples - 161) // 160 + 1) / 4))


def at_least_one_cell(height: int, width: int) -> int:
    """The cells of 28 pixels in a frame, when a thin side becomes one and the other stays."""
    return math.prod(max(1, round(side / 28)) for side in (height, width))
