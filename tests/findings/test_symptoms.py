"""A bundled known failure excuses its own wrong answer, and no other in its region.

`tests/upstream/test_planted_answers.py` shows the same through the real backends.
"""

from dataclasses import replace
from fnmatch import fnmatch

import numpy as np
import pytest
from planting import spoilt

from portproof.conformance.discovery import registry
from portproof.conformance.known.catalogue import bundled, ledger
from portproof.conformance.known.causes import long_audio, tokens
from portproof.conformance.known.symptoms import KINDS, Symptom
from portproof.conformance.verdicts.options import Options
from portproof.fixtures.case import Case
from portproof.reference.qwen_image_grid import qwen_image_grid

#: One with no case is given an empty one inside its region, which leaves it all to the symptom.
KNOWN = [k if k.case else replace(k, region=lambda: True) for k in bundled()[1]]
each_entry = pytest.mark.parametrize("known", KNOWN, ids=lambda k: f"{k.finding}-{k.clause}")


def right_answer(known):
    """To its case, or for bad input to the valid case next to it. A facet has no reference, so
    there a plain count stands for it."""
    op, case = registry.op(known.op), known.example or Case()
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
    assert not known.explains(
        Symptom(known.example or Case(), kind, "NotImplementedError: planted")
    )


@each_entry
def test_a_planted_answer_is_not_excused(known):
    right = right_answer(known)
    for answer in (-7, spoilt(right), np.zeros(3), [[-7]]):
        seen = known.example or Case(), "wrong", "result differs", answer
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


def explained(clause, case, actual, tokens, model_type="a_new_family"):
    """The findings that explain a wrong count of vLLM's, in a family that no finding lists."""
    symptom = Symptom(Case(case), "wrong", "the count differs", actual, tokens=tokens)
    return {
        known.finding
        for known in ledger(Options()).known
        if known.backend == "vllm" and known.op == clause.partition(".")[0]
        if not known.models or any(fnmatch(model_type, name) for name in known.models)
        if known.excuses(registry.clause(clause)) and known.explains(symptom)
    }


def test_a_finding_goes_with_its_cause_whatever_the_family_and_its_settings():
    """The answers are those of vLLM for a Qwen2.5-VL folder with a max_pixels of 1,003,520."""

    def tokens(*size, max_pixels=1_003_520):
        *frames, height, width = size
        rows, columns = qwen_image_grid(height, width, 14, 2, 3136, max_pixels)
        return rows * columns // 4 * (frames[0] // 2 if frames else 1)

    video, most = {"num_frames": 32, "height": 720, "width": 1280}, "video_tokens.within-maximum"
    halved = {**video, "options": {"max_pixels": 501_760}}
    few_frames = {"video-maximum-is-a-few-frames"}
    assert explained(most, video, 8960, tokens) == few_frames
    assert explained(f"{most}-with-options", halved, 4480, tokens) == few_frames
    for other in (8960 + 7, 8960 - 1, 4480, 1280, 16_000):
        assert explained(most, video, other, tokens) == set(), other

    image, clause = {"height": 1288, "width": 2884}, "image_tokens.follows-options"
    whole = {**image, "options": {"do_resize": False}}
    assert explained(clause, whole, 1219, tokens) == {"vllm-estimator-ignores-options"}
    assert explained(clause, {**image, "options": halved["options"]}, 1219, tokens) == set()
