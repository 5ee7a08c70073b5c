"""What `qwen_image_grid` must do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op, Skipped
from portproof.conformance.authoring.compare import require, same
from portproof.conformance.ops._grids import GROUP, REFUSES_THIN, is_allowed, require_whole_cells
from portproof.fixtures import qwen_image_grid as fixtures
from portproof.fixtures.case import Case
from portproof.reference.qwen_image_grid import qwen_image_grid

_FEW = replace(fixtures.IMAGES, draws=5)


def _compare(case: Case, grid: Any) -> None:
    if not is_allowed(case, grid):
        same(qwen_image_grid(**case), tuple(grid))


op = Op(
    qwen_image_grid,
    group=GROUP,
    cases=fixtures.IMAGES,
    read=results.fields(rows=results.count, columns=results.count),
    compare=_compare,
    sibling=fixtures.sibling,
    independent=("patch_size", "merge_size", "min_pixels", "max_pixels"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The grid is the one that Qwen's own resize gives.")


@op.must("fills-whole-cells", cases=_FEW)
def fills_whole_cells(call: Call, case: Case) -> None:
    """Each side is a whole number of cells, and at least one."""
    require_whole_cells(case, call(**case))


@op.must("keeps-under-the-most-area", cases=_FEW)
def keeps_under_the_most_area(call: Call, case: Case) -> None:
    """A large image ends up with `max_pixels` or fewer, unless a side is down to one cell."""
    if case["height"] * case["width"] <= 4 * case["max_pixels"]:
        raise Skipped
    rows, columns = call(**case)
    pixels = rows * columns * case["patch_size"] ** 2
    require(
        pixels <= case["max_pixels"] or min(rows, columns) == case["merge_size"],
        f"the grid holds more than {case['max_pixels']:,} pixels",
        actual=pixels,
    )


@op.must("turns-with-the-image", cases=_FEW)
def turns_with_the_image(call: Call, case: Case) -> None:
    """An image on its side has its rows and columns swapped."""
    turned = call(**case.but(height=case["width"], width=case["height"]))
    same(call(**case)[::-1], tuple(turned), "the turned image's grid")


op.sweep(
    "every-size",
    """The grid is right for every small size, and up to 8K for the sizes at which the arithmetic
    can round wrongly.""",
    fixtures.sweeps,
)
op.refuses("refuses-thin-images", REFUSES_THIN, fixtures.THIN, "should")
