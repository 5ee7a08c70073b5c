"""How vLLM's transcription server cuts a long clip."""

from __future__ import annotations

from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.signals import CannotCheck
from portproof.adapters.vllm import BACKEND


@BACKEND.entry("quiet_spans", "default", "vllm.multimodal.audio:split_audio")
def _quiet_spans(split: Any, device: str) -> Function:
    def quiet_spans(
        samples: Any, max_samples: int, search_samples: int, window_samples: int
    ) -> Any:
        # Upstream takes seconds and truncates them, which a rate of 1 keeps exact.
        chunks = split(samples, 1, max_samples, search_samples, window_samples)
        return [_span(chunk, samples) for chunk in chunks]

    return quiet_spans


def _span(chunk: Any, samples: Any) -> tuple[int, int]:
    """Where a chunk lies in the clip of which it is a view."""
    if chunk.base is None:
        raise CannotCheck("split_audio returned a copy, which does not say where it was cut")
    begin = (chunk.ctypes.data - samples.ctypes.data) // samples.strides[-1]
    return begin, begin + chunk.shape[-1]
