"""TensorRT-LLM's merge of multimodal rows into a prompt."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.tensorrt_llm import BACKEND
from portproof.adapters.tensorrt_llm._upstream import require_arguments

_MODELS = "tensorrt_llm._torch.models"


def _beyond_the_merge(arguments: Mapping[str, Any]) -> str | None:
    types = arguments["token_types"]
    places = types[types != 0].tolist()
    items = zip(arguments["items"], arguments["item_types"], strict=True)
    rows = [kind for item, kind in items for _ in range(len(item))]
    if places and not rows:
        return "with no rows at all it takes the step for a decode step, and merges nothing"
    if len(places) == len(rows) and places != rows:
        return "it knows no types: the model puts the rows in the prompt's order beforehand"
    return None


def _merge(in_vocabulary: bool, fuse: Function, device: str) -> Function:
    import torch

    require_arguments(fuse, 4)

    def merge_multimodal(text_embeds: Any, token_types: Any, items: Any, item_types: Any) -> Any:
        # Upstream embeds the text itself, so each position gets a token of its own.
        rows, marked = text_embeds.flatten(0, 1), token_types.flatten() != 0
        table = torch.cat([rows, rows[:1]]) if in_vocabulary else rows
        embedding = torch.nn.Embedding.from_pretrained(table)
        ids = torch.arange(len(rows), dtype=torch.int32, device=device)
        placeholder = ids.new_full((1,), len(rows)) if in_vocabulary else None
        left, merged = fuse(embedding, ids.masked_fill(marked, len(rows)), items, placeholder)
        # With nothing to merge, it hands the ids back for the model to embed.
        return (embedding(left) if merged is None else merged).reshape(text_embeds.shape)

    return merge_multimodal


for _name, _in_vocabulary in (("in-vocabulary", True), ("out-of-vocabulary", False)):
    BACKEND.entry(
        "merge_multimodal",
        _name,
        f"{_MODELS}.modeling_multimodal_utils:fuse_input_embeds",
        absent="<1.0",
        arrays="torch",
        unsupported=_beyond_the_merge,
    )(partial(_merge, _in_vocabulary))
