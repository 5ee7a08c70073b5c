"""What `qwen_video_times` must do."""

from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import as_must, require, same, within
from portproof.conformance.ops._grids import GROUP
from portproof.fixtures import qwen_video_times as fixtures
from portproof.fixtures.case import Case
from portproof.reference.qwen_video_times import qwen_video_times


def _bounds(case: Case) -> Any:
    return 4 * np.spacing(qwen_video_times(**case).astype(np.float32))


def _compare(case: Case, times: Any) -> None:
    within(qwen_video_times(**case), times, _bounds(case))


op = Op(
    qwen_video_times,
    group=GROUP,
    cases=fixtures.VIDEOS,
    read=results.array,
    compare=_compare,
    bounds=_bounds,
    sibling=fixtures.sibling,
    independent=("frame_indices", "video_fps", "temporal_patch_size"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "A group's time lies midway between its first and last frames.")


@op.must("times-never-fall")
def times_never_fall(call: Call, case: Case) -> None:
    """No group comes before the one ahead of it, the padded last group included."""
    times = call(**case).astype(np.float64).ravel()
    slack = 8 * np.spacing(times[1:].astype(np.float32))
    require((np.diff(times) >= -slack).all(), "a time falls", actual=times)


@op.should("prints-the-same-tenths", cases=fixtures.TIES)
def prints_the_same_tenths(call: Call, case: Case) -> None:
    """A time that lies between two tenths of a second prints as it does in transformers."""
    with as_must():
        _compare(case, found := call(**case))
    pair = qwen_video_times(**case), found.astype(np.float64).ravel()
    expected, actual = ([f"{time:.1f}" for time in times] for times in pair)
    same(expected, actual, "the timestamp")


op.sweep("every-length", "Every number of frames gets the right times.", fixtures.sweeps)
