"""The regions and symptoms of the findings in `prompts.toml`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference import mrope_positions as _mrope
from portproof.reference.qwen_video_frames import qwen_video_frames as _frames


def strides_to_the_end(total_frames: int, *settings: Any) -> bool:
    """Whether n strides of `total_frames / n` fall short of `total_frames`, in float64."""
    count = len(_frames(total_frames, *settings))
    return total_frames / (total_frames / count) > count


def one_more_frame(actual: Any, last: int, total_frames: int, *settings: Any) -> bool:
    """Whether these are the n frames at even strides, to within one frame, and then `last`."""
    count = len(_frames(total_frames, *settings))
    strides = np.arange(count) * total_frames / count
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


def lasts_longer_than_its_sides(
    video_grids: Sequence[Sequence[int]],
    merge_size: int,
    video_time: str,
    seconds_per_group: Sequence[float],
    tokens_per_second: int,
) -> bool:
    """Whether a video's last time is past its last row and its last column."""
    for (groups, *sides), seconds in zip(video_grids, seconds_per_group, strict=True):
        step = {"counted": 1, "timed": seconds * tokens_per_second, "split": 0}[video_time]
        if np.float32(groups - 1) * np.float32(step) >= max(sides) // merge_size:
            return True
    return False


def placed_as_released(
    actual: Any, whole_seconds: bool, by_sides: bool, token_types: NDArray[Any], *rest: Any
) -> bool:
    """Whether these are the positions that come of either fault, or both: `whole_seconds` drops
    the fraction of a group's seconds, and `by_sides` goes on after a video as after an image."""

    def product(k: int, seconds: float, rate: int) -> float:
        step = np.float32(int(seconds) if whole_seconds else seconds) * np.float32(rate)
        return float(np.float32(k) * step)

    positions, _ = _mrope.positions_with(product, token_types, *rest)
    for sample, is_video in enumerate(token_types == _mrope.VIDEO if by_sides else ()):
        for begin, end in np.flatnonzero(np.diff(is_video, prepend=False)).reshape(-1, 2):
            run = positions[:, sample, begin:end]
            positions[:, sample, end:] -= run.max() - run[1:].max()
    real = token_types != _mrope.PADDING
    following = (positions * real).max(axis=(0, 2)) + 1
    return np.array_equal(positions[:, real], actual[0][:, real]) and any(
        np.array_equal(following - tokens, actual[1]) for tokens in (real.sum(1), real.shape[1])
    )
