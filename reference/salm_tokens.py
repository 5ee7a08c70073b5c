"""How many rows NeMo's speech language model (SALM) makes of a clip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.chunk_spans import chunk_spans

HOP_SAMPLES = 160
FRAMES_PER_TOKEN = 8
#: Two frames: the fewest that the preprocessor can normalise.
MIN_CHUNK_SAMPLES = 320
#: In the `batch` facet, sample t of clip b holds `b · CLIP_MARK + t`, which float32 keeps exact.
CLIP_MARK = 2**20


def salm_tokens(num_samples: int, chunk_samples: int | None) -> int:
    """Count the audio tokens of a 16 kHz clip, for a FastConformer that subsamples by 8.

    - One pass over n samples gives `max(1, ceil((n // 160) / 8))`. With `chunk_samples=None` that
      is the answer.
    - Otherwise raise the chunk to at least 320, cut the clip as `chunk_spans` does with a minimum
      tail of 320, and add up the passes.
    - Under 160 samples the answer is 1, though the real encoder yields no row.
    - A chunk under 1 should be refused, though an empty clip may still be answered, as NeMo's
      plugin does. Lengths are never negative.

    A port that runs the encoder on chunks may also define
    `salm_tokens_batch(lengths, chunk_samples, dtype)`, to show where their rows end up:

    1. Make a float32 batch of clips of these `lengths`, padded to the longest, in which sample t
       of clip b holds `b · 2^20 + t`. There are at most 16 clips, of 320 to 2^20 samples.
    2. Run the real code that chunks the batch, encodes the chunks and joins their rows, with an
       encoder whose output has `dtype`: `"float32"`, `"float16"` or `"bfloat16"`.
    3. Have the encoder mark its output. Each row of a chunk becomes five numbers: the three
       bytes of the chunk's first sample (`v // 65536`, `v // 256 % 256`, `v % 256`), and the two
       of the row's place in the chunk (`r // 256`, `r % 256`). Every dtype holds a byte exactly.
    4. Return what the real code returns: for each clip, an array `[tokens, 5]` of `dtype`.
    """
    return sum(_one_pass(end - begin) for begin, end in passes(num_samples, chunk_samples))


def passes(num_samples: int, chunk_samples: int | None) -> list[tuple[int, int]]:
    """The spans that the encoder is run on."""
    if chunk_samples is None:
        return [(0, num_samples)]
    if chunk_samples < 1:
        raise ValueError(f"chunk_samples is under 1: {chunk_samples}")
    return chunk_spans(num_samples, max(chunk_samples, MIN_CHUNK_SAMPLES), MIN_CHUNK_SAMPLES)


def _one_pass(num_samples: int) -> int:
    frames = num_samples // HOP_SAMPLES
    return max(1, -(-frames // FRAMES_PER_TOKEN))


def salm_tokens_batch(
    lengths: Sequence[int], chunk_samples: int | None, dtype: str
) -> list[NDArray[Any]]:
    """The right answer for the `batch` facet. NumPy knows `"bfloat16"` once ml_dtypes is loaded."""
    clips = []
    for clip, length in enumerate(lengths):
        rows = [
            [*(clip * CLIP_MARK + begin).to_bytes(3, "big"), *row.to_bytes(2, "big")]
            for begin, end in passes(length, chunk_samples)
            for row in range(_one_pass(end - begin))
        ]
        clips.append(np.array(rows).astype(dtype))
    return clips
