"""Qwen-VL's grids of patches, and the frames and times of its videos."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any


def qwen_image_grid(
    xp: Any,
    height: int,
    width: int,
    patch_size: int,
    merge_size: int,
    min_pixels: int,
    max_pixels: int,
) -> Any:
    return _patches(xp, (height, width), 1, patch_size, merge_size, min_pixels, max_pixels)


def qwen_video_grid(
    xp: Any,
    num_frames: int,
    height: int,
    width: int,
    patch_size: int,
    merge_size: int,
    temporal_patch_size: int,
    min_pixels: int,
    max_pixels: int,
    per_frame: bool,
) -> Any:
    padded = num_frames + -num_frames % temporal_patch_size
    frames = 1 if per_frame else padded
    sides = _patches(xp, (height, width), frames, patch_size, merge_size, min_pixels, max_pixels)
    return xp.concatenate([xp.asarray([padded // temporal_patch_size]), sides])


def _patches(
    xp: Any, size: tuple[int, int], frames: int, patch: int, merge: int, least: int, most: int
) -> Any:
    """Divisors are arrays, since torch may turn a division by a scalar into a product."""
    if max(size) / min(size) > 200:
        raise ValueError("one side is over 200 times the other")
    sides = xp.asarray(size, dtype=xp.float64)
    cell = xp.full(2, patch * merge, dtype=xp.float64)
    cells = xp.round(sides / cell)
    held, given = frames * int((cells * cell).prod()), frames * math.prod(size)
    if held > most:
        shrink = xp.full(2, math.sqrt(given / most), dtype=xp.float64)
        cells = xp.maximum(xp.floor(sides / shrink / cell), 1)
    elif held < least:
        cells = xp.ceil(sides * math.sqrt(least / given) / cell)
    return xp.asarray(cells, dtype=xp.int64) * merge


def qwen_video_frames(
    xp: Any,
    total_frames: int,
    video_fps: float,
    sample_fps: float,
    min_frames: int,
    max_frames: int,
    frame_multiple: int,
) -> Any:
    """In integers, with a half rounded up."""
    count = min(
        max(int(total_frames / video_fps * sample_fps), min_frames), max_frames, total_frames
    )
    count -= count % frame_multiple
    gaps = max(count - 1, 1)
    return (xp.arange(count) * (total_frames - 1) + gaps // 2) // gaps


def qwen_video_times(
    xp: Any, frame_indices: Sequence[int], video_fps: float, temporal_patch_size: int
) -> Any:
    count = len(frame_indices)
    seconds = xp.asarray(frame_indices, dtype=xp.float64) / xp.full(count, video_fps, xp.float64)
    firsts = xp.arange(0, count, temporal_patch_size)
    lasts = xp.minimum(firsts + temporal_patch_size, count) - 1
    return (seconds[firsts] + seconds[lasts]) / 2
