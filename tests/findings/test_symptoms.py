"""A bundled known failure excuses its own wrong answer, and no other in its region.

`tests/upstream/test_planted_answers.py` shows the same through the real backends.
"""

import numpy as np
import pytest
from planting import spoilt

from portproof.conformance.discovery import registry
from portproof.conformance.known.catalogue import bundled
from portproof.conformance.known.causes import long_audio, tokens
from portproof.conformance.known.symptoms import KINDS, Symptom

KNOWN = bundled()[1]
each_entry = pytest.mark.parametrize("known", KNOWN, ids=lambda k: f"{k.finding}-{k.clause}")


def right_answer(known):
    """To its case, or for bad input to the valid case next to it. A facet has no reference, so
    there a plain count stands for it."""
    op, case = registry.op(known.op), known.example
    try:
        return op.read(op.reference(**(case.valid or case)))
    except Exception:
        return 256


@each_entry
def test_it_pins_its_symptom(known):
    assert known.kind and set(known.kinds) < set(KINDS)
    assert known.symptom


@each_entry
@pytest.mark.parametrize("kind", ["raised", "crashed", "hung"])
def test_another_kind_of_failure_is_not_excused(known, kind):
    assert not known.explains(Symptom(known.example, kind, "NotImplementedError: planted"))


@each_entry
def test_a_planted_answer_is_not_excused(known):
    right = right_answer(known)
    for answer in (-7, spoilt(right), np.zeros(3), [[-7]]):
        seen = known.example, "wrong", "result differs", answer
        planted = Symptom(*seen, lambda: right, lambda *size, **options: right)
        assert not known.explains(planted), answer


def test_one_too_many_is_excused_and_two_are_not():
    known = next(k for k in KNOWN if k.finding == "whisper-usage-rounds-up")
    excused = [
        count
        for count in range(-7, 8)
        if known.explains(Symptom(known.example, "wrong", "result differs", count, lambda: 1))
    ]
    assert excused == [2]


def test_the_symptoms_give_what_the_scripts_print():
    assert tokens.float64_tokens("next", 88, 99) == 1224
    assert tokens.float64_tokens("onevision", 47, 423) == 1004
    assert tokens.exact_tokens("onevision", 47, 423) == 1114
    assert long_audio.merged_with_all_before([[1, 2, 3], [], [2, 3, 4]]) == [1, 2, 3, 4]
    fits = 480_000, 480_000, 160_000
    assert long_audio.runs_on([(0, 480_000), (320_000, 480_000)], *fits, once=True)
    assert not long_audio.runs_on([(0, 480_000), (320_001, 480_000)], *fits, once=True)
