"""A port whose op is a CUDA kernel: `portproof check examples/cuda_kernel/port.py`.

With a GPU it runs there. Without one, the same file is emulated.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from portproof.adapters.cuda import Kernels

ARRAYS = "device"  # Tensors on a GPU, and NumPy's arrays in the emulator.
THREADS = 128

kernels = Kernels(Path(__file__).with_name("backtrack.cu"))


def backtrack_beams(
    step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any
) -> Callable[[], Any]:
    requests, width, max_length = step_ids.shape
    if parent_ids.shape != step_ids.shape or {lengths.shape, end_ids.shape} != {(requests,)}:
        raise ValueError("the arrays' shapes disagree")
    call = kernels.call(on=step_ids)
    ids = call.output(step_ids.shape, "int32")
    blocks = (requests * width + THREADS - 1) // THREADS
    arrays = step_ids, parent_ids, lengths, end_ids, ids
    call.launch("backtrack", blocks, THREADS, *arrays, requests, width, max_length)
    return call.result(ids)
