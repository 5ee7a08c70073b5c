"""Other right answers to the ops that lay out images and video in a prompt."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from portproof.reference.expand_placeholders import expand_placeholders
from portproof.reference.mrope_positions import PADDING, positions_with
from portproof.reference.prefill_slices import prefill_slices
from portproof.reference.qwen_image_grid import cells
from portproof.reference.qwen_video_frames import qwen_video_frames
from portproof.reference.qwen_video_times import qwen_video_times
from portproof.reference.unsplit_chunk import unsplit_chunk

_F32 = np.float32


def _image_grid(
    height: int, width: int, patch_size: int, merge_size: int, **limits: Any
) -> list[int]:
    """No side rounds to 0 cells."""
    sides = cells(height, width, patch_size * merge_size, least=1, **limits)
    return [side * merge_size for side in sides]


def _video_grid(num_frames: int, temporal_patch_size: int, per_frame: bool, **image: int) -> Any:
    """`beta` leaves the repeated frames out."""
    groups = -(-num_frames // temporal_patch_size)
    frames = (1, 1) if per_frame else (groups * temporal_patch_size, num_frames)
    return groups, *_image_grid(**image, frames=frames)


def _frames(spread: Callable[[int, int], Any], **video: Any) -> Any:
    return spread(video["total_frames"], len(qwen_video_frames(**video))).astype(np.int64)


def _times(**video: Any) -> Any:
    """In float32, wherever that prints alike."""
    times = qwen_video_times(**video)
    pairs = zip(times.tolist(), times.astype(_F32).tolist(), strict=True)
    return np.array([low if f"{low:.1f}" == f"{high:.1f}" else high for high, low in pairs])


def _positions(product: Callable[[Any, Any, Any], Any], **prompts: Any) -> Any:
    """In float32, with rubbish at the padding, which counts among the tokens."""
    positions, offsets = positions_with(lambda *factors: product(*map(_F32, factors)), **prompts)
    padding = prompts["token_types"] == PADDING
    return np.where(padding, -77, positions), offsets - padding.sum(axis=1)


def _slices(items: list[Any], start: int, length: int) -> list[tuple[int, int, int]]:
    """An empty slice for each item that has no row in the chunk."""
    found = {one[0]: one for one in prefill_slices(items, start, length)}
    return [found.get(item, (item, 1, 1)) for item in range(len(items))]


def _chunk(ranges: list[Any], start: int, budget: int) -> int:
    """Waits until the rest of an item fits."""
    waits = any(begin < start and start + budget < end for begin, end in ranges)
    return 0 if waits else unsplit_chunk(ranges, start, budget)


def _expand(token_ids: list[int], pad_ids: list[int], **rest: Any) -> Any:
    if sum(token in pad_ids for token in token_ids) > len(pad_ids):
        raise LookupError("the prompt has a pad token that is no item's")
    return expand_placeholders(token_ids, pad_ids, **rest)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "qwen_image_grid__at_least_one_cell": _image_grid,
    "qwen_video_grid__unpadded_beta": _video_grid,
    "qwen_video_frames__float32": partial(
        _frames,
        lambda total, n: np.rint(np.arange(n, dtype=_F32) * _F32((total - 1) / max(1, n - 1))),
    ),
    "qwen_video_frames__rounds_down": partial(
        _frames, lambda total, n: np.linspace(0, total - 1, n)
    ),
    "qwen_video_frames__strides": partial(
        _frames, lambda total, n: np.arange(n, dtype=_F32) * _F32(total / n)
    ),
    "qwen_video_times__float32": _times,
    "mrope_positions__step_first": partial(_positions, lambda k, s, rate: k * (s * rate)),
    "mrope_positions__seconds_first": partial(_positions, lambda k, s, rate: k * s * rate),
    "prefill_slices__lists_every_item": _slices,
    "unsplit_chunk__waits_inside_an_item": _chunk,
    "expand_placeholders__refuses_typed_pads": _expand,
}
