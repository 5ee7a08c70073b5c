"""Porters' faults that only a clause common to all ops can show."""

import pytest

from mutation.record import Outcome
from mutation.subjects import porters_faults
from mutation.trial import Trials


@pytest.mark.parametrize(
    ("op", "fault", "clause"),
    [
        ("backtrack_beams", "memo-ignores-the-end-ids", "nothing-leaks"),
        ("beam_score", "memo-ignores-the-log-probs", "nothing-leaks"),
        ("embed_codes", "cleans-nan-in-place", "leaves-inputs-unchanged"),
    ],
)
def test_a_common_clause_catches_it(op, fault, clause):
    subject = porters_faults(op)
    outcome = Trials(subject.backend, op).run(subject.mutants[fault], clause)
    assert outcome == Outcome("fail", clause)
