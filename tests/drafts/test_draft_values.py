"""Values worked out from the ops' definitions, for the references and the vectorised port."""

from functools import partial

import numpy as np
import pytest

from portproof.adapters.helpers.vectorised import beam_copy, drafts
from portproof.fixtures import accept_draft_ids, accept_draft_logits, accept_draft_paths
from portproof.fixtures.copy_beam_hypotheses import buffers
from portproof.reference.accept_draft_ids import accept_draft_ids as ids_reference
from portproof.reference.accept_draft_logits import accept_draft_logits as logits_reference
from portproof.reference.accept_draft_paths import accept_draft_paths as paths_reference
from portproof.reference.copy_beam_hypotheses import copy_beam_hypotheses as copy_reference


def both(reference, topic=drafts):
    port = partial(getattr(topic, reference.__name__), np)
    return pytest.mark.parametrize("function", [reference, port], ids=["reference", "port"])


@both(ids_reference)
@pytest.mark.parametrize(
    ("arguments", "tokens"),
    [
        (([5, 6], [5, 6, 9]), [5, 6, 9]),
        (([5, 1, 7], [5, 6, 7, 8]), [5, 6]),
        (([5, 6], [5, 6, 9], -1, 0), [5]),
        (([5, 6], [5, 6, 9], -1, 1), [5, 6]),
        (([5, 2, 7], [5, 2, 7, 8], 2), [5, 2]),
        (([0, 6], [0, 6, 7], 0), [0]),
        (([5, -1, 7], [5, 0, 7, 8]), [5, 0]),
    ],
)
def test_linear_drafts(function, arguments, tokens):
    ids, lengths = function(**accept_draft_ids.one(*arguments))
    assert ids[0, : lengths[0]].tolist() == tokens


@both(ids_reference)
def test_results_come_in_the_order_of_the_slots(function):
    ids, lengths = function(
        draft_ids=np.int32([[1], [-7], [3]]),
        draft_lengths=np.int32([1, 99, 1]),
        target_ids=np.int32([[1, 2], [0, 0], [4, 5]]),
        end_ids=np.int32([-1, 0, 1]),
        batch_slots=np.int32([2, 0]),
    )
    assert (lengths.tolist(), ids[0, 0], ids[1].tolist()) == ([1, 2], 4, [1, 2])


@both(paths_reference)
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (([5], [5, 9], [[0, 1]]), ([5, 9], 0, False)),
        (([5], [5, 9], [[0, 1]], 9), ([5], 0, True)),
        (([2], [2, 9], [[-1, -1], [0, 1]], 2), ([], 1, True)),
        (([5, 5], [5, 7, 8], [[0, 2], [0, 1]]), ([5, 8], 0, False)),
        (([5, 6, 7], [6, 1, 0, 1], [[0, 1, 3], [0, 2, -1]]), ([6, 0], 1, False)),
        (([5, 5, 2], [5, 2, 8, 1], [[0, 1, 3], [0, 2, -1]], 2), ([5, 8], 1, False)),
        (([4, 3], [5, 2, 2], [[0, 1, 2]], 2), ([5], 0, False)),
    ],
)
def test_trees(function, arguments, expected):
    ids, lengths, best, finished = function(**accept_draft_paths.one(*arguments))
    assert (ids[0, : lengths[0]].tolist(), best[0], finished[0]) == expected


Q, P = [0.5, 0.25, 0.125, 0.125], [0.125, 0.375, 0.375, 0.125]


@both(logits_reference)
@pytest.mark.parametrize("dtype", accept_draft_logits.DTYPES)
@pytest.mark.parametrize(
    ("arguments", "tokens"),
    [
        # p / q is 1/4 for token 0, and the residual is (0, 1/3, 2/3, 0).
        (([0], [Q], [P, Q], [0.24], 0.6), [0, 1]),
        (([0], [Q], [P, Q], [0.26], 0), [1]),
        (([0], [Q], [P, Q], [0.26], 0.33), [1]),
        (([0], [Q], [P, Q], [0.26], 0.34), [2]),
        (([0], [Q], [P, Q], [0.26], accept_draft_logits.HIGHEST_DRAW), [2]),
        (([3], [Q], [P, Q], [accept_draft_logits.HIGHEST_DRAW], 0.9), [3, 3]),
        (([0], [[0.5, 0.5]], [[0, 1], [1, 0]], [0], 0), [1]),
        (([-1], [[0, 0]], [[0.5, 0.5], [0, 1]], [0], 0.25), [0]),
    ],
)
def test_speculative_sampling(function, dtype, arguments, tokens):
    ids, lengths = function(**accept_draft_logits.one(*arguments, dtype))
    assert ids[0, : lengths[0]].tolist() == tokens


@both(copy_reference, beam_copy)
def test_the_copy_keeps_bits_in_storage_of_its_own(function):
    case = buffers(0, 2, 3, 4)
    case["min_scores"].view(np.uint32)[:] = 0x7F800001, 0x80000000
    copies = function(**case)
    assert [copy.tobytes() for copy in copies] == [array.tobytes() for array in case.values()]
    assert not any(np.shares_memory(copy, array) for copy in copies for array in case.values())
