"""Known values for the span and SALM references."""

import numpy as np
import pytest

from portproof.reference.chunk_spans import chunk_spans
from portproof.reference.overlap_spans import overlap_spans, overlap_spans_strides
from portproof.reference.salm_samples_for_tokens import salm_samples_for_tokens
from portproof.reference.salm_tokens import salm_tokens, salm_tokens_batch


@pytest.mark.parametrize(
    ("arguments", "spans"),
    [
        ((0, 4, 2), [(0, 0)]),
        ((1, 4, 2), [(0, 1)]),
        ((8, 4, 2), [(0, 4), (4, 8)]),
        ((9, 4, 2), [(0, 4), (4, 9)]),
        ((10, 4, 2), [(0, 4), (4, 8), (8, 10)]),
        ((7, 2, 6), [(0, 2), (2, 4), (4, 7)]),
        ((4, 2, 3), [(0, 4)]),
        ((2**32 + 1, 2**32, 1), [(0, 4_294_967_296), (4_294_967_296, 4_294_967_297)]),
    ],
)
def test_chunk_spans(arguments, spans):
    assert chunk_spans(*arguments) == spans


@pytest.mark.parametrize(
    ("arguments", "spans"),
    [
        ((0, 4, 1), []),
        ((1, 6, 4), [(0, 1)]),
        ((7, 4, 1), [(0, 4), (3, 7)]),
        ((8, 4, 1), [(0, 4), (3, 7), (6, 8)]),
        ((120_000, 160_000, 53_334), [(0, 120_000)]),
        ((640_001, 400_000, 80_000), [(0, 400_000), (320_000, 640_001)]),
        (
            (1_385_995, 480_000, 160_000),
            [(0, 480_000), (320_000, 800_000), (640_000, 1_120_000), (960_000, 1_385_995)],
        ),
    ],
)
def test_overlap_spans(arguments, spans):
    assert overlap_spans(*arguments) == spans


def test_strides_split_an_odd_overlap():
    assert overlap_spans_strides(9, 5, 3) == [
        (0, 5, 0, 2, False),
        (2, 7, 1, 2, False),
        (4, 9, 1, 0, True),
    ]


@pytest.mark.parametrize(
    ("samples", "chunk", "tokens"),
    [
        (0, None, 1),
        (159, None, 1),
        (1439, None, 1),
        (1440, None, 2),
        (16_000, None, 13),
        (57_600_000, None, 45_000),
        (639, 1, 1),
        (640, 1, 2),
        (32_000, 16_000, 26),
        (480_159, 480_000, 375),
        (480_160, 480_000, 376),
        (16_319, 16_000, 13),
        (16_320, 16_000, 14),
    ],
)
def test_salm_tokens(samples, chunk, tokens):
    assert salm_tokens(samples, chunk) == tokens


def test_batch_rows_name_their_chunk_and_place():
    first, second = salm_tokens_batch([320, 1920], 1600, "float16")
    assert first.dtype == np.float16
    assert first.tolist() == [[0, 0, 0, 0, 0]]
    assert second.tolist() == [[16, 0, 0, 0, 0], [16, 0, 0, 0, 1], [16, 6, 64, 0, 0]]


@pytest.mark.parametrize(
    ("tokens", "chunk", "samples"),
    [
        (-3, None, 1),
        (1, 16_000, 1),
        (2, None, 1440),
        (2, 1, 640),
        (14, 16_000, 16_320),
        (376, 480_000, 480_160),
        (45_000, None, 57_598_880),
    ],
)
def test_salm_samples_for_tokens(tokens, chunk, samples):
    assert salm_samples_for_tokens(tokens, chunk) == samples


def test_an_hour_is_the_limit():
    with pytest.raises(ValueError, match="an hour"):
        salm_samples_for_tokens(45_001, None)


@pytest.mark.parametrize("chunk", [1, 321, 1120, 1121, 1439, 1440])
def test_the_count_never_falls_so_bisection_holds(chunk):
    assert np.diff([salm_tokens(samples, chunk) for samples in range(5000)]).min() == 0
