"""vLLM-Omni's official wheel, on the release of vLLM that it is made for."""

from __future__ import annotations

from dataclasses import replace

from portproof.adapters import vllm
from portproof.adapters.backend import Backend, Pins

DEFAULT_VERSION = "0.30.0"


def pins(version: str | None) -> Pins:
    """The wheel does not require vLLM, but works only with the release of the same number."""
    from packaging.version import Version

    wanted = Version(version or DEFAULT_VERSION)
    base = f"{wanted.major}.{wanted.minor}.0"
    return replace(vllm.pins(base), requirements=[f"vllm=={base}", f"vllm-omni=={wanted}"])


BACKEND = Backend(
    summary="vLLM-Omni",
    package="vllm-omni",
    pins=pins,
    records=("vllm", *vllm.BACKEND.records),
    start=vllm.start,
)
