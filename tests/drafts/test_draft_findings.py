"""The regions and symptoms of TensorRT-LLM's known failures hold their bug alone."""

import numpy as np

from portproof.conformance.known.unreached import (
    draw_of_0_accepts_anything,
    gather_tree_op_log_probs,
    gather_tree_op_trusts_indices,
    medusa_padding_is_token_0,
)
from portproof.fixtures import accept_draft_logits, accept_draft_paths, gather_tree
from portproof.reference import gather_tree as reference

(MEDUSA,), (DRAW,) = medusa_padding_is_token_0.KNOWN, draw_of_0_accepts_anything.KNOWN
(LOG_PROBS,), (INDICES,) = gather_tree_op_log_probs.KNOWN, gather_tree_op_trusts_indices.KNOWN


def test_the_medusa_region():
    def covers(targets):
        return MEDUSA.covers(accept_draft_paths.one([5, 6, 7], targets, [[0, 1, 3], [0, 2, -1]]))

    MEDUSA.validate()
    assert covers([6, 1, 0, 1])
    assert not any(map(covers, [[6, 1, 2, 1], [5, 7, 0, 0], [0, 0, 0, 0]]))


def test_the_region_of_a_draw_of_0():
    def covers(p, draw):
        return DRAW.covers(accept_draft_logits.one([0], [[0.5, 0.5]], [p, p], [draw], 0))

    DRAW.validate()
    assert covers([0, 1], 0)
    assert not covers([0, 1], 2**-24) and not covers([0.25, 0.75], 0)


def test_medusa_s_symptom_is_zeros_to_the_tree_s_depth():
    case = accept_draft_paths.one([5, 6, 7], [6, 1, 0, 1], [[0, 1, 3], [0, 2, -1]])
    arguments = [case[n] for n in ("draft_ids", "target_ids", "paths", "end_ids", "batch_slots")]

    def shows(ids, best=1, finished=False):
        return MEDUSA.symptom(([ids], [3], [best], [finished]), *arguments)

    assert shows([6, 0, 0])
    assert not any([shows([6, 0, 1]), shows([6, 0, 0], best=0), shows([6, 0, 0], finished=True)])


def test_a_draw_of_0_excuses_that_token_alone():
    even, ruled_out = [0.5, 0.5], [0, 1]
    case = accept_draft_logits.one([0, 0], [even] * 2, [ruled_out] * 3, [0, 0.5], 0)
    shown = [n for n in (0, 1, 2, 3) if DRAW.symptom([n], **case)]
    assert shown == [2]


def test_the_symptom_of_the_kernel_s_log_probs():
    """The answer is what release 1.0.0's kernels gave in the emulator, launched as its op does."""
    case = gather_tree._named("x", (1, 2, 3), done=0, finished=0, prompt=1)
    ids, lengths, cum_log_probs, right = reference.gather_tree(**case)
    seen = np.array([[[-0.6467446, -0.6467446, 0], [-0.6467446, -0.13229622, 0]]], np.float32)

    def shows(ids, log_probs):
        answer = ids, lengths, cum_log_probs, log_probs
        return LOG_PROBS.symptom(answer, **case)

    assert LOG_PROBS.covers(case) and not LOG_PROBS.covers(case.but(done=np.array([True])))
    assert shows(ids, seen)
    assert not any([shows(ids, right), shows(ids, seen * 2), shows(ids + 1, seen)])


def test_the_region_of_bad_indices_holds_no_valid_case():
    assert all(map(INDICES.covers, gather_tree.BAD.each("quick")))
    assert not any(map(INDICES.covers, gather_tree.POOLS.each("quick")))
