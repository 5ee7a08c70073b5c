"""Known values for the beam references, and what the comparison of `gather_tree` allows."""

import numpy as np
import pytest

from portproof.conformance.authoring.compare import Violation
from portproof.conformance.ops._ranking import IDS, require_own_log_probs, require_ranking
from portproof.conformance.ops.gather_tree import op
from portproof.fixtures import gather_tree as fixtures
from portproof.fixtures.case import Case
from portproof.reference.backtrack_beams import backtrack_beams
from portproof.reference.gather_tree import gather_tree


def test_backtracking_follows_parents_and_stops():
    ids = np.array([[[1, 2, 3, 7], [4, 9, 6, 8]]], np.int32)
    parents = np.array([[[0, 1, 1, 0], [0, 0, 0, 1]]], np.int32)
    result = backtrack_beams(ids, parents, np.array([3]), np.array([9]))
    assert result.tolist() == [[[1, 9, 9, 9], [4, 2, 6, 9]]]


@pytest.mark.parametrize(("case", "ids"), list(fixtures.published()))
def test_nvidia_vectors(case, ids):
    assert gather_tree(**case)[0].tolist() == ids.tolist()


def request(finished_score=-1.25, done=False):
    """Live beams [7, 4, 2] and [7, 4], which score −1 and −3, and a finished beam [7, 8, 9]."""
    return Case(
        step_ids=np.int32([[[7, 1, 2, 5], [7, 4, 6, 5]]]),
        parent_ids=np.int32([[[0, 0, 1, 99], [0, 1, 99, 99]]]),
        step_log_probs=np.float32([[[0, -1, -2, 0], [0, -4, -6, 0]]]),
        lengths=np.int32([[3, 2]]),
        cum_log_probs=np.float32([[-2, -3]]),
        prompt_lengths=np.int32([1]),
        end_ids=np.int32([0]),
        length_penalties=np.float32([1]),
        done=np.array([done]),
        finished_ids=np.int32([[[7, 8, 9, 5], [7, 3, 5, 5], [5] * 4, [5] * 4]]),
        finished_log_probs=np.float32([[[0, -8, -9, 0], [0, -3, 0, 0], [0] * 4, [0] * 4]]),
        finished_lengths=np.int32([[3, 2, 0, 0]]),
        finished_cum_log_probs=np.float32([[-50, -60, 0, 0]]),
        finished_scores=np.float32([[finished_score, -0.5, 0, 0]]),
        finished_counts=np.int32([2 if done else 1]),
    )


def test_live_and_finished_beams_are_ranked_together():
    ids, lengths, cum_log_probs, log_probs = gather_tree(**request())
    assert ids.tolist() == [[[7, 4, 2, 0], [7, 8, 9, 0]]]
    assert lengths.tolist() == [[3, 3]]
    assert cum_log_probs.tolist() == [[-2, -50]]
    assert log_probs[..., :2].tolist() == [[[-4, -2], [-8, -9]]]


def test_a_done_request_has_only_finished_beams():
    assert gather_tree(**request(done=True))[0].tolist() == [[[7, 3, 0, 0], [7, 8, 9, 0]]]


def in_order(case, ranks):
    return op.read([part[:, ranks] for part in gather_tree(**case)])


def test_beams_within_8_ulps_may_swap():
    near, far = request(-1 - 8 * 2**-23), request(-1 - 9 * 2**-23)
    require_ranking(near, in_order(near, [1, 0]))
    with pytest.raises(Violation, match="ranked above"):
        require_ranking(far, in_order(far, [1, 0]))


def test_a_tied_beam_may_not_come_twice():
    with pytest.raises(Violation, match="twice"):
        require_ranking(request(-1), in_order(request(-1), [0, 0]))


def test_log_probs_are_judged_apart_and_their_tail_is_free():
    case = request()
    answer = in_order(case, [0, 1])
    answer.log_probs[..., 2:] = np.nan
    require_ranking(case, answer)
    require_own_log_probs(case, in_order(case, [1, 0]))
    answer.log_probs[0, 1, 1] = -1
    require_ranking(case, answer, IDS)
    for check in (require_ranking, require_own_log_probs):
        with pytest.raises(Violation) as caught:
            check(case, answer)
        assert caught.value.at == "log_probs[0, 1][1]"
