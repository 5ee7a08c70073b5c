"""Known values for `embed_codes`, and what its comparison allows."""

import ml_dtypes
import numpy as np
import pytest

from portproof.conformance.authoring.compare import Violation
from portproof.conformance.ops.embed_codes import op
from portproof.fixtures import embed_codes as fixtures
from portproof.fixtures.case import Case
from portproof.reference.embed_codes import embed_codes


def test_rows_are_summed_and_minus_one_adds_nothing():
    text = np.array([[np.nan, np.nan], [1, 2]], np.float32)
    audio = np.array([[[10, 20], [30, 40]], [[100, 200], [np.nan, np.nan]]], np.float32)
    codes = np.array([[[1, -1, -1], [1, 0, -1], [0, -1, -1]]])
    result = embed_codes(codes, text, audio)
    assert result.dtype == np.float32
    assert result.tolist() == [[[131, 242], [10, 20], [0, 0]]]


def accepts(terms, answer, dtype=ml_dtypes.bfloat16):
    rows = np.array(terms, ml_dtypes.bfloat16).reshape(-1, 1, 1)
    case = Case(codes=np.zeros((1, len(rows), 1), int), text_table=rows[0], audio_tables=rows[1:])
    try:
        op.compare(case, np.full((1, 1, 1), answer, dtype))
    except Violation:
        return False
    return True


@pytest.mark.parametrize(
    ("terms", "allowed", "refused"),
    [
        ([256, 1, 1], [256, 258], [255, 262]),
        ([200, 1, 1], [202], [201, 203]),
        ([1, -1], [0.0, -0.0], [2**-20, np.nan]),
    ],
)
def test_only_sums_that_can_round_have_room(terms, allowed, refused):
    assert [answer for answer in [*allowed, *refused] if accepts(terms, answer)] == allowed


def test_a_wider_result_is_refused():
    assert not accepts([1, 1], 2, np.float32)


def test_exact_fixtures_leave_no_room():
    assert not any(op.bounds(case).any() for case in fixtures.EXACT.fixed("quick"))
