"""SGLang's official wheel. What is checked runs without a GPU."""

from __future__ import annotations

import os

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.huggingface.offline import stay_offline

DEFAULT_VERSION = "1.0.1"
#: Gigabytes of kernels and CUDA tools, which SGLang imports only once it has found a GPU.
_GPU_ONLY = (
    *("cuda-*", "nvidia-cutlass-*", "nvidia-mathdx", "nvshmem*", "torch-memory-saver"),
    *("sgl-deep-*", "sgl-fa*", "sgl-flash-*", "sgl-kernel", "sglang-kernel"),
    *("flash-attn*", "flashinfer*", "*-kernels", "tilelang"),
)


def pins(version: str | None) -> Pins:
    """Its `outlines` has no wheels for Python 3.13. It reads video with decord where torchcodec
    finds no FFmpeg, but declares that only for ARM."""
    return Pins(
        ["decord2"],
        without_deps=[f"sglang=={version or DEFAULT_VERSION}"],
        gpu_only=_GPU_ONLY,
        oldest_python=(3, 11),
        newest_python=(3, 12),
    )


def start(device: str, source: str | None) -> None:
    stay_offline()
    if device != "cuda":
        os.environ["TRITON_INTERPRET"] = "1"
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


BACKEND = Backend(
    summary="SGLang",
    package="sglang",
    pins=pins,
    records=("transformers", "torch", "triton", "numpy"),
    start=start,
)
