"""OpenVINO's `GatherTree`, on its CPU plugin."""

from __future__ import annotations

from typing import Any

import numpy as np

from portproof.adapters.backend import Backend, Function, Pins, resolve
from portproof.adapters.helpers.supplies import copies

BACKEND = Backend(
    summary="OpenVINO's GatherTree",
    package="openvino",
    # Its only other dependency sends telemetry.
    pins=lambda version: Pins(["numpy", "packaging"], [f"openvino=={version or '2026.5.1'}"]),
    records=("numpy",),
)


@BACKEND.entry(
    "backtrack_beams",
    "default",
    "openvino.opset1:gather_tree",
    "openvino.runtime.opset1:gather_tree",
    supplies=copies("the adapter transposes the inputs into new arrays"),
)
def _backtrack_beams(gather_tree: Any, device: str) -> Function:
    import openvino

    parameter = resolve(f"{gather_tree.__module__}:parameter")
    inputs = [parameter([-1] * rank, np.int32) for rank in (3, 3, 1, 0)]
    model = openvino.Core().compile_model(openvino.Model([gather_tree(*inputs)], inputs), "CPU")

    def backtrack_beams(step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any) -> Any:
        ids = np.empty(step_ids.shape, np.int32)
        # Upstream is time-major, and takes one end id for a whole batch.
        for end_id in np.unique(end_ids):
            group = end_ids == end_id
            steps, parents = (x[group].transpose(2, 0, 1).copy() for x in (step_ids, parent_ids))
            found = model([steps, parents, lengths[group], np.array(end_id)])[0]
            ids[group] = found.transpose(1, 2, 0)
        return ids

    return backtrack_beams
