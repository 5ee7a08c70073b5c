"""Multimodal rotary positions (M-RoPE), as the Qwen-VL models take them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped

PADDING, TEXT, IMAGE, VIDEO = -1, 0, 1, 2
#: Multiplies a group's number, its video's seconds and the tokens per second.
Product = Callable[[int, float, int], float]
#: The time of each group of a run, its rows of cells and its columns.
_Run = tuple[list[int], int, int]


@shaped(token_types="B S")
def mrope_positions(
    token_types: NDArray[np.int32],
    image_grids: Sequence[Sequence[int]],
    video_grids: Sequence[Sequence[int]],
    merge_size: int,
    video_time: str,
    seconds_per_group: Sequence[float],
    tokens_per_second: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The time, row and column position of each token of prompts that hold images and video.

    | argument | holds |
    |---|---|
    | `token_types` | int32 `[B, S]`: 0 for text, 1 image, 2 video, −1 padding |
    | `image_grids` | a list of `[rows, columns]` of patches, for each image of the batch in order |
    | `video_grids` | a list of `[groups, rows, columns]`, likewise |
    | `seconds_per_group` | a list with a positive number for each video, exact in float32 |

    Returns `(positions, offsets)`, integers shaped `[3, B, S]` and `[B]`.

    Rows and columns are multiples of `merge_size`, and each `merge_size × merge_size` patches are
    one cell and one token. An item's tokens are one run, group by group and row by row; an image is
    one group. Each sample starts with `next = 0`, and is read from left to right:

    - a text token is at `(next, next, next)`;
    - a token of a run is at `(next + time, next + row, next + column)`, counted in cells from 0;
    - after each text token or whole run, `next` is one more than the greatest position so far, on
      any of the three axes.

    An image's time is 0. The time of a video's group k depends on `video_time`:

    | `video_time` | model | time |
    |---|---|---|
    | `"counted"` | Qwen2-VL | k |
    | `"timed"` | Qwen2.5-VL | `floor(k * seconds_per_group * tokens_per_second)` |
    | `"split"` | Qwen3-VL | 0: each group is a run of its own, after a timestamp in text |

    So four groups of 0.5 s, at 2 tokens a second, are timed 0, 1, 2, 3. The product may be taken in
    float64, or in float32 in any order. Only `"timed"` reads its two factors.

    A sample's offset is its final `next` less its number of tokens, so that decoding puts the token
    of index i at `i + offset`. Padding stands at either end of a sample. It takes no position, and
    what `positions` holds there is unspecified. A port may count padding among the tokens for the
    offsets, if it does so for every sample.

    Each sample has text, and each run has a text token of its own on either side, as the markers
    that open and close it. Should refuse a run that has no grid, or is shorter than its grid.
    """
    return positions_with(
        lambda k, seconds, rate: k * seconds * rate,
        token_types,
        image_grids,
        video_grids,
        merge_size,
        video_time,
        seconds_per_group,
        tokens_per_second,
    )


def positions_with(
    product: Product,
    token_types: NDArray[np.int32],
    image_grids: Sequence[Sequence[int]],
    video_grids: Sequence[Sequence[int]],
    merge_size: int,
    video_time: str,
    seconds_per_group: Sequence[float],
    tokens_per_second: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The op, with this way of multiplying out a group's time."""

    def video_runs() -> Iterator[_Run]:
        for (groups, rows, columns), seconds in zip(video_grids, seconds_per_group, strict=True):
            if video_time == "split":
                yield from [([0], rows, columns)] * groups
            elif video_time == "timed":
                times = [int(product(k, seconds, tokens_per_second)) for k in range(groups)]
                yield times, rows, columns
            else:
                yield list(range(groups)), rows, columns

    image_runs: Iterator[_Run] = (([0], rows, columns) for rows, columns in image_grids)
    runs = {IMAGE: image_runs, VIDEO: video_runs()}
    batch, width = token_types.shape
    positions, offsets = np.zeros((3, batch, width), np.int64), np.zeros(batch, np.int64)
    for sample, types in enumerate(token_types.tolist()):
        index = following = 0
        for kind, tokens in groupby(types):
            length = len(list(tokens))
            if kind != PADDING:
                block = np.arange(length) if kind == TEXT else _block(runs[kind], merge_size)
                if block.shape[-1] != length:
                    raise ValueError(f"a run of {length} tokens has a grid of {block.shape[-1]}")
                positions[:, sample, index : index + length] = following + block
                following += int(block.max()) + 1
            index += length
        offsets[sample] = following - (width - types.count(PADDING))
    return positions, offsets


def _block(runs: Iterator[_Run], merge_size: int) -> NDArray[np.int64]:
    """The positions of the next run's tokens, counted from 0, as `[3, n]`."""
    if (run := next(runs, None)) is None:
        raise ValueError("a run has no grid")
    times, rows, columns = run
    axes = np.meshgrid(
        times, range(rows // merge_size), range(columns // merge_size), indexing="ij"
    )
    return np.stack(axes).reshape(3, -1)
