"""What `qwen_video_grid` must do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require, same
from portproof.conformance.ops._grids import GROUP, REFUSES_THIN, is_allowed, require_whole_cells
from portproof.fixtures import qwen_video_grid as fixtures
from portproof.fixtures.case import Case
from portproof.reference.qwen_video_grid import qwen_video_grid


def _compare(case: Case, grid: Any) -> None:
    expected = qwen_video_grid(**case)
    padded = expected[0] * case["temporal_patch_size"]
    choices = [(1, 1)] if case["per_frame"] else [(padded, padded), (padded, case["num_frames"])]
    if grid[0] != expected[0] or not any(is_allowed(case, grid[1:], frames) for frames in choices):
        same(expected, tuple(grid))


op = Op(
    qwen_video_grid,
    group=GROUP,
    cases=fixtures.VIDEOS,
    read=results.fields(groups=results.count, rows=results.count, columns=results.count),
    compare=_compare,
    sibling=fixtures.sibling,
    independent=(
        "num_frames",
        "temporal_patch_size",
        "patch_size",
        "merge_size",
        "min_pixels",
        "max_pixels",
    ),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The grid is the one that Qwen's own resize gives.")


@op.must("pads-to-whole-groups", cases=replace(fixtures.VIDEOS, fixed=fixtures.PADDED.fixed))
def pads_to_whole_groups(call: Call, case: Case) -> None:
    """Every frame is in a group, and no group is padding alone."""
    groups, size = call(**case).groups, case["temporal_patch_size"]
    require(
        0 <= groups * size - case["num_frames"] < size,
        f"{case['num_frames']} frames do not make that many groups of {size}",
        expected=qwen_video_grid(**case)[0],
        actual=groups,
    )


@op.must("fills-whole-cells", cases=replace(fixtures.VIDEOS, draws=5))
def fills_whole_cells(call: Call, case: Case) -> None:
    """Each side is a whole number of cells, and at least one."""
    require_whole_cells(case, call(**case)[1:])


op.sweep(
    "every-size",
    """The grid is right for every length of clip, and up to 8K for the sizes at which the
    arithmetic can round wrongly.""",
    fixtures.sweeps,
)
op.refuses("refuses-thin-frames", REFUSES_THIN, fixtures.THIN, "should")
