"""SGLang's real engine, in processes of its own.

Without a GPU it runs on what SGLang itself has in torch: its `torch_native` attention backend and
each layer's `forward_native`. The scheduler, caches, loaders, models and sampler are as usual.
"""

from __future__ import annotations

from portproof.adapters.helpers.forking import ON_CPU, module_path

#: Without the last, SGLang may connect a socket to an outside address to learn its own.
_LOCAL = {
    "HF_HUB_OFFLINE": "1",
    "NCCL_SOCKET_IFNAME": "lo",
    "GLOO_SOCKET_IFNAME": "lo",
    "SGLANG_HOST_IP": "127.0.0.1",
}


def environment(device: str = "cpu") -> dict[str, str]:
    """The variables of a process that starts an engine."""
    return {**_LOCAL, **({} if device == "cuda" else ON_CPU), "PYTHONPATH": module_path({})}
