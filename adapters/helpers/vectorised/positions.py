"""The rotary positions of prompts that hold images and video."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from portproof.adapters.helpers.vectorised._checks import refuse_any


def mrope_positions(
    xp: Any,
    token_types: Any,
    image_grids: Sequence[Sequence[int]],
    video_grids: Sequence[Sequence[int]],
    merge_size: int,
    video_time: str,
    seconds_per_group: Sequence[float],
    tokens_per_second: int,
) -> Any:
    """A running sum of how far each token moves `next`: 1 for text, and for a run all at its end.

    The grids give a table with a column for each placeholder, which is gathered by its rank.
    """
    images = [(1, rows, columns, 0.0) for rows, columns in image_grids]
    videos: list[tuple[int, int, int, float]] = []
    for (groups, rows, columns), seconds in zip(video_grids, seconds_per_group, strict=True):
        if video_time == "split":
            videos += [(1, rows, columns, 0.0)] * groups
        else:
            step = seconds * tokens_per_second if video_time == "timed" else 1.0
            videos.append((groups, rows, columns, step))
    moves = xp.asarray(token_types == 0, dtype=xp.int64)
    within = xp.zeros((3, *token_types.shape), dtype=xp.int64)
    for kind, runs in ((1, images), (2, videos)):
        here = token_types == kind
        table = _table(runs, merge_size)
        refuse_any(xp, here.sum() != table.shape[1] - 1, "the placeholders do not fill the grids")
        found = xp.asarray(table)[:, xp.cumsum(here.reshape(-1)).reshape(here.shape) * here]
        within, moves = within + found[:3], moves + found[3]
    after = xp.cumsum(moves, axis=1)
    return after - moves + within, after[:, -1] - (token_types >= 0).sum(axis=1)


def _table(runs: Sequence[tuple[int, int, int, float]], merge_size: int) -> Any:
    """Time, row, column and move, for each token of the runs, after one column of zeros."""
    blocks = [np.zeros((4, 1), np.int64)]
    for groups, rows, columns, step in runs:
        shape = (1, groups, rows // merge_size, columns // merge_size)
        move, group, row, column = np.indices(shape).reshape(4, -1)
        block = np.stack([(group * step).astype(np.int64), row, column, move])
        block[3, -1] = block.max() + 1
        blocks.append(block)
    return np.concatenate(blocks, axis=1)
