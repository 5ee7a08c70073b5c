"""A kernel file checked as it ships: `portproof check examples/cuda_engine/port.py`.

The file's own host function chooses the kernel and its grid. On a GPU, nvcc builds it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from portproof.adapters.cuda import Kernels

ARRAYS = "device"
HERE = Path(__file__).parent

kernels = Kernels(
    HERE / "backtrack.cu", include=[HERE / "include"], defines={"ENGINE_BLOCK_SIZE": 128}
)


def backtrack_beams(
    step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any
) -> Callable[[], Any]:
    requests, width, max_length = step_ids.shape
    if parent_ids.shape != step_ids.shape or not lengths.shape == end_ids.shape == (requests,):
        raise ValueError("the arrays' shapes disagree")
    call = kernels.call(on=step_ids)
    ids = call.output(step_ids.shape, "int32")
    params = {
        "stepIds": step_ids,
        "parentIds": parent_ids,
        "lengths": lengths,
        "endIds": end_ids,
        "outputIds": ids,
        "shape": {"requests": requests, "width": width, "maxLength": max_length},
    }
    call.host("engine::invokeBacktrack<int32_t>", params, call.stream)
    return call.result(ids)
