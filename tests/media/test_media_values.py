"""The references give values that were worked out apart from them."""

import ml_dtypes
import numpy as np
import pytest

from portproof.reference.beam_score import beam_score
from portproof.reference.image_attention_mask import image_attention_mask
from portproof.reference.load_code_tables import load_code_tables
from portproof.reference.merge_multimodal import merge_multimodal
from portproof.reference.merge_overlap import merge_overlap
from portproof.reference.quiet_spans import quiet_spans


def test_a_pause_in_the_last_window_is_found():
    samples = np.ones(480_001, np.float32)
    samples[478_400:480_000] = 0
    assert quiet_spans(samples, 480_000, 16_000, 1_600) == [(0, 478_400), (478_400, 480_001)]
    assert quiet_spans(samples[:-1], 480_000, 16_000, 1_600) == [(0, 480_000)]


def test_nan_is_not_quiet():
    samples = np.array([9, np.nan, 2, 1, 3, 9], np.float32)
    assert quiet_spans(samples, 5, 4, 1) == [(0, 3), (3, 6)]


@pytest.mark.parametrize(
    ("pieces", "merged"),
    [
        ([[1, 2], [1, 2, 3]], [1, 2, 3]),
        ([[1, 0, 2], [3, 0, 4]], [1, 0, 2, 3, 0, 4]),
        ([[7, 112], [12, 9]], [7, 112, 12, 9]),
        ([[1, 2, 3], [2, 3, 4, 5], [4, 5, 6]], [1, 2, 3, 4, 5, 6]),
    ],
)
def test_merges(pieces, merged):
    assert merge_overlap(pieces) == merged


def test_tables_are_rounded_to_even():
    checkpoint = {"emb.0.weight": np.float32([[259]]), "text_emb.weight": np.float32([[257]])}
    empty = np.zeros((1, 1, 1), ml_dtypes.bfloat16)
    text, audio, loaded = load_code_tables(checkpoint, empty[0], empty)
    assert (text.item(), audio.item(), sorted(loaded)) == (256, 260, sorted(checkpoint))


def test_a_video_and_its_sound_alternate():
    video, sound = np.float32([[1], [2]]), np.float32([[3]])
    text, types = np.full((1, 4, 1), 9, np.float32), np.int32([[2, 3, 2, 0]])
    assert merge_multimodal(text, types, [video, sound], [2, 3]).ravel().tolist() == [1, 3, 2, 9]


@pytest.mark.parametrize(
    ("window", "rows"),
    [(None, "11000 11000 11100 11111 11111"), (2, "11000 11000 01100 00111 00011")],
)
def test_masks(window, rows):
    (mask,) = image_attention_mask(np.array([[1, 1, 0, 1, 1]], bool), window)
    assert " ".join("".join(map(str, row)) for row in mask.astype(int)) == rows


def test_scores():
    cums, lengths = np.full((3, 1), -8, np.float32), np.int32([[4], [104], [3]])
    scores = beam_score(cums, lengths, np.int32([0, 100, 1]), np.float32([0.5, 1, -2]))
    assert scores.ravel().tolist() == [-4, -2, -32]
