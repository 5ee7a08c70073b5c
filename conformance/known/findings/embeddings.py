"""The regions of the findings in `embeddings.toml`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby as _groupby
from typing import Any

from numpy.typing import NDArray


def rows_of(kind: int, items: Sequence[NDArray[Any]], item_types: Sequence[int]) -> int:
    return sum(len(item) for item, other in zip(items, item_types, strict=True) if other == kind)


def image_lengths(is_image: NDArray[Any]) -> list[list[int]]:
    """For each prompt, the number of tokens in each of its images."""
    return [[len(list(run)) for image, run in _groupby(row) if image] for row in is_image.tolist()]
