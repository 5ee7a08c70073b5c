"""Frames, placeholders and positions that a prompt gets wrongly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference import mrope_positions
from portproof.reference.qwen_video_frames import qwen_video_frames

_SAMPLING = ("video_fps", "sample_fps", "min_frames", "max_frames", "frame_multiple")
_PLACING = (
    *("image_grids", "video_grids", "merge_size"),
    *("video_time", "seconds_per_group", "tokens_per_second"),
)


def strides_to_the_end(total_frames: int, **case: Any) -> bool:
    """Whether n strides of `total_frames / n` fall short of `total_frames`, in float64."""
    count = len(qwen_video_frames(total_frames, *(case[name] for name in _SAMPLING)))
    return total_frames / (total_frames / count) > count


def one_more_frame(short: int, actual: Any, total_frames: int, **case: Any) -> bool:
    """Whether these are the n frames at even strides, to within one frame, and then the frame
    that is `short` before `total_frames`."""
    count = len(qwen_video_frames(total_frames, *(case[name] for name in _SAMPLING)))
    strides, last = np.arange(count) * total_frames / count, total_frames - short
    return bool(
        len(actual) == count + 1 and actual[-1] == last and (abs(actual[:-1] - strides) <= 1).all()
    )


def takes_the_first_pads(
    actual: Any, token_ids: Sequence[int], pad_ids: Sequence[int], counts: Sequence[int]
) -> bool:
    """Whether the items took the first pad tokens of their kinds, wrapped or not."""
    waiting, ranges = list(enumerate(pad_ids)), np.zeros((len(pad_ids), 2), int)
    ids: list[int] = []
    for token in token_ids:
        item = next((item for item, pad in waiting if pad == token), None)
        if item is not None:
            waiting.remove((item, token))
            ranges[item] = len(ids), len(ids) + counts[item]
        ids += [token] * (1 if item is None else counts[item])
    return np.array_equal(actual[0], ids) and np.array_equal(actual[1], ranges)


def placed_as_released(
    whole_seconds: bool, by_sides: bool, actual: Any, token_types: NDArray[Any], **case: Any
) -> bool:
    """Whether these are the positions that come of either fault, or both: `whole_seconds` drops
    the fraction of a group's seconds, and `by_sides` goes on after a video as after an image."""

    def product(k: int, seconds: float, rate: int) -> float:
        step = np.float32(int(seconds) if whole_seconds else seconds) * np.float32(rate)
        return float(np.float32(k) * step)

    rest = (case[name] for name in _PLACING)
    positions, _ = mrope_positions.positions_with(product, token_types, *rest)
    for sample, is_video in enumerate(token_types == mrope_positions.VIDEO if by_sides else ()):
        for begin, end in np.flatnonzero(np.diff(is_video, prepend=False)).reshape(-1, 2):
            run = positions[:, sample, begin:end]
            positions[:, sample, end:] -= run.max() - run[1:].max()
    real = token_types != mrope_positions.PADDING
    following = (positions * real).max(axis=(0, 2)) + 1
    return np.array_equal(positions[:, real], actual[0][:, real]) and any(
        np.array_equal(following - tokens, actual[1]) for tokens in (real.sum(1), real.shape[1])
    )
