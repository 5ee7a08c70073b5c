"""A *should* clause warns of invalid input and of a lesser choice, and lets no garbage through."""

from itertools import pairwise

import numpy as np
import pytest
from verdicts.miniatures import row

from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry
from portproof.fixtures.case import Case
from portproof.reference.merge_by_time import merge_by_time

#: Those that are not about refusing, but whose cases are invalid input all the same.
ON_INVALID_INPUT = ("nan-gives-a-real-token", "nan-samples-a-real-token", "takes-int16")
LATE = """
from portproof.reference.clip_times import clip_times as right
def clip_times(chunks, times, sample_rate):
    endless = [[*spans[:-1], (spans[-1][0], 2**40)] for spans in chunks]
    cut, passed_on = right(chunks, times, sample_rate), right(endless, times, sample_rate)
    return cut if cut == passed_on else {}
"""
LONG_IMAGE = """
from portproof.reference.image_attention_mask import image_attention_mask as right
def image_attention_mask(is_image, sliding_window):
    mask, whole = right(is_image, sliding_window), right(is_image, None)
    image_last = mask | whole & whole.swapaxes(1, 2)
    return mask if (mask == image_last).all() else {}
"""
TENTHS = """
from portproof.reference.qwen_video_times import qwen_video_times as right
def qwen_video_times(**case): return right(**case) * {}
"""
PAST_THE_END = "clip_times.no-time-past-the-end"
WINDOW = "image_attention_mask.window-cuts-a-long-image"


@pytest.mark.parametrize(
    ("clause", "source", "verdict"),
    [
        (PAST_THE_END, LATE.format("cut"), "pass"),
        (PAST_THE_END, LATE.format("passed_on"), "warn"),
        (PAST_THE_END, LATE.format("[][0]"), "fail"),
        (PAST_THE_END, LATE.format("[[(a, np.nan) for a, b in c] for c in cut]"), "fail"),
        (PAST_THE_END, LATE.format("[c[:-1] for c in cut]"), "fail"),
        # The smallest case only warns.
        (PAST_THE_END, LATE.format("passed_on if len(chunks) == 1 else None"), "fail"),
        (WINDOW, LONG_IMAGE.format("image_last"), "warn"),
        (WINDOW, LONG_IMAGE.format("np.ones_like(mask)"), "fail"),
        ("qwen_video_times.prints-the-same-tenths", TENTHS.format("(1 + 1e-9)"), "warn"),
        ("qwen_video_times.prints-the-same-tenths", TENTHS.format("2"), "fail"),
    ],
    ids=lambda value: value.splitlines()[-1][-40:],
)
def test_only_a_sane_answer_is_a_mere_warning(tmp_path, clause, source, verdict):
    assert row(tmp_path, source, clause).verdict == verdict


class Raises:
    """A backend that raises on every call."""

    weights = ()

    def __init__(self):
        self.memo, self.notes = {}, {}

    def __call__(self, **case):
        raise Violation("IndexError", kind="raised")

    def in_turn(self, steps, mode="plain"):
        return [Violation("IndexError", kind="raised") for _ in steps]

    def excuses(self, case):
        return False


@pytest.mark.parametrize("op", registry.names())
def test_no_should_clause_lets_valid_input_raise(op):
    for clause in registry.op(op).clauses:
        if clause.level == "should" and clause.name not in ON_INVALID_INPUT:
            for case in list(clause.cases.each("quick"))[:1]:
                with pytest.raises((Violation, Skipped)) as caught:
                    clause.check(Raises(), case)
                assert caught.type is Skipped or caught.value.is_must, clause.id


def test_twins_that_differ_are_not_both_kept(tmp_path):
    source = """
    def merge_by_time(pieces, times):
        merged = []
        for piece in map(list, map(zip, pieces, times)):
            if merged and piece and piece[0][1][0] < merged[-1][1][1]:
                middle = piece[0][1][0] + merged[-1][1][1]
                merged = [token for token in merged if sum(token[1]) < middle]
                piece = [token for token in piece if sum(token[1]) >= middle]
                piece = piece[bool(merged and piece and merged[-1][0] == piece[0][0]) :]
            merged += piece
        return [id for id, _ in merged], [time for _, time in merged]
    """
    found = row(tmp_path, source, "merge_by_time.times-alone-make-twins")
    assert (found.verdict, found.failure.message) == ("fail", "twins are both kept")


def test_the_reference_follows_its_rules_for_any_two_short_pieces():
    op, rng = registry.op("merge_by_time"), np.random.default_rng(0)
    for _ in range(2000):
        edges = sorted((np.unique(rng.integers(0, 16, 4)).tolist() for _ in range(2)), key=min)
        times = [list(pairwise(some)) for some in edges]
        pieces = [[10 * n + at for at in range(len(some))] for n, some in enumerate(times)]
        op.compare(Case(pieces=pieces, times=times), merge_by_time(pieces, times))
