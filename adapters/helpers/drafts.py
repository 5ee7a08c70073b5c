"""Turning the draft ops' tensors into what upstream's samplers take."""

from __future__ import annotations

from typing import Any

#: Token ids become one-hot logits, whose rows may be no longer than the largest real vocabulary.
LARGEST_VOCABULARY = 2**18 + 2**12


def one_hot_logits(ids: Any) -> Any:
    """Logits whose greatest entry, along a new last axis, is at each id."""
    import torch

    logits = torch.zeros((*ids.shape, int(ids.max()) + 1), device=ids.device)
    return logits.scatter_(-1, ids.long()[..., None], 1.0)


def within(lengths: Any, width: int) -> Any:
    """For each request, which of `width` places lie under its length."""
    import torch

    return torch.arange(width, device=lengths.device) < lengths[:, None]


def greedy_limits(targets: Any, counted: Any, end_ids: Any) -> str | None:
    """Why a sampler that takes logits, and knows no end id, cannot answer for these targets."""
    if (counted & (targets == end_ids[:, None])).any():
        return "it takes no end id: upstream cuts at one in a later step"
    if targets[counted].max() >= LARGEST_VOCABULARY:
        return "it takes logits, and an id lies past any real vocabulary"
    return None
