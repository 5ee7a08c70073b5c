"""A Conformer's rows, in closed form."""

from __future__ import annotations

from typing import Any


def conformer_tokens(
    xp: Any, num_samples: int, hop_samples: int, subsampling_factor: int, causal: bool
) -> Any:
    samples = xp.asarray(num_samples, dtype=xp.int64)
    return conformer_tokens_many(xp, samples, hop_samples, subsampling_factor, causal)


def conformer_tokens_many(
    xp: Any, num_samples: Any, hop_samples: int, subsampling_factor: int, causal: bool
) -> Any:
    """Each halving leaves 1 as it is, or 2 if it is causal, and halves what lies above that."""
    fixed = 2 if causal else 1
    return (num_samples // hop_samples - fixed) // subsampling_factor + fixed
