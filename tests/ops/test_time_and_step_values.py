"""Worked values of the references for times, beam steps, delays, capped spans and Conformers."""

import numpy as np
import pytest

from portproof.reference.backtrack_beams import backtrack_beams
from portproof.reference.beam_step import beam_step
from portproof.reference.capped_spans import capped_spans
from portproof.reference.clip_times import clip_times
from portproof.reference.conformer_tokens import conformer_tokens
from portproof.reference.delay_codes import delay_codes
from portproof.reference.merge_by_time import merge_by_time
from portproof.reference.salm_tokens import salm_tokens
from portproof.reference.undelay_codes import undelay_codes


@pytest.mark.parametrize(
    ("word", "expected"),
    [((1, 2), (1, 2)), ((2, 3), (5, 6)), ((1, 3), (1, 6)), ((2, 2), (5, 5)), ((5, 30), (8, 9))],
)
def test_a_word_returns_to_the_clip(word, expected):
    assert clip_times([[(0, 20), (50, 90)]], [[word]], 10) == [[expected]]


def test_a_stretch_heard_twice_is_nine_tokens():
    pieces = [[7, 1, 2, 3, 5, 6, 7, 1], [7, 1, 2, 4, 5, 6, 7, 1, 2]]
    times = [[(10 * n, 10 * n + 10) for n in range(len(piece))] for piece in pieces]
    assert merge_by_time(pieces, times) == ([7, 1, 2, 3, 5, 6, 7, 1, 2], times[1])


def test_an_ending_is_set_aside_and_the_next_best_goes_on():
    log_probs = np.array([[[-1, -3, -4], [-9, -1, -5]]], np.float32)
    found = beam_step(log_probs, np.array([[0, -1]], np.float32), np.array([0], np.int32))
    assert [part.tolist() for part in found] == [[[1, 1]], [[1, 0]], [[-2, -3]], [[-1, -np.inf]]]


def test_steps_make_a_tree_whose_beams_add_up_to_their_scores():
    table = -np.random.default_rng(0).random((6, 9), np.float32)
    scores, end = np.array([[0, -np.inf, -np.inf]], np.float32), np.array([0], np.int32)
    ids, parents = np.empty((2, 1, 3, 6), np.int32)
    for step, row in enumerate(table):
        ids[..., step], parents[..., step], scores, _ = beam_step(
            np.tile(row, (1, 3, 1)), scores, end
        )
    (beams,) = backtrack_beams(ids, parents, np.array([6], np.int32), end)
    assert table[range(6), beams].cumsum(axis=1)[:, -1].tolist() == scores[0].tolist()


def test_codes_are_delayed_and_come_back():
    codes = np.array([[[1, 2], [3, 4]]])
    assert delay_codes(codes, [0, 1], [7, 8], None).tolist() == [[[1, 2], [8, 3]]]
    delayed = delay_codes(codes, [0, 1], [7, 8], 9)
    assert delayed.tolist() == [[[1, 2, 9], [8, 3, 4]]]
    assert undelay_codes(delayed, [0, 1]).tolist() == codes.tolist()


def test_a_tail_folds_only_under_the_cap():
    assert capped_spans(3, 2, 2, 2) == [(0, 2), (2, 3)]
    assert capped_spans(3, 2, 2, 3) == [(0, 3)]


def test_a_second_of_audio_by_the_encoders_settings():
    settings = [(8, False), (4, False), (8, True)]
    assert [conformer_tokens(16_000, 160, *pair) for pair in settings] == [13, 25, 14]
    for samples in range(320, 9000, 79):
        assert conformer_tokens(samples, 160, 8, False) == salm_tokens(samples, None)
