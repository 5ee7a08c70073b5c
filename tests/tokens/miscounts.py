"""A port with an entry for each kind of miscount. Entries named `right_*` use a freedom instead."""

import math

import numpy as np

from portproof.reference import llava_next_image_tokens as _next
from portproof.reference import llava_onevision_image_tokens as _onevision
from portproof.reference.gemma3_image_tokens import gemma3_image_tokens as _gemma3
from portproof.reference.phi4_audio_tokens import phi4_audio_tokens as _phi4
from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens as _qwen3


def conformer_tokens__never_causal(num_samples, hop_samples, subsampling_factor, causal):
    return math.ceil(num_samples // hop_samples / subsampling_factor)


def whisper_frames__ceil_for_floor(num_samples):
    return math.ceil(min(num_samples, 480_000) / 160)


def whisper_frames__by_way_of_seconds(num_samples):
    return int(min(num_samples, 480_000) / 16_000 * 100)


def qwen2_audio_tokens__never_cut(num_samples):
    return (math.ceil(num_samples / 160) + 1) // 4


def qwen2_audio_tokens__floor_for_ceil(num_samples):
    return (min(num_samples, 480_000) // 160 + 1) // 4


def qwen3_audio_tokens__right_padded(num_samples):
    return _qwen3(num_samples + 159)


def qwen3_audio_tokens__nearest_hop(num_samples):
    return _qwen3(num_samples + 80)


def qwen3_audio_tokens__no_blocks(num_samples):
    return math.ceil(num_samples // 160 / 8)


def qwen3_audio_tokens__float32(num_samples):
    return _qwen3(int(np.float32(num_samples)))


def phi4_audio_tokens__float32(num_samples):
    return _phi4(int(np.float32(num_samples)))


def phi4_audio_tokens__uint32(num_samples):
    return _phi4(num_samples % 2**32 + 400 * (num_samples >= 2**32))


def gemma3_image_tokens__right_as_array(sizes, pan_and_scan):
    return np.array(_gemma3(sizes, pan_and_scan), np.uint16)


def gemma3_image_tokens__crops_of_the_first(sizes, pan_and_scan):
    return _gemma3(sizes[:1], pan_and_scan) * len(sizes)


def gemma3_image_tokens__always_scans(sizes, pan_and_scan):
    return _gemma3(sizes, True)


def gemma3_image_tokens__half_to_even(sizes, pan_and_scan):
    return _gemma3([(min(s), max(s) - (2 * max(s) == 5 * min(s))) for s in sizes], pan_and_scan)


def _unpadded(tiling, height, width, scale, grid=None):
    rows, columns = (n * tiling.patches for n in grid or tiling.best_grid(height, width))
    if width * rows > height * columns:
        return rows - (rows - int(scale(height, columns, width))) // 2 * 2, columns
    return rows, columns - (columns - int(scale(width, rows, height))) // 2 * 2


def _truncated(side, over, under):
    return side * (over / under)


def _rounded(side, over, under):
    return round(side * (over / under), 7)


def _shrunk(rows, columns, divide=lambda side, ratio: side // ratio):
    ratio = math.sqrt(rows * columns / 6561)
    if ratio > 1.1:
        rows, columns = int(divide(rows, ratio)), int(divide(columns, ratio))
    return _onevision.TILING.tokens(rows, columns)


def llava_next_image_tokens__right_rounded(height, width):
    return _next.TILING.tokens(*_unpadded(_next.TILING, height, width, _rounded))


def llava_next_image_tokens__truncated(height, width):
    return _next.TILING.tokens(*_unpadded(_next.TILING, height, width, _truncated))


def llava_next_image_tokens__wrong_at_one_size(height, width):
    return _next.llava_next_image_tokens(height, width) + ((height, width) == (352, 110))


def llava_onevision_image_tokens__truncated(height, width):
    return _shrunk(*_unpadded(_onevision.TILING, height, width, _truncated))


def llava_onevision_image_tokens__rounded_quotient(height, width):
    return _shrunk(*_onevision.TILING.unpadded(height, width), lambda side, ratio: side / ratio)


def llava_onevision_image_tokens__exact_canvas(height, width):
    def merit(grid):
        rows, columns = 384 * grid[0], 384 * grid[1]
        kept = min(rows * (width * rows // height), columns * (height * columns // width))
        return min(kept, height * width), -rows * columns

    grid = max(_onevision.TILING.grids, key=merit)
    return _shrunk(*_unpadded(_onevision.TILING, height, width, _rounded, grid))
