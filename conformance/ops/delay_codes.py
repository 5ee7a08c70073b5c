"""What `delay_codes` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import same, same_shape
from portproof.fixtures import delay_codes as fixtures
from portproof.fixtures.case import Case
from portproof.reference.delay_codes import delay_codes
from portproof.reference.undelay_codes import undelay_codes

op = Op(
    delay_codes,
    group="Embeddings",
    cases=fixtures.CODES,
    read=results.ints,
    batched=("codes",),
    sibling=fixtures.sibling,
    independent=("codes", "delays", "start_ids", "end_id"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "Each row is its start ids, its codes, and then any end ids.")


@op.must("loses-no-code", cases=fixtures.WHOLE)
def loses_no_code(call: Call, case: Case) -> None:
    """With an end id, shifting the result back gives the codes again."""
    delayed, (requests, codebooks, frames) = call(**case), case["codes"].shape
    same_shape((requests, codebooks, frames + max(case["delays"])), delayed.shape)
    same(case["codes"], undelay_codes(delayed, case["delays"]), "the result, shifted back,")


op.matches("long-delays-do-not-wrap", "A delay may be longer than the codes.", fixtures.SHORT)
op.matches("every-id-is-a-code", "No id is taken for a marker, or narrowed.", fixtures.ODD)
op.sweep("every-delay", "Every pair of short delays is right on short codes.", fixtures.sweeps)
