"""How TensorRT-LLM finds the encoder's rows that a step of prefill takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.rows import MAKES_ITEMS, as_slices, numbered
from portproof.adapters.tensorrt_llm import BACKEND

Items = Sequence[Sequence[Sequence[int]]]
_INPUTS = "tensorrt_llm.inputs.multimodal"
_UTILS = "tensorrt_llm._torch.models.modeling_multimodal_utils"


def _beyond_the_cache(arguments: Mapping[str, Any]) -> str | None:
    items = arguments["items"]
    if any(len(runs) > 1 for runs in items):
        return "it reuses a cached prefix only for models whose items are one run of placeholders"
    if items and items[-1][-1][1] > arguments["start"] + arguments["length"]:
        return "it has no chunked prefill for multimodal prompts: a step runs to the prompt's end"
    return None


@BACKEND.entry(
    "prefill_slices",
    "cached-prefix",
    f"{_UTILS}:find_uncached_mm_embeds",
    absent="!=1.0.*",
    unsupported=_beyond_the_cache,
    supplies=MAKES_ITEMS,
    timed=False,
)
def _uncached(find: Function, device: str) -> Function:
    import torch

    runtime, request = (
        resolve(f"{_INPUTS}:Multimodal{name}") for name in ("RuntimeData", "Params")
    )

    def prefill_slices(items: Items, start: int, length: int) -> Any:
        spans = runtime(
            num_cached_tokens=start,
            mm_token_positions=[begin for ((begin, _),) in items],
            mm_token_lengths=[end - begin for ((begin, end),) in items],
        )
        rows = [torch.cat([numbered(*item) for item in enumerate(items)])] if items else []
        return as_slices(find(rows, [request(multimodal_runtime=spans)]))

    return prefill_slices
