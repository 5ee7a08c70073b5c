"""How the speech pipeline cuts a long clip, and joins the transcripts of its chunks."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from portproof.adapters.backend import Function
from portproof.adapters.transformers import BACKEND

_PIPELINE = "transformers.pipelines.automatic_speech_recognition"
_MERGE = "_find_longest_common_sequence"


class _Clip:
    """Stands for the audio at these samples. It can be sliced, and takes no memory."""

    def __init__(self, samples: range) -> None:
        self.samples, self.shape = samples, (len(samples),)

    def __getitem__(self, part: slice) -> _Clip:
        return _Clip(self.samples[part])


class _PassThrough:
    """Stands for a feature extractor."""

    sampling_rate = 16_000

    def __call__(self, chunk: _Clip, **_: Any) -> dict[str, _Clip]:
        return {"input_values": chunk}


@BACKEND.entry("overlap_spans", "default", f"{_PIPELINE}:chunk_iter", facet="strides")
def _strides(chunk_iter: Any, device: str) -> Function:
    def strides(num_samples: int, chunk_samples: int, overlap_samples: int) -> Any:
        clip, left = _Clip(range(num_samples)), overlap_samples // 2
        found = []
        for chunk in chunk_iter(clip, _PassThrough(), chunk_samples, left, overlap_samples - left):
            samples = chunk["input_values"].samples
            found.append([samples.start, samples.stop, *chunk["stride"][1:], chunk["is_last"]])
        return found

    return strides


@BACKEND.entry("overlap_spans", "default", f"{_PIPELINE}:chunk_iter")
def _overlap_spans(chunk_iter: Any, device: str) -> Function:
    strides = _strides(chunk_iter, device)

    def overlap_spans(num_samples: int, chunk_samples: int, overlap_samples: int) -> Any:
        return [span[:2] for span in strides(num_samples, chunk_samples, overlap_samples)]

    return overlap_spans


@BACKEND.entry("merge_overlap", "pipeline", f"{_PIPELINE}:{_MERGE}")
def _pipeline_merge(merge: Any, device: str) -> Function:
    tokenizer = SimpleNamespace(all_special_ids=[])

    def merge_overlap(pieces: Sequence[Sequence[int]]) -> Any:
        return merge([np.array([piece], np.int64) for piece in pieces], tokenizer).tolist()

    return merge_overlap


@BACKEND.entry(
    "merge_overlap",
    "whisper",
    f"transformers.models.whisper.tokenization_whisper:{_MERGE}",
    absent="<4.27",
)
def _whisper_merge(merge: Any, device: str) -> Function:
    return lambda pieces: merge(pieces)
