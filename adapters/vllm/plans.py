"""vLLM's attention over several forward passes: each one's metadata is built, and then run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest import mock

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers import paged
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.vllm import BACKEND, DEFAULT_VERSION

_FLEX = "vllm.v1.attention.backends.flex_attention"
_TRITON = "vllm.v1.attention.backends.triton_attn"
_FLEX_BACKEND, _TRITON_BACKEND = (
    f"{_FLEX}:FlexAttentionBackend",
    f"{_TRITON}:TritonAttentionBackend",
)
#: The releases that may lack what the stand-ins are put into.
_OLDER = "<0.30"
#: A head is as wide as the cache has slots, and a real kernel takes none much wider than this.
_MOST_SLOTS = 128


def _config(slots: int, requests: int, layers: Mapping[str, Any]) -> StandIn:
    """What the metadata builders read of an engine that runs eagerly, with one head."""
    return StandIn(
        model_config=StandIn(
            get_num_attention_heads=lambda parallel: 1,
            get_num_kv_heads=lambda parallel: 1,
            get_head_size=lambda: slots,
            max_model_len=slots,
            rswa_window=None,
        ),
        parallel_config=StandIn(),
        speculative_config=None,
        cache_config=StandIn(num_gpu_blocks=slots // paged.PAGE),
        scheduler_config=StandIn(max_num_seqs=requests, max_num_batched_tokens=slots),
        compilation_config=StandIn(
            cudagraph_mode=resolve("vllm.config:CUDAGraphMode.NONE"), static_forward_context=layers
        ),
        attention_config=resolve("vllm.config:AttentionConfig")(),
    )


def _common_metadata(step: paged.Pass, device: str) -> Any:
    """What the model runner hands to a builder."""
    import torch

    def ints(values: Any) -> Any:
        return torch.tensor(values, dtype=torch.int32, device=device)

    # The runner rounds a row up to 128 tokens, and the kernel reads it in tiles of several pages.
    widest = max(map(len, step.pages))
    widest += -widest % (128 // paged.PAGE)
    ends = zip(step.lengths, step.cached, strict=True)
    is_new = [place >= cached for length, cached in ends for place in range(length)]
    placeholder = resolve("vllm.multimodal.inputs:PlaceholderRange")
    items = [placeholder(offset=0, length=len(row), is_embed=row.cpu()) for row in step.is_image]
    return resolve("vllm.v1.attention.backend:CommonAttentionMetadata")(
        query_start_loc=ints(step.query_starts),
        query_start_loc_cpu=ints(step.query_starts).cpu(),
        seq_lens=ints(step.lengths),
        num_reqs=len(step.lengths),
        num_actual_tokens=sum(step.queries),
        max_query_len=max(step.queries),
        max_seq_len=max(step.lengths),
        block_table_tensor=ints([pages + [0] * (widest - len(pages)) for pages in step.pages]),
        slot_mapping=ints(step.slots)[is_new].long(),
        mm_req_doc_ranges=dict(enumerate(item.extract_embeds_range() for item in items)),
    )


def _passes(
    backend: Any, kernel: Callable[[paged.Masks], AbstractContextManager[Any]], device: str
) -> Function:
    """`kernel` is in force while the passes run, and notes the masks that reach it."""
    import torch

    spec = resolve("vllm.v1.kv_cache_interface:AttentionSpec")
    one = torch.ones((), device=device)
    layer = partial(
        partly,
        resolve("vllm.model_executor.layers.attention:Attention"),
        attn_type=resolve("vllm.v1.attention.backend:AttentionType.DECODER"),
        _q_scale=one,
        _k_scale=one,
        _v_scale=one,
        logical_mask_mod=None,
        block_sparsity_hint=None,
        use_mm_prefix=True,
        mm_prefix_clamp_sliding_window=False,
    )

    def passes(passes: Any, cached: Any, sliding_window: int) -> Any:
        masks, slots = paged.Masks(), paged.cache_slots(passes)
        values = paged.one_hot_values(slots, device)
        kv = torch.cat([torch.zeros_like(values), values], dim=-1)[:, None]
        attend = backend.get_impl_cls()
        layers = {
            name: layer(impl=attend(1, slots, 1.0, 1, None, window, "auto"))
            for name, window in {"sliding": sliding_window, "full": None}.items()
        }
        builder = backend.get_builder_cls()(
            spec(block_size=paged.PAGE, num_kv_heads=1, head_size=slots, dtype=kv.dtype),
            list(layers),
            _config(slots, max(map(len, passes)), layers),
            torch.device(device),
        )

        def one_pass(step: paged.Pass) -> Iterator[Any]:
            metadata = builder.build(0, _common_metadata(step, device))
            zeros = kv.new_zeros((sum(step.queries), 1, slots))
            for attention in layers.values():
                output = torch.zeros_like(zeros)
                attention.impl.forward(attention, zeros, zeros, zeros, kv, metadata, output)
                yield output[:, 0]

        with kernel(masks), paged.cuda_meaning(device):
            return paged.run_passes(one_pass, masks, passes, cached)

    is_pinned = resolve("vllm:__version__") == DEFAULT_VERSION
    return passes if is_pinned else paged.fitted(passes, device)


def _beyond_triton(arguments: Mapping[str, Any]) -> str | None:
    if paged.cache_slots(arguments["passes"]) > _MOST_SLOTS:
        return f"the attention kernel is given a cache of {_MOST_SLOTS} tokens at most"
    return None


@BACKEND.entry(
    "image_attention_mask",
    "flex",
    _FLEX_BACKEND,
    facet="passes",
    arrays="torch",
    absent=_OLDER,
    note="vLLM's own metadata builder and block masks ran, with a stand-in for the compiled "
    "attention kernel",
)
def _flex(backend: Any, device: str) -> Function:
    import torch

    def kernel(masks: paged.Masks) -> AbstractContextManager[Any]:
        def attend(query: Any, key: Any, value: Any, _: Any, plan: Any, *a: Any, **k: Any) -> Any:
            """As the kernel does, it applies the mask within the listed blocks alone."""
            masks.note(plan)
            queries = torch.arange(query.shape[2], device=device)[:, None]
            keys, zero = torch.arange(key.shape[2], device=device), queries.new_zeros(())
            rows, columns = plan.BLOCK_SIZE
            lists = zip(plan.kv_indices[0, 0], plan.kv_num_blocks[0, 0].tolist(), strict=True)
            listed = torch.stack([torch.isin(keys // columns, row[:n]) for row, n in lists])
            sees = listed[queries[:, 0] // rows] & plan.mask_mod(zero, zero, queries, keys)
            return sees.float() @ value.float()

        return mock.patch(f"{_FLEX}.flex_attention_compiled", attend)

    return _passes(backend, kernel, device)


@BACKEND.entry(
    "image_attention_mask",
    "triton",
    _TRITON_BACKEND,
    facet="passes",
    arrays="torch",
    absent=_OLDER,
    cap=_beyond_triton,
    note="vLLM's own metadata builder and attention kernel ran",
)
def _triton(backend: Any, device: str) -> Function:
    unified_attention = resolve(f"{_TRITON}:unified_attention")

    def kernel(masks: paged.Masks) -> AbstractContextManager[Any]:
        def attend(*, mm_prefix_range: Any, **rest: Any) -> None:
            if mm_prefix_range is not None:
                masks.note(mm_prefix_range)
            unified_attention(mm_prefix_range=mm_prefix_range, **rest)

        return mock.patch(f"{_TRITON}.unified_attention", attend)

    return _passes(backend, kernel, device)
