"""The token references, against counts from public reports and from the publishers' code."""

import pytest

from portproof.reference.gemma3_image_tokens import gemma3_image_tokens
from portproof.reference.llava_next_image_tokens import llava_next_image_tokens
from portproof.reference.llava_onevision_image_tokens import llava_onevision_image_tokens
from portproof.reference.phi4_audio_tokens import phi4_audio_tokens
from portproof.reference.qwen2_audio_tokens import qwen2_audio_tokens
from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens
from portproof.reference.whisper_frames import whisper_frames


@pytest.mark.parametrize(
    ("reference", "counts"),
    [
        (whisper_frames, {799: 4, 801: 5, 64_480: 403, 479_999: 2999, 2**32: 3000}),
        (qwen2_audio_tokens, {321: 1, 960: 1, 961: 2, 16_000: 25, 480_480: 750}),
        (qwen3_audio_tokens, {1_281: 1, 1_440: 2, 16_000: 13, 640 * 160: 83, 496_001: 403}),
        (phi4_audio_tokens, {400: 1, 1_679: 1, 1_680: 2, 16_000: 13}),
    ],
)
def test_audio_counts(reference, counts):
    assert {length: reference(length) for length in counts} == counts


@pytest.mark.parametrize(
    ("reference", "counts"),
    [
        (
            llava_next_image_tokens,
            {(176, 198): 1272, (88, 99): 1272, (672, 672): 2928, (1, 64): 576},
        ),
        (llava_onevision_image_tokens, {(47, 423): 1114, (1153, 1153): 7371, (1537, 1537): 7209}),
    ],
)
def test_tiled_image_counts(reference, counts):
    assert {size: reference(*size) for size in counts} == counts


def test_gemma3_counts_each_image_apart():
    sizes = [[256, 511], [256, 510], [770, 308], [430, 515], [256, 2000]]
    assert gemma3_image_tokens(sizes, pan_and_scan=True) == [768, 256, 1024, 256, 1280]
    assert gemma3_image_tokens(sizes, pan_and_scan=False) == [256] * 5


def test_phi4_refuses_a_clip_with_no_frame():
    with pytest.raises(ValueError, match="399 samples"):
        phi4_audio_tokens(399)
