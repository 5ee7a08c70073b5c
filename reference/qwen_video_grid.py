"""The grid of patches that Qwen-VL cuts a video into."""

from __future__ import annotations

from portproof.reference.qwen_image_grid import cells


def qwen_video_grid(
    num_frames: int,
    height: int,
    width: int,
    patch_size: int,
    merge_size: int,
    temporal_patch_size: int,
    min_pixels: int,
    max_pixels: int,
    per_frame: bool,
) -> tuple[int, int, int]:
    """The `(groups, rows, columns)` of patches in a video whose frames are already sampled.

    The last frame is repeated until the frames fill whole groups of `temporal_patch_size`, so
    there are `ceil(num_frames / temporal_patch_size)` groups. The rows and columns are those of
    `qwen_image_grid`, with its freedom and its refusal. `per_frame` says what the limits bound:

    | `per_frame` | models | `min_pixels` and `max_pixels` bound |
    |---|---|---|
    | true | Qwen2-VL, 2.5-VL | each frame, as they would an image |
    | false | Qwen3-VL | all F frames together, the repeated ones included |

    In the second case the cells hold F times as much, and `F * height * width` stands for
    `height * width` in `beta`. A port may put `num_frames` for F in `beta` alone, as Qwen3-VL's
    first processor did. Valid input there has a whole group of frames or more, and sides of a cell
    or more.
    """
    groups = -(-num_frames // temporal_patch_size)
    frames = 1 if per_frame else groups * temporal_patch_size
    cell = patch_size * merge_size
    down, across = cells(height, width, cell, min_pixels, max_pixels, (frames, frames))
    return groups, down * merge_size, across * merge_size
