"""A stand-in for the FlashInfer kernels that TensorRT-LLM plans and runs. It needs torch."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

from portproof.adapters.helpers.paged import Masks
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.signals import Fault


class _Prefill:
    """Attends as its last plan says, with equal weights. The cache's layout is NHD."""

    def __init__(self, masks: Masks, *buffers: Any, **options: Any) -> None:
        self.masks = masks
        self.custom_mask = None
        #: For each request: the slots of its keys, and which of them each query sees.
        self.requests: list[tuple[Any, Any]] = []

    def plan(
        self,
        qo_indptr: Any,
        kv_indptr: Any,
        pages: Any,
        last_page_lengths: Any,
        num_heads: int,
        num_kv_heads: int,
        head_dim: int,
        page_size: int,
        *,
        causal: bool = False,
        window_left: int = -1,
        custom_mask: Any = None,
        **options: Any,
    ) -> None:
        self.custom_mask, self.requests, used = custom_mask, [], 0
        if custom_mask is not None:
            self.masks.note(custom_mask)
        arange = partial(torch.arange, device=pages.device)
        for request, queries in enumerate(qo_indptr.diff().tolist()):
            own = pages[kv_indptr[request] : kv_indptr[request + 1]]
            keys = (len(own) - 1) * page_size + int(last_page_lengths[request])
            slots = (own[:, None] * page_size + arange(page_size)).flatten()[:keys]
            back = arange(keys - queries, keys)[:, None] - arange(keys)
            if custom_mask is None:
                sees = (back >= 0) | (not causal)
            elif (used := used + queries * keys) > len(custom_mask):
                raise Fault(
                    f"a plan has a mask of {len(custom_mask)} entries, but its batch needs at "
                    f"least {used}: FlashInfer would read past the mask's end"
                )
            else:
                sees = custom_mask[used - queries * keys : used].view(queries, keys).clone()
            self.requests.append(
                (slots, sees & (back <= window_left) if window_left >= 0 else sees)
            )

    def run(self, q: Any, kv_cache: Any, *, out: Any, **options: Any) -> Any:
        if (planned := sum(len(sees) for _, sees in self.requests)) != len(q):
            raise Fault(f"a plan for {planned} queries is run on {len(q)}")
        values = kv_cache[:, 1].flatten(0, 1).flatten(1).float()
        outputs = [sees.float() @ values[slots] for slots, sees in self.requests]
        return out.copy_(torch.cat(outputs).view(out.shape))


class _Decode(_Prefill):
    """One query for each request."""

    def plan(self, kv_indptr: Any, *rest: Any, **options: Any) -> None:  # type: ignore[override]
        super().plan(torch.arange(len(kv_indptr)), kv_indptr, *rest, **options)


def module(masks: Masks) -> StandIn:
    """What stands for `flashinfer`. No key is appended to the cache, so none needs a position."""
    nowhere = torch.empty(0, dtype=torch.int32)
    return StandIn(
        BatchPrefillWithPagedKVCacheWrapper=partial(_Prefill, masks),
        BatchDecodeWithPagedKVCacheWrapper=partial(_Decode, masks),
        get_seq_lens=lambda *arguments: nowhere,
        get_batch_indices_positions=lambda *arguments: (nowhere, nowhere),
    )
