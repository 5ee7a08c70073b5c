"""Portproof's own vectorised port, on PyTorch: the baseline for kernels."""

from __future__ import annotations

from portproof.adapters.backend import Backend, Pins, resolve
from portproof.adapters.helpers import vectorised

BACKEND = Backend(
    "Portproof's own vectorised port, on PyTorch",
    package="torch",
    pins=lambda version: Pins([f"torch=={version or '2.13.0'}", "numpy"]),
    ours=True,
    records=("numpy",),
)
vectorised.register(
    BACKEND, "torch", lambda device: resolve(f"{vectorised.__name__}._torch:Namespace")(device)
)
