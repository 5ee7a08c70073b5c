"""NVIDIA NeMo's speech models, and the plugin with which vLLM serves them."""

from __future__ import annotations

from dataclasses import replace

from portproof.adapters import vllm
from portproof.adapters.backend import Backend, Pins

DEFAULT_VERSION = "3.0.0"
#: The plugin imports vLLM, and the wheel names no release. It does not load in vLLM 0.35.
_VLLM = "0.30.0"


def pins(version: str | None) -> Pins:
    nemo = f"nemo-toolkit[asr]=={version or DEFAULT_VERSION}"
    return replace(vllm.pins(_VLLM), requirements=[f"vllm=={_VLLM}", nemo, "peft<=0.18.0"])


BACKEND = Backend(
    summary="NeMo, with its vLLM plugin",
    package="nemo-toolkit",
    pins=pins,
    records=("vllm", *vllm.BACKEND.records),
    start=vllm.start,
)
