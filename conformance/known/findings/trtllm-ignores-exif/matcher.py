from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.known import Known


def are_rearranged(actual: Any, expected: Any) -> bool:
    """Whether the values are much the same ones, in other places."""
    ours, theirs = _percentiles(expected), _percentiles(actual)
    return bool(np.abs(ours - theirs).mean() < 0.05 * ours.std())


def _percentiles(values: Any) -> Any:
    """Padding is left out, since a turned picture may get more of it. It is one value a colour."""
    values = np.asarray(values, np.float32).ravel()
    distinct, counts = np.unique(values, return_counts=True)
    padding = distinct[counts > 0.03 * values.size]
    picture = values[~np.isin(values, padding)]
    return np.percentile(picture if picture.size else values, range(1, 100))


KNOWN = [
    Known(
        "image_values.reads-any-picture",
        entry="python-api",
        case={"path": "media/turned-150x106-0.jpg"},
        region=lambda path: path.startswith("media/turned-"),
        kind="wrong",
        symptom=are_rearranged,
    ),
]
