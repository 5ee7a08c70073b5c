"""Turns an encoder's input back into a picture or a spectrogram, for the report."""

from __future__ import annotations

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface.chats import Part
from portproof.conformance.ops._engine import decoding
from portproof.conformance.ops._engine.checkpoint import Checkpoint, Unanswered, Values

Array = NDArray[Any]
#: The longest side of a picture, and the most frames of a spectrogram.
_SIDE, _FRAMES = 96, 320


def drawn(
    checkpoint: Checkpoint, part: Part, reading: str, right: Values, actual: Array
) -> dict[str, str]:
    """PNG files in base64. The difference is white where it is largest."""
    pair = right.array, np.nan_to_num(actual)
    try:
        if part["type"] == "audio":
            panels = _spectrograms(*pair, right.frames)
        else:
            panels = _unfolded(checkpoint, part, reading, *pair)
    except Unanswered:
        return {}
    if not panels:
        return {}
    expected, found, error = panels
    shown = {"expected": expected, "actual": found, "difference": error * 255 / (error.max() or 1)}
    return {name: _png(pixels) for name, pixels in shown.items()}


def _unfolded(
    checkpoint: Checkpoint, part: Part, reading: str, expected: Array, actual: Array
) -> tuple[Array, ...]:
    """Processors cut a picture into tiles and patches in many orders. So each value's place is
    found by processing ramps, whose brightness is a pixel's frame, row, column or colour."""
    decoded = decoding.decoded(part, reading, checkpoint.rate)
    shape = decoded["data"].shape

    def processed(pixels: Any) -> Array:
        data = np.broadcast_to(np.round(pixels), shape).astype(np.uint8)
        return checkpoint.processed({**decoded, "data": data}, reading).array.ravel()

    black, white = processed(0), processed(255)
    if not black.size == white.size == expected.size:
        return ()
    used = np.flatnonzero(black != white)  # The rest is padding.

    def levels(values: Array) -> Array:
        return np.asarray((values.ravel()[used] - black[used]) / (white - black)[used])

    def places(axis: int, count: int) -> Array:
        ramp = np.linspace(0, 255, shape[axis]).reshape(-1, *[1] * (-axis - 1))
        nearest = np.round(levels(processed(ramp)) * (count - 1))
        return np.asarray(np.clip(nearest, 0, count - 1), int)

    ours, theirs = levels(expected), levels(actual)
    error, frames = np.abs(ours - theirs), shape[0] if len(shape) == 4 else 1
    frame = places(-4, frames) if frames > 1 else np.zeros(len(used), int)
    shown = frame == np.bincount(frame, error).argmax()
    scale = min(_SIDE / max(shape[-3:-1]), 1, (shown.sum() / 6 / shape[-3] / shape[-2]) ** 0.5)
    size = (*(max(1, round(side * scale)) for side in shape[-3:-1]), 3)
    cells = np.ravel_multi_index([places(axis, size[axis]) for axis in (-3, -2, -1)], size)[shown]
    counts = np.maximum(np.bincount(cells, minlength=np.prod(size)), 1)
    means = (np.bincount(cells, v[shown], len(counts)) / counts for v in (ours, theirs, error))
    one, other, difference = (255 * mean.reshape(size) for mean in means)
    return one, other, difference.max(-1)


def _spectrograms(expected: Array, actual: Array, frames: int | None) -> tuple[Array, ...]:
    """Low bins are at the bottom, and time runs to the right. A raw waveform is not drawn."""
    ours, theirs = expected.squeeze(), actual.squeeze()
    if ours.ndim < 2:
        return ()
    ours, theirs = (array.reshape(-1, *array.shape[-2:]) for array in (ours, theirs))
    chunk = np.abs(ours - theirs).sum((1, 2)).argmax()
    ours, theirs = ours[chunk], theirs[chunk]
    if ours.shape[0] == frames or (frames is None and ours.shape[0] > ours.shape[1]):
        ours, theirs = ours.T, theirs.T
    low, span = ours.min(), np.ptp(ours) or 1
    end = frames or ours.shape[1]
    begin = max(0, min(np.abs(ours - theirs).max(0).argmax() - _FRAMES // 2, end - _FRAMES))
    ours, theirs = (a[::-1, begin : min(end, begin + _FRAMES)] for a in (ours, theirs))
    return 255 * (ours - low) / span, 255 * (theirs - low) / span, np.abs(ours - theirs)


def _png(pixels: Array) -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(np.clip(pixels, 0, 255).round().astype(np.uint8)).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
