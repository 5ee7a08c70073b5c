"""vLLM's official wheel, which runs without a GPU."""

from __future__ import annotations

import os

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.huggingface.offline import stay_offline

DEFAULT_VERSION = "0.36.0"


def pins(version: str | None) -> Pins:
    """From 0.30 on its engine is checked, which reads clips with the `audio` extra. SmolVLM's
    processor needs num2words. The torch of some earlier releases has no wheels for Python 3.13."""
    from packaging.version import Version

    wanted = Version(version or DEFAULT_VERSION)
    if wanted < Version("0.30"):
        return Pins([f"vllm=={wanted}"], newest_python=(3, 12))
    return Pins([f"vllm[audio]=={wanted}", "num2words"], newest_python=(3, 13))


def start(device: str, source: str | None) -> None:
    """Without a GPU, vLLM keeps its Triton kernels only if they are to be interpreted."""
    stay_offline()
    if device != "cuda":
        os.environ["TRITON_INTERPRET"] = "1"
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


BACKEND = Backend(
    summary="vLLM",
    package="vllm",
    pins=pins,
    records=("transformers", "torch", "triton", "numpy"),
    start=start,
    plugins=("vllm-omni", "nemo"),
)
