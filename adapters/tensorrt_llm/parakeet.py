"""How TensorRT-LLM cuts a clip for its Parakeet encoder, and counts the tokens.

It pads a short tail to a minimum, where NeMo joins it to the chunk before. That is a convention,
so the two are compared only on clips that have no short tail.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.tensorrt_llm import BACKEND, BEFORE_1_3

_EXTRACTOR = "tensorrt_llm._torch.models.modeling_parakeet:ParakeetExtractor"
#: Upstream's minimum tail of 0.1 s.
_MIN_TAIL = 1600


def _extractor() -> Any:
    config = StandIn(
        num_mel_bins=128,
        sampling_rate=16_000,
        subsampling_factor=8,
        subsampling_conv_kernel_size=3,
        subsampling_conv_stride=2,
    )
    return resolve(_EXTRACTOR)(config)


def _declines(arguments: Mapping[str, Any]) -> str | None:
    samples, chunk = arguments["num_samples"], arguments["chunk_samples"]
    if chunk is None:
        return "it always cuts a clip into chunks"
    if samples < 0 or chunk < 1:
        return "its length comes from an array, and its chunk is a constant"
    if "min_tail_samples" not in arguments and chunk > 160 * 2**24:
        return "it counts a chunk's frames in float32, which its own chunk of 30 s allows"
    tail = samples % chunk or min(samples, chunk)
    if tail < max(1, arguments.get("min_tail_samples", _MIN_TAIL)):
        return "it pads a short tail or clip, which is another convention"
    return None


@BACKEND.entry(
    "chunk_spans",
    "parakeet",
    f"{_EXTRACTOR}._clip_sizes",
    absent=BEFORE_1_3,
    unsupported=_declines,
    note="upstream gives the chunks' sizes, and the adapter lays them end to end",
)
def _spans(clip_sizes: Function, device: str) -> Function:
    extractor = _extractor()

    def chunk_spans(num_samples: int, chunk_samples: int, min_tail_samples: int) -> Any:
        extractor._clip_target_samples = chunk_samples
        extractor._tail_min_samples = min_tail_samples
        return list(pairwise(accumulate(clip_sizes(extractor, num_samples), initial=0)))

    return chunk_spans


@BACKEND.entry(
    "salm_tokens",
    "parakeet",
    f"{_EXTRACTOR}.audio_token_count",
    absent=BEFORE_1_3,
    unsupported=_declines,
    limit=20_000,
)
def _tokens(audio_token_count: Function, device: str) -> Function:
    extractor = _extractor()

    def salm_tokens(num_samples: int, chunk_samples: int) -> Any:
        extractor._clip_target_samples = chunk_samples
        return audio_token_count(extractor, num_samples)

    return salm_tokens
