"""A kernel that stores the mask which vLLM's attention kernel only ever holds in registers."""

from __future__ import annotations

import triton
import triton.language as tl
from vllm.v1.attention.ops.triton_attention_helpers import compute_kv_seq_mask


@triton.jit  # type: ignore[untyped-decorator]
def write_mask(  # type: ignore[no-untyped-def]
    mask, ranges, size, window: tl.constexpr, most_ranges: tl.constexpr, tile: tl.constexpr
):
    request = tl.program_id(0)
    queries = (tl.program_id(1) * tile + tl.arange(0, tile))[:, None]
    keys = tl.program_id(2) * tile + tl.arange(0, tile)
    seen = compute_kv_seq_mask(queries, keys, request, size, ranges, window, True, most_ranges)
    inside = (queries < size) & (keys[None, :] < size)
    tl.store(mask + (request * size + queries) * size + keys[None, :], seen.to(tl.int8), inside)
