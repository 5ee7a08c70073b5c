"""TensorRT-LLM's Gemma 3 mask: its builder, and the FlashInfer plans that carry it to a kernel."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers import paged
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.tensorrt_llm import BACKEND
from portproof.adapters.tensorrt_llm._upstream import is_release_1_0

_GEMMA3 = "tensorrt_llm._torch.models.modeling_gemma3:Gemma3ForCausalLM"
_BACKENDS = "tensorrt_llm._torch.attention_backend"
_FORWARD = f"{_BACKENDS}.flashinfer:FlashInferAttention.forward"
_ENTRY = "mask-builder"


@BACKEND.entry(
    "image_attention_mask",
    _ENTRY,
    f"{_GEMMA3}.get_context_mask",
    absent="<1.0",
    arrays="torch",
    supplies=one_by_one("the adapter passes one request at a time"),
)
def _mask(get_context_mask: Function, device: str) -> Function:
    import torch

    model = partly(resolve(_GEMMA3))

    def image_attention_mask(is_image: Any, sliding_window: int | None) -> Any:
        return torch.stack([get_context_mask(model, row, sliding_window) for row in is_image])

    return image_attention_mask


@BACKEND.entry(
    "image_attention_mask",
    _ENTRY,
    _FORWARD,
    facet="passes",
    absent="!=1.0.*",
    arrays="torch",
    note="TensorRT-LLM's own plan cache ran, with stand-ins for FlashInfer's attention kernels "
    "and the KV cache's memory",
)
def _passes(forward: Function, device: str) -> Function:
    import torch

    from portproof.adapters.tensorrt_llm import _flashinfer

    def passes(passes: Any, cached: Any, sliding_window: int) -> Any:
        planning = resolve(forward.__module__)
        build_mask = resolve(f"{_GEMMA3}.get_flashinfer_attention_mask")
        custom = resolve(f"{_BACKENDS}.interface:CustomAttentionMask.CUSTOM")
        cache_params = resolve("tensorrt_llm._torch.metadata:KVCacheParams")
        model = partly(resolve(_GEMMA3))
        masks, slots = paged.Masks(), paged.cache_slots(passes)
        planning.flashinfer = _flashinfer.module(masks)
        values = paged.one_hot_values(slots, device)[:, :, None]
        kv = torch.stack([torch.zeros_like(values), values], dim=1)
        manager = StandIn(
            blocks_in_primary_pool=len(kv),
            tokens_per_block=paged.PAGE,
            get_buffers=lambda layer: kv,
        )

        def one_pass(step: paged.Pass) -> Iterator[Any]:
            """What the model engine does before a forward pass, and Gemma 3 during it."""
            manager.get_batch_cache_indices = lambda requests: step.pages
            metadata.seq_lens = torch.tensor(step.queries, dtype=torch.int)
            metadata.request_ids = list(range(len(step.pages)))
            metadata.num_contexts = step.cached.count(0)
            metadata.kv_cache_params = cache_params(True, list(step.cached))
            metadata.prepare()
            new = torch.cat([row[n:] for row, n in zip(step.is_image, step.cached, strict=True)])
            queries = kv.new_zeros((len(new), slots))
            for layer, window in zip(layers, (sliding_window, None), strict=True):
                given: dict[str, Any] = {"attention_window_size": window}
                if new.any():
                    mask = build_mask(model, new, metadata, window)
                    given.update(attention_mask=custom, attention_mask_data=mask)
                yield forward(layer, queries, None, None, metadata, **given)

        with paged.cuda_meaning(device):
            layers = [planning.FlashInferAttention(layer, 1, slots) for layer in (0, 1)]
            metadata = planning.FlashInferAttentionMetadata(
                max_num_requests=max(map(len, passes)),
                max_num_tokens=slots,
                kv_cache_manager=manager,
                workspace_buffer=torch.empty(0),
            )
            return paged.run_passes(one_pass, masks, passes, cached)

    return passes if is_release_1_0() else paged.fitted(passes, device)
