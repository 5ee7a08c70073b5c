"""Stand-ins in torch for the kernels of vLLM's Triton attention backend.

The real ones run in Triton's interpreter too, but a hundred times slower. They still get any call
with a feature that is not written here, such as sinks or a quantised cache.
"""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch.nn import functional

#: The arguments that ask for such a feature, unless they are None.
_FEATURES = ("alibi_slopes", "sinks", "output_scale", "qq_bias", "rswa_window", "k_scale_cache")
#: Queries are taken so many at a time, which bounds the mask and skips keys that none can see.
_ROWS = 512


def install(backend: Any) -> None:
    backend.unified_attention = functools.partial(paged, backend.unified_attention)
    store_kernel = backend.triton_reshape_and_cache_flash
    backend.triton_reshape_and_cache_flash = functools.partial(store, store_kernel)
    backend.context_attention_fwd = functools.partial(unpaged, backend.context_attention_fwd)


def store(kernel: Any, *args: Any) -> None:
    key, value, keys, values, slots, cache_dtype, *_ = args
    if cache_dtype != "auto":
        kernel(*args)
        return
    taken = (slots >= 0).nonzero()[:, 0]
    where = slots[taken] // keys.shape[1], slots[taken] % keys.shape[1]
    keys[where], values[where] = key[taken], value[taken]


def paged(kernel: Any, **call: Any) -> None:
    q, k, v = call["q"], call["k"], call["v"]
    plain = call["causal"] in (True, False) if not torch.is_tensor(call["causal"]) else False
    if not plain or k.dtype != q.dtype or call.get("chunk_lookback", -1) >= 0 or _asks(call):
        kernel(**call)
        return
    starts, ranges = call["cu_seqlens_q"].tolist(), call.get("mm_prefix_range")
    for request, length in enumerate(call["seqused_k"].tolist()):
        blocks = call["block_table"][request, : -(-length // k.shape[1])].long()
        keys, values = (cache[blocks].flatten(0, 1)[:length] for cache in (k, v))
        end = starts[request + 1]
        for first in range(starts[request], end, _ROWS):
            rows = slice(first, min(first + _ROWS, end))
            positions = torch.arange(rows.start, rows.stop) + length - end
            seen = _seen(positions, length, [] if ranges is None else ranges[request], call)
            call["out"][rows] = _attend(
                q[rows], keys, values, seen, call["softmax_scale"], call["softcap"]
            )


def unpaged(kernel: Any, **call: Any) -> None:
    """An encoder's attention, which has no cache."""
    windowed = (call["sliding_window_q"] or 0) > 0 or (call["sliding_window_k"] or 0) > 0
    if call["is_causal"] or windowed or _asks(call):
        kernel(**call)
        return
    for start, length in zip(
        call["b_start_loc"].tolist(), call["b_seq_len"].tolist(), strict=False
    ):
        q, k, v = (call[name][start : start + length] for name in "qkv")
        seen = torch.ones(1, length, dtype=torch.bool)
        call["o"][start : start + length] = _attend(q, k, v, seen, call["softmax_scale"], 0)


def _asks(call: dict[str, Any]) -> bool:
    return any(call.get(name) is not None for name in _FEATURES)


def _seen(positions: torch.Tensor, length: int, ranges: Any, call: dict[str, Any]) -> torch.Tensor:
    """Which keys each query attends to. Within a range, such as an image, it attends both ways."""
    query, key = positions[:, None], torch.arange(length)
    reach = call["window_size"][0] if call["window_size"][0] >= 0 else length
    near = key >= query - reach
    seen = near & (key <= (query if call["causal"] else query + reach))
    for first, last in ranges:
        if first < last:
            both = (query >= first) & (query <= last) & (key >= first) & (key <= last)
            seen |= both & near if call.get("mm_prefix_clamp_sliding_window") else both
    return seen


def _attend(q: Any, k: Any, v: Any, seen: Any, scale: float, cap: float) -> torch.Tensor:
    used = seen.any(0).nonzero()[:, 0]
    span = slice(int(used[0]), int(used[-1]) + 1)
    group, seen = q.shape[1] // k.shape[1], seen[:, span]
    k, v = (one[span].transpose(0, 1).repeat_interleave(group, 0)[None].float() for one in (k, v))
    q = q.transpose(0, 1)[None].float()
    if cap:
        scores = cap * torch.tanh(q @ k.mT * (scale / cap))
        mixed = scores.masked_fill(~seen, -torch.inf).softmax(-1) @ v
    else:
        mixed = functional.scaled_dot_product_attention(q, k, v, seen, scale=scale)
    return torch.Tensor.transpose(mixed[0], 0, 1)
