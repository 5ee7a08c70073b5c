"""What `conformer_tokens` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.fixtures import conformer_tokens as fixtures
from portproof.reference.conformer_tokens import conformer_tokens

op = Op(
    conformer_tokens,
    group="Token estimation",
    cases=fixtures.CLIPS,
    read=results.count,
    sibling=fixtures.sibling,
    independent=("num_samples", "hop_samples", "subsampling_factor", "causal"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The count follows the encoder's hop, factor and causality.")
op.sweep(
    "every-length",
    "The count is right on both sides of every frame boundary of a short clip.",
    fixtures.sweeps,
)
op.matches("exact-on-long-clips", "The count is exact past 2^24 and 2^31 samples.", fixtures.LONG)
