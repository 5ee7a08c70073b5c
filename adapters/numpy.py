"""Portproof's own vectorised port, on NumPy."""

from __future__ import annotations

import numpy as np

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.helpers import vectorised

BACKEND = Backend(
    "Portproof's own vectorised port, on NumPy",
    package="numpy",
    pins=lambda version: Pins([f"numpy=={version}" if version else "numpy", "ml_dtypes"]),
    ours=True,
    records=("ml_dtypes",),
)
vectorised.register(BACKEND, "numpy", lambda device: np)
