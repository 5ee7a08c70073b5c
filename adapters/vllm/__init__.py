"""vLLM's official wheels, with vLLM-Omni and NeMo's vLLM plugin. They all run without a GPU."""

from __future__ import annotations

import os

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.huggingface.offline import stay_offline

DEFAULT_VERSION = "0.30.0"
NEMO = ("nemo-toolkit[asr]==3.0.0", "peft<=0.18.0")


def pins(version: str | None) -> Pins:
    """vLLM-Omni is tied to one release of vLLM. NeMo's plugin installs beside that and later."""
    from packaging.version import Version

    wanted = Version(version or DEFAULT_VERSION)
    requirements = [f"vllm=={wanted}"]
    if wanted >= Version(DEFAULT_VERSION):
        requirements += NEMO
    if wanted == Version(DEFAULT_VERSION):
        requirements.append(f"vllm-omni=={DEFAULT_VERSION}")
    # vLLM-Omni stops at Python 3.13, and the torch of some older releases at 3.12.
    newest_python = (3, 13) if wanted >= Version(DEFAULT_VERSION) else (3, 12)
    return Pins(requirements, newest_python=newest_python)


def start(device: str, source: str | None) -> None:
    """Without a GPU, vLLM keeps its Triton kernels only if they are to be interpreted."""
    stay_offline()
    if device != "cuda":
        os.environ["TRITON_INTERPRET"] = "1"
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


BACKEND = Backend(
    summary="vLLM, with vLLM-Omni and NeMo's plugin",
    package="vllm",
    pins=pins,
    records=("vllm-omni", "nemo-toolkit", "transformers", "torch", "triton", "numpy"),
    start=start,
)
