"""vLLM's real engine, in processes of its own. Without a GPU it runs on a platform plugin.

The plugin stands in for compiled kernels only. The scheduler, caches, loaders, model runner, models
and sampler are vLLM's, and the runner's Triton kernels run in Triton's interpreter.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

import portproof
from portproof.adapters.process.protocol.cache import cache_dir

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
_ON_CPU = {"TRITON_INTERPRET": "1", "TORCHDYNAMO_DISABLE": "1", "CUDA_VISIBLE_DEVICES": ""}
#: float32 must be float32, and not the 10 bits of TF32.
_ON_GPU = {"TRITON_F32_DEFAULT": "ieee", "NVIDIA_TF32_OVERRIDE": "0"}


def environment(device: str = "cpu") -> dict[str, str]:
    """The variables with which any Python that has vLLM runs it here, `vllm serve` included."""
    on_gpu = device == "cuda"
    path = filter(None, [str(_importable(with_plugin=not on_gpu)), os.environ.get("PYTHONPATH")])
    return {**_LOCAL, **(_ON_GPU if on_gpu else _ON_CPU), "PYTHONPATH": os.pathsep.join(path)}


def plugin() -> str:
    """The plugin's entry point."""
    return f"{_PACKAGE}.platform.StandInPlatform"


def _importable(*, with_plugin: bool) -> Path:
    """A folder for the module path that has Portproof and nothing else of its environment."""
    package = Path(next(iter(portproof.__path__))).absolute()
    name = hashlib.sha256(os.fsencode(package)).hexdigest()[:12]
    folder = cache_dir() / "vllm" / f"{'cpu' if with_plugin else 'gpu'}-{name}"
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    (draft / "portproof").symlink_to(package)
    if with_plugin:
        about = draft / "portproof_vllm_platform-0.dist-info"
        about.mkdir()
        (about / "METADATA").write_text("Name: portproof-vllm-platform\nVersion: 0\n")
        points = f"[vllm.platform_plugins]\nportproof = {_PACKAGE}:plugin\n"
        (about / "entry_points.txt").write_text(points)
    try:
        draft.rename(folder)
    except OSError:  # Another process was first.
        shutil.rmtree(draft)
    return folder
