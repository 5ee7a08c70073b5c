"""What `undelay_codes` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import same
from portproof.fixtures import undelay_codes as fixtures
from portproof.fixtures.case import Case
from portproof.reference.delay_codes import delay_codes
from portproof.reference.undelay_codes import undelay_codes

op = Op(
    undelay_codes,
    group="Embeddings",
    cases=fixtures.CODES,
    read=results.ints,
    batched=("codes",),
    sibling=fixtures.sibling,
    independent=("codes", "delays"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "Each row is shifted back, and only whole frames are kept.")


@op.must("undoes-the-delay", cases=fixtures.FIXED)
def undoes_the_delay(call: Call, case: Case) -> None:
    """Codes that were delayed come back as they were, with no start id or end id among them."""
    codes, delays = case["codes"], case["delays"]
    delayed = delay_codes(codes, delays, [2048] * len(delays), 2049)
    same(codes, call(codes=delayed, delays=delays))


op.matches("every-id-is-a-code", "No id is taken for a marker, or narrowed.", fixtures.ODD)
op.sweep("every-delay", "Every pair of short delays is right on short codes.", fixtures.sweeps)
