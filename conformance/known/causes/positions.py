"""M-RoPE positions that give a video one time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.mrope_positions import IMAGE, PADDING, TEXT, VIDEO


def placed_at_one_time(
    scaled: Sequence[int],
    actual: Any,
    token_types: NDArray[Any],
    image_grids: Sequence[Sequence[int]],
    video_grids: Sequence[Sequence[int]],
    merge_size: int,
    seconds_per_group: Sequence[float],
    tokens_per_second: int,
    **_: Any,
) -> bool:
    """Whether each item has one time, with its groups' rows run together. The time is the item's
    start, multiplied by the next video's step if its token type is among `scaled`."""
    grids = {IMAGE: iter([1, *grid] for grid in image_grids), VIDEO: iter(video_grids)}
    steps = iter([int(seconds) * tokens_per_second for seconds in seconds_per_group])
    for sample, types in enumerate(token_types):
        real, start, blocks = types != PADDING, 0, []
        for kind, run in groupby(types[real].tolist()):
            index = np.arange(len(list(run)))
            if kind == TEXT:
                blocks.append(np.tile(start + index, (3, 1)))
                start += len(index)
                continue
            groups, *sides = next(grids[kind])
            rows, columns = (side // merge_size for side in sides)
            time = start * (next(steps, tokens_per_second) if kind in scaled else 1)
            place = start + index // (columns * groups), start + index % columns
            blocks.append(np.stack([np.full_like(index, time), *place]))
            start += max(rows, columns)
        positions = np.hstack(blocks)
        if not np.array_equal(positions, actual[0][:, sample, real]):
            return False
        if positions.max() + 1 - actual[1][sample] not in (real.sum(), len(types)):
            return False
    return True
