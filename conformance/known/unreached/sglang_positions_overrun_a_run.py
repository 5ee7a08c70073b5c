"""The text after the image is placed as if it were part of it, with no error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.known import Known
from portproof.reference.mrope_positions import mrope_positions
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-positions-overrun-a-run",
    "SGLang gives text the positions of a grid that outgrows its run",
    "sglang",
    grade="invalid-input",
    model="Qwen-VL",
    model_types=["qwen2_vl", "qwen2_5_vl", "qwen3_vl"],
)


def overruns(
    actual: Any, token_types: NDArray[Any], image_grids: Sequence[Sequence[int]], merge_size: int
) -> bool:
    """Whether these are one prompt's positions, were each image's run as long as its grid."""
    types = token_types.copy()
    starts = np.flatnonzero(np.diff(types[0], prepend=0) > 0)
    for start, (rows, columns) in zip(starts, image_grids, strict=True):
        types[0, start : start + rows * columns // merge_size**2] = 1
    expected = mrope_positions(types, image_grids, [], merge_size, "counted", [], 1)
    return all(np.array_equal(*pair) for pair in zip(actual, expected, strict=True))


KNOWN = [
    Known(
        "mrope_positions.refuses-runs-that-lack-tokens",
        case="a grid that overruns its run",
        region=lambda image_grids, merge_size, token_types: (
            sum((h * w for h, w in image_grids)) > merge_size**2 * (token_types == 1).sum()
        ),
        kind="wrong",
        symptom=overruns,
    ),
]
