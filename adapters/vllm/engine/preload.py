"""What every engine needs, imported once by the process that engines are forked from."""

from __future__ import annotations

import os

from portproof.adapters.helpers.forking import preload

_MODULES = [
    f"{__package__}.serving",
    "vllm.entrypoints.llm",
    "vllm.entrypoints.common.cli_args",
    "vllm.v1.engine.core",
    "vllm.v1.core.sched.scheduler",
    "vllm.renderers.hf",
    "vllm.model_executor.models.qwen2_vl",
    "vllm.model_executor.models.llava",
    "vllm.model_executor.layers.fused_moe",
    "transformers.modeling_utils",
]
if os.environ.get("TRITON_INTERPRET"):
    _MODULES.insert(1, f"{__package__}.worker")

preload(_MODULES)
