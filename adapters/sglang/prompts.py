"""How SGLang finds the encoders' rows of a chunk of prefill, and puts them into it."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.rows import MAKES_ITEMS, as_slices, numbered
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import blocks_graphs
from portproof.adapters.sglang import BACKEND

Items = Sequence[Sequence[Sequence[int]]]
_MANAGERS = "sglang.srt.managers"
_SCHEDULE = f"{_MANAGERS}.mm_schedule"


@BACKEND.entry(
    "merge_multimodal",
    "default",
    f"{_MANAGERS}.mm_utils:_scatter_mm_embedding",
    arrays="torch",
    supplies={
        "leaves-inputs-unchanged": "upstream works in place, so the adapter gives it a copy",
        **blocks_graphs(
            "the adapter counts the placeholders, which SGLang knows from their ranges"
        ),
    },
    note="after _adjust_embedding_length, once for each type, as embed_mm_inputs calls them",
)
def _merge(scatter: Any, device: str) -> Function:
    import torch

    schedule = resolve(_SCHEDULE)
    adjust, log = resolve(f"{_SCHEDULE}:_adjust_embedding_length"), logging.getLogger(__name__)
    # Without a server this raises, which would pass for a refusal. It only words a warning.
    patch.object(schedule, "get_schedule", lambda: StandIn(chunked_prefill_size=-1)).start()

    def merge_multimodal(text_embeds: Any, token_types: Any, items: Any, item_types: Any) -> Any:
        merged = text_embeds.flatten(0, 1).clone()
        for kind in sorted(set(item_types)):
            rows = torch.cat([x for x, t in zip(items, item_types, strict=True) if t == kind])
            mask = token_types.reshape(-1, 1) == kind
            scatter(merged, mask, adjust(rows, int(mask.sum()), log))
        return merged.reshape(text_embeds.shape)

    return merge_multimodal


def _request(items: Items, start: int, length: int, field: str) -> tuple[Any, ...]:
    """A batch of one request, with each item's rows in `field`. SGLang's ranges are closed."""
    make = resolve(f"{_SCHEDULE}:MultimodalDataItem")
    kinds = resolve(f"{make.__module__}:Modality")
    offsets = [[(begin, end - 1) for begin, end in runs] for runs in items]
    made = [
        make(modality=kinds.IMAGE, hash=n, offsets=offsets[n], **{field: numbered(n, runs)})
        for n, runs in enumerate(items)
    ]
    return made, [0, len(made)], [start], [length], [[run for own in offsets for run in own]]


@BACKEND.entry(
    "prefill_slices",
    "encoded",
    f"{_SCHEDULE}:_get_chunked_prefill_embedding",
    supplies=MAKES_ITEMS,
    timed=False,
)
def _encoded(find: Any, device: str) -> Function:
    import torch

    def encode(items: Sequence[Any]) -> Any:
        return torch.cat([item.feature for item in items])

    def prefill_slices(items: Items, start: int, length: int) -> Any:
        resolve(f"{_SCHEDULE}:init_mm_embedding_cache")(2**30)
        rows, _ = find(encode, *_request(items, start, length, "feature"), torch.zeros(length))
        return as_slices([] if rows is None else [rows])

    return prefill_slices


@BACKEND.entry(
    "prefill_slices",
    "precomputed",
    f"{_SCHEDULE}:_get_precomputed_embedding",
    supplies=MAKES_ITEMS,
    timed=False,
)
def _precomputed(find: Any, device: str) -> Function:
    def prefill_slices(items: Items, start: int, length: int) -> Any:
        rows = find(*_request(items, start, length, "precomputed_embeddings"))
        return as_slices([] if rows is None else [rows])

    return prefill_slices
