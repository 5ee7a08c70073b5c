"""Turning the times that a model reports within a chunk into times within the clip."""

from __future__ import annotations

from collections.abc import Sequence


def clip_times(
    chunks: Sequence[Sequence[Sequence[int]]],
    times: Sequence[Sequence[Sequence[float]]],
    sample_rate: int,
) -> list[list[tuple[float, float]]]:
    """Say where in the clip each word or segment was heard.

    A chunk is what the model heard at once: one or more `(begin, end)` spans of the clip's
    samples, joined end to end. It has several when silences were cut out. What was cut is a *gap*,
    and the place where two spans were joined is a *seam*. `times[c]` holds a `(start, end)` pair
    for each word of chunk c, in seconds from that chunk's start. Returns the same nesting, in
    seconds from the clip's start.

    At 10 samples a second, the chunk `[(0, 20), (50, 90)]` has its seam at 2 s. The words
    `(1, 2)` and `(2, 3)` then lie at `(1, 2)` and `(5, 6)`.

    - On a seam, a start belongs to the later span and an end to the earlier. A word of no length
      there goes whole to either. A time is a whole number of samples but for the rounding of
      float64, so 2.01 s at 16 kHz is on a seam at sample 32,160.
    - A word that crosses a seam stretches over the gap. It may instead be put whole with one of
      the spans that it covers. It should then be cut to that span, so that no time lies in a gap.
    - Whisper pads a chunk, and may report a time past its end. That should become the end. It may
      instead be passed on, as if the chunk's last span went on.
    - A result may be off by 5 ms, so it may be rounded to hundredths, however long the clip.

    There is at least one chunk. Its spans are in order and not empty; they may touch, but do not
    overlap. Chunks begin and end in order, and may overlap or leave gaps. A chunk may have no
    words. Times are not negative, `start ≤ end`, and no word starts before the last has ended.
    """
    return [
        [_in_clip(spans, start, end, sample_rate) for start, end in words]
        for spans, words in zip(chunks, times, strict=True)
    ]


def _in_clip(
    spans: Sequence[Sequence[int]], start: float, end: float, sample_rate: int
) -> tuple[float, float]:
    first = sample_in_clip(spans, round(start * sample_rate), is_end=False)
    last = sample_in_clip(spans, round(end * sample_rate), is_end=True)
    return first / sample_rate, max(first, last) / sample_rate


def sample_in_clip(spans: Sequence[Sequence[int]], sample: int, is_end: bool) -> int:
    """Where the chunk made of these spans took this sample from."""
    for begin, end in spans:
        if sample < end - begin or (is_end and sample == end - begin):
            return begin + sample
        sample -= end - begin
    return spans[-1][1]
