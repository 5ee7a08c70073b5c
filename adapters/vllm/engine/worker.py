"""vLLM's CPU worker. Importing this puts the stand-ins in the place of the slowest kernels."""

from __future__ import annotations

from typing import Any

import torch
from vllm.forward_context import get_forward_context
from vllm.model_executor.custom_op import CustomOp
from vllm.model_executor.layers.mamba.ops.cpu import gdn_attention
from vllm.v1.attention.backends import triton_attn
from vllm.v1.worker.cpu_worker import CPUWorker
from vllm.v1.worker.gpu.sample import logprob, sampler

from portproof.adapters.vllm.engine import attention, interpreter, sampling

_dispatch = CustomOp.dispatch_forward


def _natively(op: Any, *args: Any, **kwargs: Any) -> Any:
    """Each custom op has a definition in plain torch, beside those that call a kernel."""
    chosen = _dispatch(op, *args, **kwargs)
    has_native = type(op).forward_native is not CustomOp.forward_native
    return op.forward_native if has_native else chosen


def _delta_net(mixed: Any, b: Any, a: Any, out: Any, layer_name: Any) -> None:
    """vLLM's entry to its compiled delta rule, less its demand for those kernels' bfloat16."""
    context = get_forward_context()
    layer = context.no_compile_layers[gdn_attention._resolve_layer_name(layer_name)]
    metadata = context.attn_metadata and context.attn_metadata[layer.prefix]
    if not metadata or not metadata.num_actual_tokens:
        return
    width = layer.conv1d.weight.shape[-1]
    kept = layer.kv_cache[0].shape[-1 if gdn_attention.is_conv_state_dim_first() else -2]
    if kept < width:
        gdn_attention._cpu_gdn_attention_nonspec(layer, metadata, mixed, b, a, out)
    else:
        gdn_attention._cpu_gdn_attention_spec_aware(layer, metadata, mixed, b, a, out, width, kept)


CustomOp.dispatch_forward = _natively
torch.ops.vllm.cpu_gdn_attention_core = _delta_net
gdn_attention._CPU_GDN_ATTENTION_OPS_REGISTERED = True
attention.install(triton_attn)
sampling.install(sampler, logprob)
interpreter.hasten()


class Worker(CPUWorker):  # type: ignore[misc]
    def compile_or_warm_up_model(self) -> Any:
        """The interpreter compiles nothing, so there is nothing to warm up."""
        if hasattr(kernels := self.vllm_config.kernel_config, "enable_jit_warmup"):
            kernels.enable_jit_warmup = False
        return super().compile_or_warm_up_model()
