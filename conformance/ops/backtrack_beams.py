"""What `backtrack_beams` must do."""

from __future__ import annotations

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.fixtures import backtrack_beams as fixtures
from portproof.reference.backtrack_beams import backtrack_beams

op = Op(
    backtrack_beams,
    group="Beams",
    cases=fixtures.TREES,
    read=results.ints,
    batched=("step_ids", "parent_ids", "lengths", "end_ids"),
    sibling=fixtures.sibling,
    independent=("step_ids", "parent_ids", "lengths", "end_ids"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "Each beam is the path back from its slot, at any B, W and L.")
op.matches(
    "follows-parents", "The parent stored at step t names the slot at step t − 1.", fixtures.UNENDED
)
op.matches(
    "stops-at-the-end-id", "Everything after a beam's first end id is the end id.", fixtures.ENDED
)
op.matches(
    "stops-at-the-length",
    "A beam starts at its request's own length, and from there on holds the end id.",
    fixtures.SHORT,
)
