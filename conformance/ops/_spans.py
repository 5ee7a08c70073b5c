"""What the ops that cut a clip have in common."""

from __future__ import annotations

from collections.abc import Sequence

from portproof.conformance.authoring.compare import require


def require_tiling(spans: Sequence[tuple[int, int]], num_samples: int, what: str) -> None:
    """Require that the spans hold each sample of the clip once, in order."""
    reached = 0
    for index, (begin, end) in enumerate(spans):
        at = f"result[{index}]"
        problem = "leaves a gap" if begin > reached else "starts too early"
        require(begin == reached, f"a {what} {problem}", expected=reached, actual=begin, at=at)
        require(begin <= end, f"a {what} ends before it begins", actual=(begin, end), at=at)
        reached = end
    require(
        reached == num_samples,
        f"the last {what} does not end where the clip does",
        expected=num_samples,
        actual=reached,
    )
