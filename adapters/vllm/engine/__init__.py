"""vLLM's real engine, in processes of its own. Without a GPU it runs on a platform plugin.

The plugin stands in for compiled kernels only. The scheduler, caches, loaders, model runner, models
and sampler are vLLM's, and the runner's Triton kernels run in Triton's interpreter.
"""

from __future__ import annotations

from portproof.adapters.helpers.forking import ON_CPU, module_path

_PACKAGE = "portproof.adapters.vllm.engine"
#: Without the last two, vLLM connects a socket to an outside address to learn its own.
_LOCAL = {
    "HF_HUB_OFFLINE": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "NCCL_SOCKET_IFNAME": "lo",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_HOST_IP": "127.0.0.1",
}
#: float32 must be float32, and not the 10 bits of TF32.
_ON_GPU = {"TRITON_F32_DEFAULT": "ieee", "NVIDIA_TF32_OVERRIDE": "0"}
_ABOUT = "portproof_vllm_platform-0.dist-info"
_PLUGIN = {
    f"{_ABOUT}/METADATA": "Name: portproof-vllm-platform\nVersion: 0\n",
    f"{_ABOUT}/entry_points.txt": f"[vllm.platform_plugins]\nportproof = {_PACKAGE}:plugin\n",
}


def environment(device: str = "cpu") -> dict[str, str]:
    """The variables with which any Python that has vLLM runs it here, `vllm serve` included."""
    if device == "cuda":
        return {**_LOCAL, **_ON_GPU, "PYTHONPATH": module_path({})}
    return {**_LOCAL, **ON_CPU, "PYTHONPATH": module_path(_PLUGIN)}


def plugin() -> str:
    """The plugin's entry point."""
    return f"{_PACKAGE}.platform.StandInPlatform"
