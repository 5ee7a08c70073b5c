"""How vLLM puts encoders' rows into a prompt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.supplies import blocks_graphs
from portproof.adapters.vllm import BACKEND

_MODELS = "vllm.model_executor.models"
_MODALITIES = {1: "image", 2: "video", 3: "audio"}
_GLUE = {
    "leaves-inputs-unchanged": "upstream works in place, so the adapter gives it a copy",
    **blocks_graphs("the adapter keeps the placeholders' mask on the GPU, and vLLM on the CPU"),
}


def _alternates(arguments: Mapping[str, Any]) -> str | None:
    types = np.array(arguments["token_types"].tolist())
    wanted = types[types > 0]
    given = np.repeat(arguments["item_types"], [len(item) for item in arguments["items"]])
    if len(wanted) == len(given) and (wanted != given).any():
        return "models whose items alternate do not use this function"
    return None


@BACKEND.entry(
    "merge_multimodal",
    "default",
    f"{_MODELS}.utils:_merge_multimodal_embeddings",
    arrays="torch",
    unsupported=_alternates,
    supplies=_GLUE,
)
def _merge(merge: Any, device: str) -> Function:
    def merge_multimodal(text_embeds: Any, token_types: Any, items: Any, item_types: Any) -> Any:
        # Upstream works in place, on a batch laid end to end.
        merged = merge(text_embeds.flatten(0, 1).clone(), items, token_types.flatten() > 0)
        return merged.reshape(text_embeds.shape)

    return merge_multimodal


def _needs_converting(arguments: Mapping[str, Any]) -> str | None:
    if any(item.dtype != arguments["text_embeds"].dtype for item in arguments["items"]):
        return "this function is given rows in the model's own dtype"
    return None


@BACKEND.entry(
    "merge_multimodal",
    "qwen-omni",
    f"{_MODELS}.qwen2_5_omni_thinker:merge_interleaved_embeddings",
    arrays="torch",
    unsupported=_needs_converting,
    supplies=_GLUE,
)
def _merge_interleaved(merge: Any, device: str) -> Function:
    label = resolve("vllm.multimodal.utils:set_mm_embedding_modality")

    def merge_multimodal(
        text_embeds: Any, token_types: Any, items: Sequence[Any], item_types: Sequence[int]
    ) -> Any:
        types = token_types.flatten()
        labelled = [label(x[:], _MODALITIES[t]) for x, t in zip(items, item_types, strict=True)]
        merged = merge(
            text_embeds.flatten(0, 1).clone(), labelled, types == 2, types == 3, types > 0
        )
        return merged.reshape(text_embeds.shape)

    return merge_multimodal
