"""Portproof's own CUDA kernels, and `Kernels`, which runs any `.cu` file in the same two ways."""

from __future__ import annotations

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.cuda._call import Call, Kernels, toolchain
from portproof.adapters.signals import CannotCheck

__all__ = ["BACKEND", "Call", "Kernels"]


def _pins(version: str | None) -> Pins:
    if version:
        raise CannotCheck("the cuda backend is part of Portproof, and has no version to choose")
    return Pins(["numpy", "ml_dtypes"])


BACKEND = Backend(
    "Portproof's own CUDA kernels: on a GPU through NVRTC, or else emulated",
    package="portproof",
    pins=_pins,
    ours=True,
    records=("numpy", "torch", "cuda-bindings"),
    start=lambda device, source: toolchain(device),
)
