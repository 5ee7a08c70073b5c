"""Encoders' rows that say which they are, for upstream code that slices them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

#: What an entry supplies that is given items as lists.
MAKES_ITEMS = {"leaves-inputs-unchanged": "makes upstream's own items from the lists"}


def numbered(item: int, runs: Sequence[Sequence[int]]) -> Any:
    """An item's rows, each of which holds the item's number and its own."""
    import torch

    rows = torch.arange(sum(end - begin for begin, end in runs))
    return torch.stack([torch.full_like(rows, item), rows], dim=1)


def as_slices(pieces: Iterable[Any]) -> list[list[int]]:
    """The `[item, first_row, end_row]` of each unbroken stretch of rows in these tensors."""
    slices: list[list[int]] = []
    for item, row in (pair for piece in pieces for pair in piece.tolist()):
        if slices and slices[-1][::2] == [item, row]:
            slices[-1][2] += 1
        else:
            slices.append([item, row, row + 1])
    return slices
