"""What every engine needs, imported once by the process that engines are forked from."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os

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

gc.disable()
for _module in _MODULES:
    # An engine that needs a module which fails here imports it again, and reports why.
    with contextlib.suppress(Exception):
        importlib.import_module(_module)
gc.freeze()
gc.enable()
