"""Faults in `qwen_video_grid`.

After Qwen3-VL#2068 and transformers#48071 (the limits are taken for a frame's, or a group's).
"""

from typing import Any

from mutation.faults._kinds import (
    Fault,
    deriving,
    given,
    variants,
)
from portproof.reference.qwen_image_grid import cells
from portproof.reference.qwen_video_grid import qwen_video_grid as right


def _grid(flaw: str, **case: Any) -> tuple[int, int, int]:
    count, each, merge = case["num_frames"], case["temporal_patch_size"], case["merge_size"]
    groups = -(-count // each)
    whole = groups * each
    frames = {
        "limits-count-groups": (groups, groups),
        "limits-leave-out-the-repeats": (count, count),
        "beta-is-a-frame-s": (whole, 1),
        "limits-round-the-frames": (max(each, round(count / each) * each), count),
    }.get(flaw, (whole, whole))
    groups = {
        "drops-a-partial-group": max(1, count // each),
        "pads-one-frame-at-most": max(1, (count + bool(count % each)) // each),
        "always-pads": count // each + 1,
    }.get(flaw, groups)
    sizes = case["height"], case["width"], case["patch_size"] * merge
    down, across = cells(
        *sizes, case["min_pixels"], case["max_pixels"], (1, 1) if case["per_frame"] else frames
    )
    return groups, down * merge, across * merge


FAULTS: dict[str, Fault] = {
    **variants(
        _grid,
        """limits-count-groups limits-leave-out-the-repeats beta-is-a-frame-s
        limits-round-the-frames drops-a-partial-group pads-one-frame-at-most always-pads""",
    ),
    "always-per-frame": given(right, per_frame=lambda per_frame: True),
    "never-per-frame": given(right, per_frame=lambda per_frame: False),
    "groups-of-2": given(right, temporal_patch_size=lambda size: 2),
    "no-least": given(right, min_pixels=lambda pixels: 1),
    "half-rounds-up": deriving(
        right,
        height=lambda c: (
            c.height
            + (2 * c.height % (2 * c.patch_size * c.merge_size) == c.patch_size * c.merge_size)
        ),
    ),
}
