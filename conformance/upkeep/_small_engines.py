"""Runs a program in which a plain `vllm.LLM(folder)` starts a tiny checkpoint on a CPU, quickly.

    python _small_engines.py PROGRAM ARGUMENT...

It needs the variables of `portproof.adapters.vllm.engine.environment()`. Beside the dtype, it sets
only what decides an engine's memory and its time to start. Budgets, limits and caches stay vLLM's.
"""

from __future__ import annotations

import importlib
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

_SMALL = {
    "enforce_eager": True,
    "block_size": 16,
    "kv_cache_memory_bytes": 256 << 20,
    "gpu_memory_utilization": 0.05,
    "skip_mm_profiling": True,
    "use_tqdm_on_load": False,
}
#: The longest prompt that the KV cache has room for.
_CONTEXT = 32_768


def main() -> None:
    sys.path.append(os.environ["PYTHONPATH"].split(os.pathsep)[0])  # The plugin; -I leaves it out.
    importlib.import_module("portproof.adapters.vllm.engine.preload")
    vllm = importlib.import_module("vllm")
    create = vllm.EngineArgs.create_engine_config

    def create_small(arguments: Any, *args: Any, **kwargs: Any) -> Any:
        vars(arguments).update(_SMALL)
        arguments.dtype = "float32" if arguments.dtype == "auto" else arguments.dtype
        config = json.loads(Path(arguments.model, "config.json").read_bytes())
        for name in filter((registry := vllm.ModelRegistry).models.get, config["architectures"]):
            # Given the class, the registry does not start a process of its own to inspect it.
            registry.register_model(name, registry.models[name].load_model_cls())
        if arguments.max_model_len is None:
            arguments.max_model_len = min(arguments.create_model_config().max_model_len, _CONTEXT)
        return create(arguments, *args, **kwargs)

    vllm.EngineArgs.create_engine_config = create_small
    # Warming up would process the largest item of each kind, only to save a request's time.
    importlib.import_module("vllm.renderers").BaseRenderer.warmup = lambda *args, **kwargs: None
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
