"""Faults in `mrope_positions`.

After transformers#48669 (a truncated interval), vllm#16878 (a shift of one after an item) and
LightLLM#1147 (the next position leaves time out).
"""

from itertools import groupby
from typing import Any

import numpy as np

from mutation.faults._kinds import (
    BFLOAT16,
    Array,
    Fault,
    first,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.mrope_positions import mrope_positions as right


def _positions(flaw: str, token_types: Array, **case: Any) -> tuple[Array, Array]:
    right(token_types, **case)  # It refuses as it should.
    merge, rate, mode = case["merge_size"], case["tokens_per_second"], case["video_time"]

    def runs() -> dict[int, Any]:
        videos: list[Any] = []
        for (groups, *sides), seconds in zip(
            case["video_grids"], case["seconds_per_group"], strict=True
        ):
            seconds = case["seconds_per_group"][0] if flaw == "first-video-s-seconds" else seconds
            step = {
                "truncates-the-seconds": int(seconds) * rate,
                "truncates-the-step": int(seconds * rate),
            }.get(flaw, seconds * rate)
            cut = round if flaw == "rounds-the-time" else int
            times = [cut(k * step) if mode == "timed" else k for k in range(groups)]
            videos += (
                [([k * (flaw == "split-groups-keep-their-time")], *sides) for k in range(groups)]
                if mode == "split"
                else [(times, *sides)]
            )
        return {1: iter(([0], *grid) for grid in case["image_grids"]), 2: iter(videos)}

    positions, offsets = np.zeros((3, *token_types.shape), np.int64), []
    waiting, following = runs(), 0
    for sample, types in enumerate(token_types.tolist()):
        waiting = runs() if flaw == "each-sample-starts-the-grids-again" else waiting
        index, following = 0, following * (flaw == "positions-go-on-through-the-batch")
        for kind, tokens in groupby(types):
            length = len(list(tokens))
            block, taken = np.tile(np.arange(length), (3, 1)), length
            if kind > 0:
                times, rows, columns = next(waiting[kind])
                sides = [rows // merge, columns // merge][
                    :: -1 if flaw == "rows-and-columns-swapped" else 1
                ]
                block = np.reshape(np.meshgrid(times, *map(range, sides), indexing="ij"), (3, -1))
                taken = {
                    "next-leaves-out-time": max(sides),
                    "next-goes-by-time-alone": times[-1] + 1,
                    "next-counts-the-groups": max(len(times), *sides),
                    "next-counts-the-tokens": length,
                    "next-is-one-short": int(block.max()),
                }.get(flaw, int(block.max()) + 1)
            if kind >= 0 or flaw == "padding-takes-positions":
                positions[:, sample, index : index + length] = following + block
                following += taken
            index += length
        counted = len(types) - types.count(-1)
        if flaw == "offset-counts-left-padding-alone":
            counted += next(at for at, kind in enumerate(types) if kind >= 0)
        offsets.append(following - counted)
    return positions, np.array(offsets)


FAULTS: dict[str, Fault] = {
    **variants(
        _positions,
        """first-video-s-seconds truncates-the-seconds truncates-the-step rounds-the-time
        split-groups-keep-their-time each-sample-starts-the-grids-again
        positions-go-on-through-the-batch rows-and-columns-swapped next-leaves-out-time
        next-goes-by-time-alone next-counts-the-groups next-counts-the-tokens
        next-is-one-short padding-takes-positions offset-counts-left-padding-alone""",
    ),
    "offsets-are-never-positive": giving(right, lambda offsets: offsets.clip(max=0), 1),
    "first-offset": giving(right, first, 1),
    "int16-positions": giving(right, via(np.int16), 0),
    "bfloat16-seconds": given(right, seconds_per_group=via(BFLOAT16)),
    "two-tokens-a-second": given(right, tokens_per_second=lambda rate: 2),
}
