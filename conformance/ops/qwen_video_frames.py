"""What `qwen_video_frames` must do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, require, same
from portproof.conformance.ops._grids import GROUP
from portproof.fixtures import qwen_video_frames as fixtures
from portproof.fixtures.case import Case
from portproof.reference.qwen_video_frames import qwen_video_frames

#: Two float32 ulps, as a share of the value.
_SLACK = 2.0**-22


def _require_rising(case: Case, frames: list[int]) -> None:
    total = case["total_frames"]
    require(all(0 <= k < total for k in frames), f"a frame is not one of {total}", actual=frames)
    require((np.diff(frames) > 0).all(), "a frame repeats or is out of order", actual=frames)


def _follows_a_rule(total: int, frames: list[int]) -> bool:
    steps, found = np.arange(len(frames)), np.array(frames)
    to_the_end = steps * (total - 1) / max(1, len(frames) - 1)
    for ideal, half in ((to_the_end, 0.5), (to_the_end, 0), (steps * total / len(frames), 0)):
        least, most = np.floor(ideal * (1 - _SLACK) + half), np.floor(ideal * (1 + _SLACK) + half)
        if ((least <= found) & (found <= most)).all():
            return True
    return False


def _compare(case: Case, frames: list[int]) -> None:
    expected = qwen_video_frames(**case)
    if len(frames) != len(expected):
        wrong = Violation(
            "the number of frames is wrong", expected=len(expected), actual=len(frames)
        )
        wrong.whole = (expected, frames)
        raise wrong
    _require_rising(case, frames)
    if not _follows_a_rule(case["total_frames"], frames):
        same(expected, frames)


op = Op(
    qwen_video_frames,
    group=GROUP,
    cases=fixtures.VIDEOS,
    read=results.counts,
    compare=_compare,
    sibling=fixtures.sibling,
    independent=("total_frames", "video_fps", "sample_fps", "max_frames"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "Qwen's own number of frames is spread evenly over the video.")


@op.must("takes-real-frames-once", cases=replace(fixtures.VIDEOS, draws=8))
def takes_real_frames_once(call: Call, case: Case) -> None:
    """Each frame lies in the video, and comes after the one before it."""
    _require_rising(case, call(**case))


op.sweep("every-length", "Every length in a dense sweep gets the right frames.", fixtures.sweeps)
