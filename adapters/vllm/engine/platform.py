"""The platform on which vLLM's CUDA wheel runs its engine with no GPU."""

from __future__ import annotations

import os
from typing import Any

from vllm.platforms.cpu import CpuPlatform

from portproof.adapters.vllm.engine import kernels


class StandInPlatform(CpuPlatform):  # type: ignore[misc]
    """vLLM's CPU platform, with the attention backend and scheduling rules of its CUDA one."""

    @classmethod
    def import_kernels(cls) -> None:
        kernels.install()

    @classmethod
    def get_attn_backend_cls(cls, selected_backend: Any, *args: Any, **kwargs: Any) -> str:
        return "vllm.v1.attention.backends.triton_attn.TritonAttentionBackend"

    @classmethod
    def check_and_update_config(cls, vllm_config: Any) -> None:
        model, scheduler = vllm_config.model_config, vllm_config.scheduler_config
        if model is not None and model.is_mm_prefix_lm and scheduler.is_multimodal_model:
            scheduler.disable_chunked_mm_input = True
        scheduler.async_scheduling = False
        vllm_config.parallel_config.worker_cls = f"{__package__}.worker.Worker"
        vllm_config.compilation_config.cudagraph_capture_sizes = []
        os.environ["VLLM_DISABLE_SHARED_EXPERTS_STREAM"] = "1"

    @classmethod
    def update_block_size_for_backend(cls, vllm_config: Any) -> None:
        super(CpuPlatform, cls).update_block_size_for_backend(vllm_config)
