"""The clauses that all token counts share. A model family adds only its formula and its cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.fixtures.anyres import TiledSizes
from portproof.fixtures.audio_lengths import AudioLengths
from portproof.fixtures.case import Case
from portproof.fixtures.workloads import Workload

GROUP = "Token estimation"
EVERY_SIZE = """The count is right for every image size up to 1024 × 1024, and at the edges up to
    8K. The quick profile takes the sizes at which the arithmetic can round wrongly."""


def audio_op(
    lengths: AudioLengths,
    workloads: Sequence[Workload],
    compare: Callable[[Case, Any], None] | None = None,
) -> Op:
    """An op that counts the frames or tokens of a clip."""
    op = Op(
        lengths.count,
        group=GROUP,
        cases=lengths.cases,
        read=results.count,
        compare=compare,
        sibling=lengths.sibling,
        workloads=workloads,
    )
    op.matches(
        "matches-reference", "The count is the Hugging Face processor's, however long the clip."
    )
    op.sweep(
        "every-length",
        """The count is right for every length up to a minute, and at the edges up to hours. The
        quick profile takes every length up to 2 s, and then the edges of each hop.""",
        lengths.sweeps,
    )
    return op


def tiled_image_op(
    reference: Callable[[int, int], int], sizes: TiledSizes, workloads: Sequence[Workload]
) -> Op:
    """An op that counts the tokens of an image laid on a canvas of tiles."""
    op = Op(
        reference,
        group=GROUP,
        cases=sizes.cases,
        read=results.count,
        sibling=sizes.sibling,
        workloads=workloads,
    )
    op.matches("matches-reference", "The count is the number of rows that the encoder yields.")
    op.sweep("every-size", EVERY_SIZE, sizes.sweeps)
    return op
