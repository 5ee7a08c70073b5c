"""The masks of the two attention backends with which vLLM lets an image see itself."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import partly
from portproof.adapters.helpers.supplies import blocks_graphs
from portproof.adapters.vllm import BACKEND

_FLEX = "vllm.v1.attention.backends.flex_attention"
_PLACEHOLDER = "vllm.multimodal.inputs:PlaceholderRange"
_MOST_INTERPRETED = 200
_ON_THE_CPU = blocks_graphs("the adapter finds the images' ranges on the CPU")


def _image_ranges(placeholder: Any, is_image: Any) -> dict[int, Any]:
    """Each request's images as first and last positions, as the model runner finds them."""
    return {
        request: placeholder(offset=0, length=len(row), is_embed=row).extract_embeds_range()
        for request, row in enumerate(is_image.cpu())
    }


@BACKEND.entry(
    "image_attention_mask",
    "flex",
    f"{_FLEX}:FlexAttentionMetadata.get_mask_mod",
    arrays="torch",
    supplies=_ON_THE_CPU,
)
def _flex_mask(get_mask_mod: Any, device: str) -> Function:
    import torch

    metadata = resolve(f"{_FLEX}:FlexAttentionMetadata")
    placeholder = resolve(_PLACEHOLDER)
    causal = resolve(f"{_FLEX}:causal_mask_mod")

    def image_attention_mask(is_image: Any, sliding_window: int | None) -> Any:
        batch, size = is_image.shape
        requests, tokens = (torch.arange(n, device=device) for n in (batch, batch * size))
        # A prefill in which request r has the cache's block r. The constructor wants an engine.
        step = partly(
            metadata,
            uses_paged_kv=True,
            logical_mask_mod=causal,
            sliding_window=sliding_window,
            mm_prefix_range=_image_ranges(placeholder, is_image),
            block_size=size,
            physical_to_logical=torch.eye(batch, dtype=torch.int32, device=device) - 1,
            doc_ids=tokens // size,
            query_start_loc=requests * size,
            seq_lens=torch.full_like(requests, size),
            decode_offset=torch.zeros_like(requests),
        )
        tokens, zero = tokens.view(batch, size), tokens.new_zeros(())
        return get_mask_mod(step)(zero, zero, tokens[:, :, None], tokens[:, None, :])

    return image_attention_mask


def _too_slow(arguments: Mapping[str, Any]) -> str | None:
    rows = arguments["is_image"].tolist()
    most_images = max(sum(image for image, _ in groupby(row)) for row in rows)
    if os.environ.get("TRITON_INTERPRET") == "1" and len(rows) * most_images > _MOST_INTERPRETED:
        return f"Triton's interpreter is given {_MOST_INTERPRETED} images at most"
    return None


@BACKEND.entry(
    "image_attention_mask",
    "triton",
    "vllm.v1.attention.ops.triton_attention_helpers:compute_kv_seq_mask",
    arrays="torch",
    cap=_too_slow,
    supplies=_ON_THE_CPU | {"works-on-a-side-stream": "the adapter launches the kernel"},
    note="upstream's mask function, called from a kernel that only stores the result",
)
def _triton_mask(compute_mask: Any, device: str) -> Function:
    import torch

    from portproof.adapters.vllm._mask_kernel import write_mask

    placeholder = resolve(_PLACEHOLDER)

    def image_attention_mask(is_image: Any, sliding_window: int | None) -> Any:
        batch, size = is_image.shape
        found = _image_ranges(placeholder, is_image).values()
        most = max(1, *map(len, found))
        padded = [[*images, *[(0, 0)] * (most - len(images))] for images in found]
        ranges = torch.tensor(padded, dtype=torch.int32, device=device)
        mask = torch.empty((batch, size, size), dtype=torch.int8, device=device)
        # Triton's interpreter pays for each tile, and a GPU for each register.
        tile = 32 if device == "cuda" else min(512, 1 << size.bit_length())
        tiles = -(-size // tile)
        write_mask[batch, tiles, tiles](mask, ranges, size, sliding_window or 0, most, tile)
        return mask

    return image_attention_mask
