"""What `mrope_positions` must do."""

from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, same, same_shape
from portproof.conformance.ops._grids import GROUP
from portproof.fixtures import mrope_positions as fixtures
from portproof.fixtures.case import Case
from portproof.reference.mrope_positions import (
    PADDING,
    TEXT,
    Product,
    mrope_positions,
    positions_with,
)

_F32 = np.float32
_IN_FLOAT32: list[Product] = [
    lambda k, seconds, rate: float(_F32(k) * _F32(seconds) * _F32(rate)),
    lambda k, seconds, rate: float(_F32(k) * (_F32(seconds) * _F32(rate))),
    lambda k, seconds, rate: float(_F32(k) * _F32(rate) * _F32(seconds)),
]


def _require_same(case: Case, expected: Any, answer: Any) -> None:
    positions, offsets = expected
    padding = case["token_types"] == PADDING
    try:
        same_shape(positions.shape, answer.positions.shape, "positions")
        same(positions, np.where(padding, positions, answer.positions), "positions")
        if not np.array_equal(offsets - padding.sum(axis=1), answer.offsets):
            same(offsets, answer.offsets, "offsets")
    except Violation as violation:
        violation.whole = (expected, tuple(answer))
        raise


def _compare(case: Case, answer: Any) -> None:
    try:
        _require_same(case, mrope_positions(**case), answer)
    except Violation:
        for product in _IN_FLOAT32 if case["video_time"] == "timed" else ():
            try:
                return _require_same(case, positions_with(product, **case), answer)
            except Violation:
                continue
        raise


op = Op(
    mrope_positions,
    group=GROUP,
    cases=fixtures.PROMPTS,
    read=results.fields(positions=results.ints, offsets=results.ints),
    compare=_compare,
    requests=fixtures.requests,
    sibling=fixtures.sibling,
    independent=("seconds_per_group", "tokens_per_second"),
    picture="positions",
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "places-text-and-images",
    "An image's tokens lie on its rows and columns, and text goes on after its longer side.",
    fixtures.IMAGES,
)
op.matches("counts-video-groups", "Qwen2-VL's groups of frames lie one apart.", fixtures.COUNTED)
op.matches(
    "times-video-groups",
    "Qwen2.5-VL's groups lie as far apart as their own video's rate says, rounded down last.",
    fixtures.TIMED,
)
op.matches("splits-video-groups", "Qwen3-VL's groups each lie as an image does.", fixtures.SPLIT)
op.matches(
    "keeps-samples-apart",
    "Each sample of a batch starts at 0, and takes its own items' grids.",
    fixtures.BATCHES,
)
op.matches("skips-padding", "Padding on either side takes no position.", fixtures.PADDED)


@op.must("decoding-goes-on-from-the-offset")
def decoding_goes_on_from_the_offset(call: Call, case: Case) -> None:
    """The offset puts the next token where a prompt that was longer by that token has it."""
    types = case["token_types"]
    longer = np.pad(types, ((0, 0), (0, 1)), constant_values=TEXT)
    positions = call(**case.but(token_types=longer)).positions
    same_shape((3, *longer.shape), positions.shape, "positions")
    decoded = types.shape[1] + call(**case).offsets
    same(positions[:, :, -1], np.stack([decoded] * 3), "the next token's positions")


op.sweep(
    "every-rate",
    "Groups are timed correctly at every rate of sampling, in steps of 0.1 frames a second.",
    fixtures.sweeps,
)
op.refuses(
    "refuses-runs-that-lack-tokens",
    "A run that has no grid, or is shorter than its grid, is refused.",
    fixtures.BAD,
    "should",
)
