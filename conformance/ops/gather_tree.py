"""What `gather_tree` must do.

Only one clause looks at the log-probs, so that a backend which spoils those alone shows as such.
"""

from __future__ import annotations

import inspect

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.ops._ranking import IDS, require_own_log_probs, require_ranking
from portproof.fixtures import gather_tree as fixtures
from portproof.fixtures.case import Case
from portproof.reference.gather_tree import gather_tree

op = Op(
    gather_tree,
    group="Beams",
    cases=fixtures.BATCHES,
    read=results.fields(
        ids=results.ints,
        lengths=results.ints,
        cum_log_probs=results.floats(np.float32),
        log_probs=results.floats(np.float32),
    ),
    compare=require_ranking,
    batched=list(inspect.signature(gather_tree).parameters),
    sibling=fixtures.sibling,
    independent=("parent_ids", "cum_log_probs", "end_ids", "length_penalties"),
    workloads=fixtures.WORKLOADS,
)


@op.must("nvidia-vectors", cases=fixtures.PUBLISHED)
def nvidia_vectors(call: Call, case: Case) -> None:
    """The two vectors of NVIDIA's own test give the ids that it expects."""
    require_ranking(case, call(**case), ["ids"])


@op.must("picks-the-best-beams")
def picks_the_best_beams(call: Call, case: Case) -> None:
    """The best W beams come out, best first, with their ids, lengths and cumulative log-probs."""
    require_ranking(case, call(**case), IDS)


@op.must("log-probs-follow-their-beam")
def log_probs_follow_their_beam(call: Call, case: Case) -> None:
    """Each beam's log-probs are those of its own generated tokens, from position 0."""
    require_own_log_probs(case, call(**case))


@op.must("penalises-generated-length", cases=fixtures.PENALTIES)
def penalises_generated_length(call: Call, case: Case) -> None:
    """The length penalty, which may be zero or negative, counts the generated tokens only."""
    require_ranking(case, call(**case), IDS)


@op.must("pools-finished-beams", cases=fixtures.POOLS)
def pools_finished_beams(call: Call, case: Case) -> None:
    """Counted finished beams compete by their stored scores, and alone once a request is done."""
    require_ranking(case, call(**case), IDS)


@op.must("ties-come-once", cases=fixtures.TIES)
def ties_come_once(call: Call, case: Case) -> None:
    """Only beams within 8 float32 ulps of each other may change places, and none comes twice."""
    require_ranking(case, call(**case), IDS)


op.refuses(
    "refuses-bad-indices", "A parent or a length out of range is refused.", fixtures.BAD, "should"
)
